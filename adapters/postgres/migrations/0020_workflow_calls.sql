-- A call whose tool is a Temporal workflow of the user's own. `key` is its idempotency key, from which the ids of that
-- workflow and of its watcher follow. `status` is null until it has ended, and `result` has its secrets hidden.
CREATE TABLE perdure.workflow_calls (
    org text NOT NULL,
    mission text NOT NULL,
    user_id text,
    key text NOT NULL,
    task text NOT NULL,
    attempt integer NOT NULL,
    room integer NOT NULL,
    started boolean NOT NULL DEFAULT false,
    status text,
    result text,
    PRIMARY KEY (org, mission, key),
    FOREIGN KEY (org, mission) REFERENCES perdure.missions ON DELETE CASCADE
);
