-- `hash` is the SHA-256 of the secret.
CREATE TABLE perdure.api_keys (
    id text PRIMARY KEY,
    org text NOT NULL,
    user_id text,
    name text NOT NULL,
    hash text NOT NULL UNIQUE,
    scopes text[] NOT NULL,
    created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    expires_at timestamptz,
    revoked_at timestamptz
);
CREATE INDEX ON perdure.api_keys (org, created_at);

-- Here and in `bindings`, `app` is empty for an App without a name, and `user_id` is who made the row.
CREATE TABLE perdure.grants (
    org text NOT NULL,
    user_id text,
    grantee text NOT NULL,
    app text NOT NULL,
    kind text NOT NULL,
    name text NOT NULL,
    time timestamptz NOT NULL DEFAULT clock_timestamp(),
    PRIMARY KEY (org, grantee, app, kind, name)
);
CREATE INDEX ON perdure.grants (grantee);

CREATE TABLE perdure.bindings (
    org text NOT NULL,
    user_id text,
    app text NOT NULL,
    name text NOT NULL,
    release text NOT NULL,
    time timestamptz NOT NULL DEFAULT clock_timestamp(),
    PRIMARY KEY (org, app, name),
    FOREIGN KEY (org, release) REFERENCES perdure.releases
);
