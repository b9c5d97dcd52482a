-- A Mission with a `trial` belongs to that trial, and changes nothing. It runs the Mission `trial_of` again, and is
-- deleted with it. `trial_stop` says why it could not go on.
ALTER TABLE perdure.missions ADD trial text, ADD trial_of text, ADD trial_stop json;
ALTER TABLE perdure.missions ADD FOREIGN KEY (org, trial_of) REFERENCES perdure.missions ON DELETE CASCADE NOT VALID;
CREATE INDEX trial_missions ON perdure.missions (org, trial) WHERE trial IS NOT NULL;
CREATE INDEX trials_of_missions ON perdure.missions (org, trial_of) WHERE trial_of IS NOT NULL;
