-- A record is its user's, its project's or, with neither, its org's. It outlives the Mission that wrote it.
-- `keys` are its terms, each hashed with its scope, and `bands` its MinHash. `position` rises with each write.
CREATE TABLE perdure.memories (
    org text NOT NULL,
    id text NOT NULL,
    user_id text,
    project text CHECK (project IS NULL OR user_id IS NULL),
    text text NOT NULL,
    kind text NOT NULL,
    tags text[] NOT NULL,
    cites text[] NOT NULL,
    revision integer NOT NULL,
    mission text,
    confirmations integer NOT NULL,
    archived boolean NOT NULL,
    created_at timestamptz NOT NULL,
    updated_at timestamptz NOT NULL,
    identity text NOT NULL,
    position bigint NOT NULL,
    keys bigint[] NOT NULL,
    bands bigint[] NOT NULL,
    PRIMARY KEY (org, id),
    UNIQUE (org, position)
);
CREATE UNIQUE INDEX ON perdure.memories (identity) WHERE NOT archived;
CREATE INDEX ON perdure.memories (org, user_id, position) WHERE user_id IS NOT NULL;
CREATE INDEX ON perdure.memories (org, project, position) WHERE project IS NOT NULL;
CREATE INDEX ON perdure.memories (org) WHERE cites <> '{}';
CREATE INDEX ON perdure.memories USING gin (keys) WITH (fastupdate = off);

-- The same keys in order of position. GIN reads all of a common word's entries, and this gives the newest few.
CREATE TABLE perdure.memory_keys (
    key bigint NOT NULL,
    position bigint NOT NULL,
    org text NOT NULL,
    user_id text,
    PRIMARY KEY (key, position)
);

CREATE FUNCTION perdure.memory_written() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_OP <> 'INSERT' THEN
        DELETE FROM perdure.memory_keys WHERE key = ANY(OLD.keys) AND position = OLD.position;
    END IF;
    IF TG_OP <> 'DELETE' THEN
        INSERT INTO perdure.memory_keys SELECT unnest(NEW.keys), NEW.position, NEW.org, NEW.user_id;
    END IF;
    RETURN NULL;
END $$;
CREATE TRIGGER written AFTER INSERT OR UPDATE OR DELETE ON perdure.memories
    FOR EACH ROW EXECUTE FUNCTION perdure.memory_written();

-- `user_id` is who forgot it.
CREATE TABLE perdure.forgotten (
    org text NOT NULL,
    id text NOT NULL,
    user_id text,
    scope text NOT NULL,
    time timestamptz NOT NULL DEFAULT clock_timestamp(),
    PRIMARY KEY (org, id)
);

-- Changes to memory that wait for their Task. `tasks` are the one that proposed it and its callers, outermost first.
CREATE TABLE perdure.proposals (
    org text NOT NULL,
    mission text NOT NULL,
    user_id text,
    key text NOT NULL,
    number integer NOT NULL,
    tasks text[] NOT NULL,
    project text,
    change json NOT NULL,
    PRIMARY KEY (org, mission, key),
    FOREIGN KEY (org, mission) REFERENCES perdure.missions ON DELETE CASCADE
);

-- With a WHERE inside either branch, Postgres would sort all of a tool's calls to find the latest.
CREATE VIEW perdure.outcomes AS SELECT org, mission, tool, time, arguments, failed, error FROM (
    SELECT org, mission, tool, ran_at AS time, arguments, status, status = 'failed' AS failed, error
    FROM perdure.tool_calls
    UNION ALL
    SELECT org, mission, tool, time, arguments::text, status, status IN ('failed', 'unknown', 'not_happened'),
           coalesce(result, note)
    FROM perdure.effects
) calls WHERE time IS NOT NULL AND status <> 'started';

CREATE TABLE perdure.insights_seen (
    org text NOT NULL,
    id text NOT NULL,
    user_id text,
    time timestamptz NOT NULL,
    PRIMARY KEY (org, id)
);

-- An idea never changes. It is a user's if it was drawn from the records or Missions of that user and no other.
CREATE TABLE perdure.ideas (
    org text NOT NULL,
    id text NOT NULL,
    user_id text,
    text text NOT NULL,
    rationale text NOT NULL,
    sources json NOT NULL,
    mission text NOT NULL,
    bands bigint[] NOT NULL,
    created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    PRIMARY KEY (org, id)
);
CREATE INDEX ON perdure.ideas USING gin (bands);

-- Reviews and claims, only ever appended. `lineage` is that of the Mission that reviews, and `user_id` who claims.
CREATE TABLE perdure.idea_events (
    position bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    org text NOT NULL,
    idea text NOT NULL,
    user_id text,
    type text NOT NULL,
    lineage text,
    mission text,
    note text NOT NULL DEFAULT '',
    time timestamptz NOT NULL DEFAULT clock_timestamp(),
    UNIQUE (org, idea, type, lineage),
    FOREIGN KEY (org, idea) REFERENCES perdure.ideas ON DELETE CASCADE
);
