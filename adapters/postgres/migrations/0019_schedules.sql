-- Recurring Missions. `request` is what each of them gets, and `namespace` is where the Temporal Schedule was made.
-- `last_mission` is the firing that was last let through, at `last_started_at` by Temporal's clock.
CREATE TABLE perdure.schedules (
    org text NOT NULL,
    id text NOT NULL,
    user_id text,
    uid text NOT NULL DEFAULT gen_random_uuid()::text,
    app text,
    title text NOT NULL,
    request json NOT NULL,
    identity text NOT NULL,
    namespace text NOT NULL,
    task_queue text NOT NULL,
    cron text,
    every interval,
    timezone text NOT NULL,
    overlap text NOT NULL,
    paused boolean NOT NULL DEFAULT false,
    last_mission text,
    last_started_at timestamptz,
    skipped integer NOT NULL DEFAULT 0,
    created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    PRIMARY KEY (org, id)
);

ALTER TABLE perdure.missions ADD schedule text;
CREATE INDEX scheduled_missions ON perdure.missions (org, schedule, created_at DESC) WHERE schedule IS NOT NULL;
