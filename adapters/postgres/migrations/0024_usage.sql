-- Whether the latest try that used tokens had a price. `cost` adds up all the tries, so it cannot tell.
ALTER TABLE perdure.model_calls ADD was_priced boolean;

-- What each try of a model call has used, until it is added to the totals. Triggers write it, so it costs a worker no
-- round trip, and covers the workers of format 1. Here and below, '' stands for no user, App, agent or release.
CREATE TABLE perdure.usage_entries (
    org text NOT NULL,
    day date NOT NULL,
    user_id text NOT NULL,
    app text NOT NULL,
    agent text NOT NULL,
    model text NOT NULL,
    release text NOT NULL,
    trial boolean NOT NULL,
    model_calls bigint NOT NULL,
    input_tokens bigint NOT NULL,
    output_tokens bigint NOT NULL,
    cached_tokens bigint NOT NULL,
    cache_write_tokens bigint NOT NULL,
    cost double precision,
    id bigint GENERATED ALWAYS AS IDENTITY,
    PRIMARY KEY (org, id)
);

-- Each entry is added to one row of each grain, for the `days` that begin with `day`. No row belongs to a Mission.
CREATE TABLE perdure.usage_totals (
    org text NOT NULL,
    grain text NOT NULL,
    days integer NOT NULL,
    day date NOT NULL,
    user_id text NOT NULL,
    app text NOT NULL,
    agent text NOT NULL,
    model text NOT NULL,
    release text NOT NULL,
    trial boolean NOT NULL,
    model_calls bigint NOT NULL,
    input_tokens bigint NOT NULL,
    output_tokens bigint NOT NULL,
    cached_tokens bigint NOT NULL,
    cache_write_tokens bigint NOT NULL,
    cost double precision,
    unpriced_calls bigint NOT NULL,
    unpriced_tokens bigint NOT NULL,
    PRIMARY KEY (org, grain, days, day, user_id, app, agent, model, release, trial)
);
CREATE INDEX ON perdure.usage_totals (org, user_id, grain, days, day);

CREATE FUNCTION perdure.enter_usage(c perdure.model_calls) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO perdure.usage_entries
    SELECT m.org, (c.time AT TIME ZONE 'UTC')::date, coalesce(m.user_id, ''), coalesce(m.app, ''),
           coalesce((SELECT a.selection ->> 'agent' FROM perdure.attempts a
                     WHERE (a.org, a.mission, a.task, a.attempt) = (c.org, c.mission, c.task, c.attempt)), ''),
           left(c.model, 256), coalesce(m.release, ''), m.trial IS NOT NULL,
           c.replies, c.input_tokens, c.output_tokens, coalesce(c.cached_tokens, 0), c.cache_write_tokens, c.cost
    FROM perdure.missions m WHERE m.org = c.org AND m.id = c.mission;
END $$;

-- The Missions that made calls before this migration. Deleting a row enters all that its Mission has used, so that
-- happens once, and later, while workers go on.
CREATE TABLE perdure.uncounted_missions AS SELECT org, id AS mission FROM perdure.missions WHERE calls_begun > 0;
ALTER TABLE perdure.uncounted_missions ADD PRIMARY KEY (org, mission);

CREATE FUNCTION perdure.count_mission() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM perdure.enter_usage(c) FROM perdure.model_calls c
    WHERE c.org = OLD.org AND c.mission = OLD.mission AND (c.replies, c.input_tokens, c.output_tokens) <> (0, 0, 0);
    RETURN NULL;
END $$;
CREATE TRIGGER deleted AFTER DELETE ON perdure.uncounted_missions
    FOR EACH ROW EXECUTE FUNCTION perdure.count_mission();

CREATE FUNCTION perdure.count_before_pruning() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM perdure.uncounted_missions WHERE org = OLD.org AND mission = OLD.id;
    RETURN OLD;
END $$;
CREATE TRIGGER count_usage BEFORE DELETE ON perdure.missions
    FOR EACH ROW EXECUTE FUNCTION perdure.count_before_pruning();

-- A call's row adds up its tries, and names the latest one's model. So a try has used what it adds to the row.
CREATE FUNCTION perdure.count_try() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    added perdure.model_calls := NEW;
BEGIN
    DELETE FROM perdure.uncounted_missions WHERE org = NEW.org AND mission = NEW.mission;
    IF FOUND THEN
        RETURN NULL;
    END IF;
    IF TG_OP = 'UPDATE' THEN
        added.time := clock_timestamp();
        added.replies := NEW.replies - OLD.replies;
        added.input_tokens := NEW.input_tokens - OLD.input_tokens;
        added.output_tokens := NEW.output_tokens - OLD.output_tokens;
        added.cached_tokens := NEW.cached_tokens - coalesce(OLD.cached_tokens, 0);
        added.cache_write_tokens := NEW.cache_write_tokens - OLD.cache_write_tokens;
        added.cost := CASE WHEN NEW.was_priced OR NEW.cost IS DISTINCT FROM OLD.cost
                           THEN NEW.cost - coalesce(OLD.cost, 0) END;
    END IF;
    PERFORM perdure.enter_usage(added);
    RETURN NULL;
END $$;
CREATE TRIGGER count_first_try AFTER INSERT ON perdure.model_calls FOR EACH ROW
    WHEN ((NEW.replies, NEW.input_tokens, NEW.output_tokens) <> (0, 0, 0)) EXECUTE FUNCTION perdure.count_try();
CREATE TRIGGER count_later_try AFTER UPDATE OF replies ON perdure.model_calls FOR EACH ROW
    WHEN ((NEW.replies, NEW.input_tokens, NEW.output_tokens) <> (OLD.replies, OLD.input_tokens, OLD.output_tokens))
    EXECUTE FUNCTION perdure.count_try();
