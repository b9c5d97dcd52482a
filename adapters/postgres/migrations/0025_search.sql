-- The index of Missions and effects. A Mission's own row has the `effect` 0. `keys` are the hashes of its terms and of
-- the pieces of `user_name`, which is its user's name without case or accents.
CREATE TABLE perdure.search_index (
    org text NOT NULL,
    mission text NOT NULL,
    effect bigint NOT NULL,
    user_name text NOT NULL,
    keys bigint[] NOT NULL,
    PRIMARY KEY (org, mission, effect),
    FOREIGN KEY (org, mission) REFERENCES perdure.missions ON DELETE CASCADE
);
-- Every search reads all the entries that are pending, so they are kept few.
CREATE INDEX search_keys ON perdure.search_index USING gin (keys) WITH (gin_pending_list_limit = 512);

-- What has changed since it was indexed. Terms are made in Python, so triggers only say what is due. They cover the
-- workers of format 1 too.
CREATE TABLE perdure.search_queue (
    org text NOT NULL,
    mission text NOT NULL,
    effect bigint NOT NULL,
    id bigint GENERATED ALWAYS AS IDENTITY
);
INSERT INTO perdure.search_queue
SELECT org, id, 0 FROM perdure.missions WHERE trial IS NULL UNION ALL SELECT org, mission, id FROM perdure.effects;
ALTER TABLE perdure.search_queue ADD PRIMARY KEY (org, mission, id),
    ADD FOREIGN KEY (org, mission) REFERENCES perdure.missions ON DELETE CASCADE NOT VALID;

CREATE FUNCTION perdure.queue_mission() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO perdure.search_queue VALUES (NEW.org, NEW.id, 0);
    RETURN NULL;
END $$;
CREATE TRIGGER queue_new AFTER INSERT ON perdure.missions FOR EACH ROW
    WHEN (NEW.trial IS NULL) EXECUTE FUNCTION perdure.queue_mission();
CREATE TRIGGER queue_changed AFTER UPDATE OF asked, ended_at, secrets ON perdure.missions FOR EACH ROW
    WHEN (NEW.trial IS NULL) EXECUTE FUNCTION perdure.queue_mission();

CREATE FUNCTION perdure.queue_effect() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO perdure.search_queue VALUES (NEW.org, NEW.mission, NEW.id);
    RETURN NULL;
END $$;
CREATE TRIGGER queue AFTER INSERT OR UPDATE OF arguments, result ON perdure.effects
    FOR EACH ROW EXECUTE FUNCTION perdure.queue_effect();

CREATE INDEX effects_by_time ON perdure.effects (org, time, id);
CREATE INDEX missions_with_shortfalls ON perdure.missions (org, created_at DESC) WHERE shortfall_count > 0;
