ALTER TABLE users ADD COLUMN service BOOLEAN NOT NULL DEFAULT FALSE;

-- Projects is a JSON list of ids, or null for a token that is not confined.
ALTER TABLE tokens ADD COLUMN projects TEXT NOT NULL DEFAULT 'null';
ALTER TABLE tokens ADD COLUMN last_used_at BIGINT NOT NULL DEFAULT 0;

-- Started is the id of the job or campaign that the request with this digest started.
CREATE TABLE idempotency_keys (
    user_id TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
    name    TEXT NOT NULL,
    digest  TEXT NOT NULL,
    started TEXT NOT NULL,
    at      BIGINT NOT NULL,
    PRIMARY KEY (user_id, name)
);

-- How the latest call to a connection or an AI went, by its id. Failure is empty if it went well.
CREATE TABLE health (
    id      TEXT PRIMARY KEY,
    failure TEXT NOT NULL,
    since   BIGINT NOT NULL,
    at      BIGINT NOT NULL
);
