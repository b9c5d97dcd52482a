-- One with a `mission` is an A2A push configuration. That has a `name` and `headers`, and no `secret` to sign with.
CREATE TABLE perdure.webhooks (
    id text PRIMARY KEY,
    org text NOT NULL,
    mission text,
    user_id text,
    name text,
    url text NOT NULL,
    events text[] NOT NULL,
    secret text,
    headers json NOT NULL DEFAULT '{}',
    created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    UNIQUE (org, mission, name),
    FOREIGN KEY (org, mission) REFERENCES perdure.missions ON DELETE CASCADE
);

-- The outbox and the log. A row commits with its event, and holds no copy of it.
-- `round` counts redeliveries, and `failures` the tries in this round. At `check_at` a worker makes sure that a
-- pending delivery has a workflow.
CREATE TABLE perdure.deliveries (
    id text PRIMARY KEY DEFAULT 'msg_' || replace(gen_random_uuid()::text, '-', ''),
    org text NOT NULL,
    mission text NOT NULL,
    user_id text,
    webhook text NOT NULL REFERENCES perdure.webhooks ON DELETE CASCADE,
    sequence integer NOT NULL,
    type text NOT NULL,
    status text NOT NULL DEFAULT 'pending',
    round integer NOT NULL DEFAULT 1,
    failures integer NOT NULL DEFAULT 0,
    tries json NOT NULL DEFAULT '[]',
    next_try_at timestamptz DEFAULT clock_timestamp(),
    check_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    UNIQUE (webhook, mission, sequence),
    FOREIGN KEY (org, mission) REFERENCES perdure.missions ON DELETE CASCADE
);
CREATE INDEX ON perdure.deliveries (org, mission);
CREATE INDEX ON perdure.deliveries (org, created_at, id);
CREATE INDEX ON perdure.deliveries (check_at) WHERE status = 'pending';

-- Which Interaction each A2A message to a Mission went to, if any, so that sending it again goes the same way.
CREATE TABLE perdure.a2a_messages (
    org text NOT NULL,
    mission text NOT NULL,
    user_id text,
    id_hash text NOT NULL,
    text_hash text NOT NULL,
    interaction text,
    PRIMARY KEY (org, mission, id_hash),
    FOREIGN KEY (org, mission) REFERENCES perdure.missions ON DELETE CASCADE
);
