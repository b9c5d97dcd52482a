-- Format 1 kept some flags as English sentences. Each gets a column here. The functions read those sentences: for the
-- rows that exist and, by trigger, for those that a worker of format 1 writes during a deploy.

-- What an effect's note says, where the ledger decides by it. A worker that sets `note_kind` also sets `settled_at`.
ALTER TABLE perdure.effects ADD note_kind text, ADD settled_at timestamptz;

CREATE FUNCTION perdure.format_1_note_kind(note text) RETURNS text LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE WHEN note = 'its server did not say that nothing happened' THEN 'unvouched'
                WHEN note LIKE '%its reconcile function said so' THEN 'reconciled'
                WHEN note LIKE 'not undone: %' THEN 'not_undone' END
$$;
UPDATE perdure.effects SET note_kind = perdure.format_1_note_kind(note)
WHERE perdure.format_1_note_kind(note) IS NOT NULL;

CREATE FUNCTION perdure.format_1_effect_settled() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.note_kind := perdure.format_1_note_kind(NEW.note);
    RETURN NEW;
END $$;
CREATE TRIGGER format_1 BEFORE UPDATE OF note ON perdure.effects FOR EACH ROW
    WHEN (NEW.settled_at IS NOT DISTINCT FROM OLD.settled_at) EXECUTE FUNCTION perdure.format_1_effect_settled();

-- Whether a finished call gave text, gave nothing, or was overtaken by guidance. Only a live attempt reads it.
ALTER TABLE perdure.tool_calls ADD result_kind text;

CREATE FUNCTION perdure.format_1_result_kind(c perdure.tool_calls) RETURNS text LANGUAGE sql AS $$
    SELECT CASE WHEN c.status = 'completed' AND strpos(message, '"content":"(no output)"') > 0 THEN 'empty'
                WHEN c.status = 'failed' AND strpos(message, '"content":"Error: This call was not run, because new '
                    'guidance arrived after you made it. Read that, then decide again."') > 0 THEN 'overtaken'
                ELSE 'text' END
    FROM perdure.transcripts t
    WHERE (t.org, t.mission, t.task, t.attempt, t.turn, t.slot) = (c.org, c.mission, c.task, c.attempt, c.turn, c.ordinal)
$$;
UPDATE perdure.tool_calls c SET result_kind = perdure.format_1_result_kind(c) FROM perdure.attempts a
WHERE (a.org, a.mission, a.task, a.attempt) = (c.org, c.mission, c.task, c.attempt)
AND a.closed_at IS NULL AND c.status <> 'recorded';

CREATE FUNCTION perdure.format_1_call_finished() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.result_kind := perdure.format_1_result_kind(NEW);
    RETURN NEW;
END $$;
CREATE TRIGGER format_1 BEFORE UPDATE OF status ON perdure.tool_calls FOR EACH ROW
    WHEN (NEW.status <> 'recorded' AND NEW.result_kind IS NULL) EXECUTE FUNCTION perdure.format_1_call_finished();

-- The part of an outcome's reason that has a reader of its own, or '': the feedback of a rejection, or the error of a
-- published tool, which its caller may see.
ALTER TABLE perdure.attempts ADD outcome_detail text;

CREATE FUNCTION perdure.format_1_outcome_detail(a perdure.attempts) RETURNS text LANGUAGE sql AS $$
    SELECT CASE WHEN a.outcome ->> 'status' = 'rejected'
                THEN substring(split_part(reason, E'\n\nThe rejected result:', 1) FROM '^The result was rejected\. (.*)')
                ELSE substring(reason FROM '^the call failed: (.*)') END
    FROM perdure.documents d, LATERAL (SELECT replace(d.body, '\u0000', '\ufffd')::json #>> '{}') r (reason)
    WHERE (d.org, d.mission, d.hash) = (a.org, a.mission, a.outcome ->> 'text')
$$;
UPDATE perdure.attempts a SET outcome_detail = perdure.format_1_outcome_detail(a)
WHERE outcome ->> 'status' IN ('failed', 'rejected');

CREATE FUNCTION perdure.format_1_attempt_closed() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.outcome_detail := perdure.format_1_outcome_detail(NEW);
    RETURN NEW;
END $$;
CREATE TRIGGER format_1 BEFORE UPDATE OF outcome ON perdure.attempts FOR EACH ROW
    WHEN (NEW.outcome_detail IS NULL AND NEW.outcome ->> 'status' IN ('failed', 'rejected'))
    EXECUTE FUNCTION perdure.format_1_attempt_closed();
