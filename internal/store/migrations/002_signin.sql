-- +goose Up
CREATE TABLE passwords (
    user_id TEXT PRIMARY KEY REFERENCES users ON DELETE CASCADE,
    hash    TEXT NOT NULL
);

-- Sessions, known browsers and one-time links, each under the hash of its secret.
CREATE TABLE passes (
    hash       TEXT PRIMARY KEY,
    kind       TEXT NOT NULL,
    user_id    TEXT REFERENCES users ON DELETE CASCADE,
    detail     TEXT NOT NULL,
    expires_at BIGINT NOT NULL
);
CREATE INDEX passes_by_user ON passes (user_id);
CREATE INDEX passes_to_expire ON passes (expires_at);

CREATE TABLE password_guesses (
    bucket TEXT NOT NULL,
    at     BIGINT NOT NULL
);
CREATE INDEX password_guesses_by_bucket ON password_guesses (bucket, at);
CREATE INDEX password_guesses_to_expire ON password_guesses (at);

CREATE TABLE identities (
    user_id TEXT PRIMARY KEY REFERENCES users ON DELETE CASCADE,
    issuer  TEXT NOT NULL,
    subject TEXT NOT NULL,
    grants  TEXT NOT NULL,
    UNIQUE (issuer, subject)
);

-- A mapping with no project gives a role in the organization.
CREATE TABLE group_mappings (
    id         TEXT PRIMARY KEY,
    group_name TEXT NOT NULL,
    project_id TEXT REFERENCES projects ON DELETE CASCADE,
    role       TEXT NOT NULL
);
