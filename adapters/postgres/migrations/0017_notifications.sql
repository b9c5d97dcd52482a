-- An event from outside. `key` is the same for its repeats, and `data` refers to a document. `task` holds it while the
-- work that took it stands. With `is_late`, its sender was told that nothing was waiting for it any longer.
-- `wait` is the last wait that took it: its Task, its attempt's number and its key, with slashes between.
-- If it came to a callback URL, `call` is the start of the hash of the idempotency key of the call that made the URL.
CREATE TABLE perdure.notifications (
    org text NOT NULL,
    mission text NOT NULL,
    user_id text,
    name text NOT NULL,
    key text NOT NULL,
    data text NOT NULL,
    time timestamptz NOT NULL DEFAULT clock_timestamp(),
    call text,
    task text,
    wait text,
    is_late boolean NOT NULL DEFAULT false,
    was_taken boolean NOT NULL DEFAULT false,
    PRIMARY KEY (org, mission, name, key),
    FOREIGN KEY (org, mission) REFERENCES perdure.missions ON DELETE CASCADE
);

-- The names whose latest wait has timed out.
CREATE TABLE perdure.timed_out_waits (
    org text NOT NULL,
    mission text NOT NULL,
    user_id text,
    name text NOT NULL,
    PRIMARY KEY (org, mission, name),
    FOREIGN KEY (org, mission) REFERENCES perdure.missions ON DELETE CASCADE
);

ALTER TABLE perdure.missions ADD notification_count integer NOT NULL DEFAULT 0;

-- A callback URL names its Mission by `uid`, and is signed with this key. It has no row that a restore could lose.
CREATE INDEX ON perdure.missions (uid);
ALTER TABLE perdure.deployment ADD callback_key text NOT NULL DEFAULT gen_random_uuid()::text || gen_random_uuid()::text;
