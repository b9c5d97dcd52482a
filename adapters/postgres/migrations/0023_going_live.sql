-- `user_id` is the Mission's user, and `given_by` is whose view this is. That is empty if nobody was named.
CREATE TABLE perdure.feedback (
    org text NOT NULL,
    mission text NOT NULL,
    user_id text,
    given_by text NOT NULL,
    rating text,
    comment text,
    time timestamptz NOT NULL DEFAULT clock_timestamp(),
    PRIMARY KEY (org, mission, given_by),
    FOREIGN KEY (org, mission) REFERENCES perdure.missions ON DELETE CASCADE
);
CREATE INDEX ON perdure.feedback (org, given_by);

-- Only a channel's latest move has these. `share` is the percentage of new Missions that it takes from `stable`.
ALTER TABLE perdure.channel_moves ADD share double precision, ADD shadow json;
-- The trials that get the Mission when it ends.
ALTER TABLE perdure.missions ADD shadows text[];

CREATE TABLE perdure.datasets (
    org text NOT NULL,
    user_id text,
    name text NOT NULL,
    changed_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    PRIMARY KEY (org, name)
);

-- A case is a copy, which outlives its Mission. `user_id` and `time` are that Mission's, and `quoted_users` are the
-- others who had spoken in its conversation. `size` is that of its line in an export.
CREATE TABLE perdure.dataset_cases (
    org text NOT NULL,
    dataset text NOT NULL,
    id text NOT NULL,
    user_id text,
    quoted_users text[] NOT NULL,
    time timestamptz NOT NULL,
    size bigint NOT NULL,
    recording json NOT NULL,
    PRIMARY KEY (org, dataset, id),
    FOREIGN KEY (org, dataset) REFERENCES perdure.datasets ON DELETE CASCADE
);

CREATE TABLE perdure.dataset_files (
    org text NOT NULL,
    dataset text NOT NULL,
    case_id text NOT NULL,
    user_id text,
    sha256 text NOT NULL,
    PRIMARY KEY (org, dataset, case_id, sha256),
    FOREIGN KEY (org, dataset, case_id) REFERENCES perdure.dataset_cases ON DELETE CASCADE
);
CREATE INDEX ON perdure.dataset_files (org, sha256);
CREATE TRIGGER deleted AFTER DELETE ON perdure.dataset_files FOR EACH ROW EXECUTE FUNCTION perdure.file_deleted();

CREATE OR REPLACE VIEW perdure.blob_references AS
    SELECT org, hash AS sha256 FROM perdure.documents WHERE body IS NULL
    UNION ALL SELECT org, sha256 FROM perdure.artifacts
    UNION ALL SELECT org, sha256 FROM perdure.attachments
    UNION ALL SELECT org, sha256 FROM perdure.images
    UNION ALL SELECT org, sha256 FROM perdure.dataset_files;

ALTER TABLE perdure.trial_cases ADD FOREIGN KEY (org, dataset, case_id) REFERENCES perdure.dataset_cases ON DELETE CASCADE;
CREATE INDEX ON perdure.trial_cases (org, dataset, case_id) WHERE dataset IS NOT NULL;
