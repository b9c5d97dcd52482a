-- `selection` is a hash of how its cases were chosen, since that may name a user. `spent` is that of the cases' Missions
-- that have ended, and so outlasts their pruning. A `standing` trial gets more cases, and never completes.
CREATE TABLE perdure.trials (
    org text NOT NULL,
    id text NOT NULL,
    uid text NOT NULL DEFAULT gen_random_uuid()::text,
    spec json NOT NULL,
    selection text NOT NULL,
    dataset text,
    standing boolean NOT NULL,
    estimate json NOT NULL,
    namespace text NOT NULL,
    task_queue text NOT NULL,
    concurrency integer NOT NULL,
    budget json NOT NULL,
    spent json NOT NULL DEFAULT '{}',
    finished integer NOT NULL DEFAULT 0,
    status text NOT NULL DEFAULT 'running',
    created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    ended_at timestamptz,
    PRIMARY KEY (org, id)
);
CREATE INDEX ON perdure.trials (org, created_at DESC);
CREATE INDEX running_trials ON perdure.trials (task_queue) WHERE status = 'running';

-- `case_id` is that of the `original`, or of a case in the `dataset`. `state` goes from 'pending' to 'running', perhaps
-- 'scoring', and 'done'. One that a budget or a cancel cuts off is pending again, and gets another `mission`.
CREATE TABLE perdure.trial_cases (
    org text NOT NULL,
    trial text NOT NULL,
    case_id text NOT NULL,
    original text,
    dataset text,
    position bigint GENERATED ALWAYS AS IDENTITY,
    state text NOT NULL DEFAULT 'pending',
    tries integer NOT NULL DEFAULT 0,
    mission text,
    finding text,
    summary json,
    PRIMARY KEY (org, trial, case_id),
    FOREIGN KEY (org, trial) REFERENCES perdure.trials ON DELETE CASCADE,
    FOREIGN KEY (org, original) REFERENCES perdure.missions ON DELETE CASCADE
);
CREATE INDEX ON perdure.trial_cases (org, trial, state, position);
CREATE INDEX ON perdure.trial_cases (org, original) WHERE original IS NOT NULL;
