-- Maestro's conversations, automations and webhooks.

-- +goose Up
CREATE TABLE conversations (
    id         TEXT PRIMARY KEY,
    project_id TEXT NOT NULL REFERENCES projects ON DELETE CASCADE,
    user_id    TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
    title      TEXT NOT NULL,
    active_at  BIGINT NOT NULL
);
CREATE INDEX conversations_by_user ON conversations (user_id, project_id, active_at, id);

CREATE TABLE exchanges (
    id              TEXT PRIMARY KEY,
    conversation_id TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    at              BIGINT NOT NULL,
    document        TEXT NOT NULL,
    transcript      TEXT NOT NULL
);
CREATE INDEX exchanges_by_conversation ON exchanges (conversation_id, at, id);

CREATE TABLE cards (
    id          TEXT PRIMARY KEY,
    exchange_id TEXT NOT NULL REFERENCES exchanges ON DELETE CASCADE,
    position    BIGINT NOT NULL,
    state       TEXT NOT NULL,
    expires_at  BIGINT NOT NULL,
    document    TEXT NOT NULL
);
CREATE INDEX cards_by_exchange ON cards (exchange_id);
CREATE INDEX cards_to_expire ON cards (expires_at) WHERE state = 'pending';

CREATE TABLE automations (
    id         TEXT PRIMARY KEY,
    project_id TEXT NOT NULL REFERENCES projects ON DELETE CASCADE,
    name       TEXT NOT NULL,
    next_at    BIGINT NOT NULL,
    held_until BIGINT NOT NULL,
    document   TEXT NOT NULL
);
CREATE UNIQUE INDEX automations_by_name ON automations (project_id, lower(name));
CREATE INDEX automations_due ON automations (next_at) WHERE next_at > 0;

CREATE TABLE webhooks (
    project_id TEXT PRIMARY KEY REFERENCES projects ON DELETE CASCADE,
    url        BYTEA NOT NULL,
    host       TEXT NOT NULL,
    set_by     TEXT NOT NULL,
    set_at     BIGINT NOT NULL,
    tried_at   BIGINT NOT NULL,
    failure    TEXT NOT NULL
);

-- Written in a job's transaction, which a reference could make wait or fail.
CREATE TABLE notices (
    id         TEXT PRIMARY KEY,
    project_id TEXT NOT NULL,
    text       TEXT NOT NULL,
    attempts   BIGINT NOT NULL,
    due_at     BIGINT NOT NULL
);
CREATE INDEX notices_due ON notices (due_at);
