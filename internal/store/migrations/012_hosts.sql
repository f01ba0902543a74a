ALTER TABLE connections ADD COLUMN shared_pull_requests BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE connections ADD COLUMN oauth_client_id TEXT NOT NULL DEFAULT '';
ALTER TABLE connections ADD COLUMN oauth_tenant TEXT NOT NULL DEFAULT '';
-- These two are sealed, and empty until the connection is next saved.
ALTER TABLE connections ADD COLUMN oauth_client_secret BYTEA NOT NULL DEFAULT '';
ALTER TABLE connections ADD COLUMN hook_secret BYTEA NOT NULL DEFAULT '';

ALTER TABLE projects ADD COLUMN conventions TEXT NOT NULL DEFAULT '{}';
ALTER TABLE projects ADD COLUMN conventions_version TEXT NOT NULL DEFAULT '1';
ALTER TABLE repositories ADD COLUMN conventions TEXT NOT NULL DEFAULT '{}';
ALTER TABLE repositories ADD COLUMN conventions_version TEXT NOT NULL DEFAULT '1';

-- The names that jobs have lately chosen for branches, so that no two choose the same.
CREATE TABLE branch_claims (
    url    TEXT NOT NULL,
    name   TEXT NOT NULL,
    job_id TEXT NOT NULL,
    at     BIGINT NOT NULL,
    PRIMARY KEY (url, name)
);
CREATE INDEX branch_claims_by_time ON branch_claims (at);

CREATE TABLE host_accounts (
    id             TEXT PRIMARY KEY,
    user_id        TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
    connection_id  TEXT NOT NULL REFERENCES connections ON DELETE CASCADE,
    origin         TEXT NOT NULL,
    host_id        TEXT NOT NULL,
    login          TEXT NOT NULL,
    way            TEXT NOT NULL,
    token          BYTEA NOT NULL,
    refresh_token  BYTEA NOT NULL,
    expires_at     BIGINT NOT NULL,
    renewing_until BIGINT NOT NULL,
    created_at     BIGINT NOT NULL
);
CREATE UNIQUE INDEX host_accounts_by_user ON host_accounts (user_id, connection_id);
CREATE INDEX host_accounts_by_host ON host_accounts (origin, host_id);

-- The last that each connection's webhook was heard from.
CREATE TABLE hook_deliveries (
    connection_id TEXT PRIMARY KEY REFERENCES connections ON DELETE CASCADE,
    at            BIGINT NOT NULL,
    event         TEXT NOT NULL,
    outcome       TEXT NOT NULL,
    refused_at    BIGINT NOT NULL
);

-- The comments that have been taken up. A row stays, since a host can deliver a comment again at any time.
CREATE TABLE hook_comments (
    id       TEXT PRIMARY KEY,
    job_id   TEXT NOT NULL,
    answered BOOLEAN NOT NULL,
    at       BIGINT NOT NULL
);
