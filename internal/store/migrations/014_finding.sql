-- What a job's change says is searched apart from what was asked, which an assistant may always see.
ALTER TABLE jobs ADD COLUMN change_words TEXT NOT NULL DEFAULT '';

-- The entry's text without letter case, where it is not all ASCII: the databases lower only that alike.
ALTER TABLE audit ADD COLUMN folded TEXT NOT NULL DEFAULT '';

INSERT INTO names (kind, id, name) SELECT 'person', id, lower(name) FROM users;

-- A webhook from before signing has no secret until somebody makes one.
ALTER TABLE webhooks ADD COLUMN secret BYTEA NOT NULL DEFAULT '';

CREATE TABLE webhook_deliveries (
    project_id TEXT NOT NULL REFERENCES webhooks ON DELETE CASCADE,
    at         BIGINT NOT NULL,
    message_id TEXT NOT NULL,
    attempt    BIGINT NOT NULL,
    type       TEXT NOT NULL,
    job_id     TEXT NOT NULL,
    status     BIGINT NOT NULL,
    failure    TEXT NOT NULL,
    PRIMARY KEY (project_id, at, message_id)
);
