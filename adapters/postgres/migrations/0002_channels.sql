-- A version is its App's, like the code, so every org means the same by it. A row is never updated.
-- `app` is empty for an App without a name.
CREATE TABLE perdure.agent_versions (
    org text NOT NULL,
    user_id text,
    app text NOT NULL,
    agent text NOT NULL,
    version text NOT NULL,
    hash text NOT NULL,
    body json NOT NULL,
    created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    PRIMARY KEY (app, agent, version)
);

-- A channel is its latest move. `back` is the move to which a rollback returns: 0 for no version.
CREATE TABLE perdure.channel_moves (
    org text NOT NULL,
    user_id text,
    app text NOT NULL,
    agent text NOT NULL,
    channel text NOT NULL,
    move integer NOT NULL,
    kind text NOT NULL,
    version text,
    back integer NOT NULL,
    latest boolean NOT NULL DEFAULT true,
    time timestamptz NOT NULL DEFAULT clock_timestamp(),
    PRIMARY KEY (org, app, agent, channel, move),
    FOREIGN KEY (app, agent, version) REFERENCES perdure.agent_versions
);
CREATE UNIQUE INDEX ON perdure.channel_moves (app, org, channel, agent) WHERE latest;
