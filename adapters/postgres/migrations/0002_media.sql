-- The artifacts that a `once` call returned, so that a replay of its outcome gives them again.
ALTER TABLE perdure.effects ADD returned_files json;

-- The scaled pictures that a Mission's prompts refer to. They are no artifacts: nobody made or asked for them.
CREATE TABLE perdure.images (
    org text NOT NULL,
    mission text NOT NULL,
    user_id text,
    sha256 text NOT NULL,
    PRIMARY KEY (org, mission, sha256),
    FOREIGN KEY (org, mission) REFERENCES perdure.missions ON DELETE CASCADE
);
CREATE INDEX ON perdure.images (org, sha256);
CREATE TRIGGER deleted AFTER DELETE ON perdure.images FOR EACH ROW EXECUTE FUNCTION perdure.file_deleted();

CREATE OR REPLACE VIEW perdure.blob_references AS
    SELECT org, hash AS sha256 FROM perdure.documents WHERE body IS NULL
    UNION ALL SELECT org, sha256 FROM perdure.artifacts
    UNION ALL SELECT org, sha256 FROM perdure.attachments
    UNION ALL SELECT org, sha256 FROM perdure.images;
