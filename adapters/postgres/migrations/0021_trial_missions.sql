-- A Mission with a `trial` belongs to that trial, and changes nothing. It runs the Mission `trial_of` again, and is
-- deleted with it. `trial_stop` says why it could not go on.
ALTER TABLE perdure.missions ADD trial text, ADD trial_of text, ADD trial_stop json;
ALTER TABLE perdure.missions ADD FOREIGN KEY (org, trial_of) REFERENCES perdure.missions ON DELETE CASCADE NOT VALID;
CREATE INDEX trial_missions ON perdure.missions (org, trial) WHERE trial IS NOT NULL;
CREATE INDEX trials_of_missions ON perdure.missions (org, trial_of) WHERE trial_of IS NOT NULL;

-- What a trial Mission's calls did or would have done, in place of the ledger. A call `is_new` if the original did not
-- make it, and is `abandoned` once the work that made it has been given up.
CREATE TABLE perdure.trial_calls (
    id bigint GENERATED ALWAYS AS IDENTITY,
    org text NOT NULL,
    mission text NOT NULL,
    user_id text,
    task text NOT NULL,
    attempt integer NOT NULL,
    turn integer NOT NULL,
    ordinal integer NOT NULL,
    tool text NOT NULL,
    is_effect boolean NOT NULL,
    is_new boolean NOT NULL,
    abandoned boolean NOT NULL DEFAULT false,
    call json NOT NULL,
    PRIMARY KEY (org, mission, task, attempt, turn, ordinal),
    FOREIGN KEY (org, mission) REFERENCES perdure.missions ON DELETE CASCADE
);

-- The entries of its recording that a trial Mission has used. `key` names the step that took one.
CREATE TABLE perdure.trial_uses (
    org text NOT NULL,
    mission text NOT NULL,
    user_id text,
    kind text NOT NULL,
    key text NOT NULL,
    position integer NOT NULL,
    PRIMARY KEY (org, mission, kind, key),
    UNIQUE (org, mission, kind, position),
    FOREIGN KEY (org, mission) REFERENCES perdure.missions ON DELETE CASCADE
);

-- An effect, a change to memory, a lease and a user's workflow each begin with a row, and a trial Mission can have
-- none, whichever version of Perdure asks. Its events are owed to no webhook.
CREATE FUNCTION perdure.not_in_a_trial() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM perdure.missions WHERE org = NEW.org AND id = NEW.mission AND trial IS NOT NULL) THEN
        RETURN NEW;
    ELSIF TG_TABLE_NAME = 'deliveries' THEN
        RETURN NULL;
    END IF;
    RAISE EXCEPTION 'Mission % is a trial''s, and can have no %', NEW.mission, TG_TABLE_NAME;
END $$;
CREATE TRIGGER not_in_a_trial BEFORE INSERT ON perdure.effects FOR EACH ROW EXECUTE FUNCTION perdure.not_in_a_trial();
CREATE TRIGGER not_in_a_trial BEFORE INSERT ON perdure.proposals FOR EACH ROW EXECUTE FUNCTION perdure.not_in_a_trial();
CREATE TRIGGER not_in_a_trial BEFORE INSERT ON perdure.leases FOR EACH ROW EXECUTE FUNCTION perdure.not_in_a_trial();
CREATE TRIGGER not_in_a_trial BEFORE INSERT ON perdure.workflow_calls
    FOR EACH ROW EXECUTE FUNCTION perdure.not_in_a_trial();
CREATE TRIGGER not_in_a_trial BEFORE INSERT ON perdure.deliveries FOR EACH ROW EXECUTE FUNCTION perdure.not_in_a_trial();
