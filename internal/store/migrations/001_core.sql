-- One schema serves SQLite and PostgreSQL. Times are microseconds since 1970,
-- with 0 for none. BYTEA columns named for a credential are encrypted.

-- +goose Up
CREATE TABLE settings (
    name  TEXT PRIMARY KEY,
    value BYTEA NOT NULL
);

CREATE TABLE users (
    id         TEXT PRIMARY KEY,
    email      TEXT NOT NULL UNIQUE,
    name       TEXT NOT NULL,
    role       TEXT NOT NULL,
    disabled   BOOLEAN NOT NULL,
    policy     TEXT NOT NULL DEFAULT '{}',
    created_at BIGINT NOT NULL
);

CREATE TABLE tokens (
    id         TEXT PRIMARY KEY,
    user_id    TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
    name       TEXT NOT NULL,
    scope      TEXT NOT NULL,
    mcp_only   BOOLEAN NOT NULL,
    hash       TEXT NOT NULL UNIQUE,
    created_at BIGINT NOT NULL,
    expires_at BIGINT NOT NULL
);
CREATE INDEX tokens_by_user ON tokens (user_id);

CREATE TABLE rate_hits (
    user_id TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
    at      BIGINT NOT NULL
);
CREATE INDEX rate_hits_by_user ON rate_hits (user_id, at);

CREATE TABLE projects (
    id          TEXT PRIMARY KEY,
    name        TEXT NOT NULL,
    notes       TEXT NOT NULL,
    auto_fix_ci BOOLEAN NOT NULL,
    all_ais     BOOLEAN NOT NULL,
    policy      TEXT NOT NULL DEFAULT '{}',
    created_at  BIGINT NOT NULL
);
CREATE UNIQUE INDEX projects_by_name ON projects (lower(name));

CREATE TABLE members (
    project_id TEXT NOT NULL REFERENCES projects ON DELETE CASCADE,
    user_id    TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
    role       TEXT NOT NULL,
    PRIMARY KEY (project_id, user_id)
);

CREATE TABLE connections (
    id              TEXT PRIMARY KEY,
    name            TEXT NOT NULL,
    provider        TEXT NOT NULL,
    url             TEXT NOT NULL,
    allow_http      BOOLEAN NOT NULL,
    app_id          BIGINT NOT NULL,
    committer_email TEXT NOT NULL,
    sign_off        BOOLEAN NOT NULL,
    token           BYTEA NOT NULL,
    app_key         BYTEA NOT NULL,
    signing_key     BYTEA NOT NULL,
    created_at      BIGINT NOT NULL
);
CREATE UNIQUE INDEX connections_by_name ON connections (lower(name));

CREATE TABLE repositories (
    id             TEXT PRIMARY KEY,
    project_id     TEXT NOT NULL REFERENCES projects ON DELETE CASCADE,
    connection_id  TEXT NOT NULL REFERENCES connections,
    name           TEXT NOT NULL,
    url            TEXT NOT NULL,
    base_branch    TEXT NOT NULL,
    apply_branches TEXT NOT NULL,
    created_at     BIGINT NOT NULL
);
CREATE UNIQUE INDEX repositories_by_name ON repositories (project_id, lower(name));

CREATE TABLE removed_repositories (
    id         TEXT NOT NULL,
    project_id TEXT NOT NULL REFERENCES projects ON DELETE CASCADE,
    url        TEXT NOT NULL,
    PRIMARY KEY (project_id, url)
);

CREATE TABLE ais (
    id             TEXT PRIMARY KEY,
    name           TEXT NOT NULL,
    provider       TEXT NOT NULL,
    base_url       TEXT NOT NULL,
    model          TEXT NOT NULL,
    input_price    DOUBLE PRECISION,
    cached_price   DOUBLE PRECISION,
    output_price   DOUBLE PRECISION,
    context_tokens BIGINT NOT NULL,
    max_effort     TEXT NOT NULL,
    quirks         TEXT NOT NULL,
    api_key        BYTEA NOT NULL,
    created_at     BIGINT NOT NULL
);
CREATE UNIQUE INDEX ais_by_name ON ais (lower(name));

CREATE TABLE project_ais (
    project_id TEXT NOT NULL REFERENCES projects ON DELETE CASCADE,
    ai_id      TEXT NOT NULL REFERENCES ais ON DELETE CASCADE,
    PRIMARY KEY (project_id, ai_id)
);

-- What is searched or fenced has a column; the rest of a job is its JSON document.
CREATE TABLE jobs (
    id          TEXT PRIMARY KEY,
    project_id  TEXT NOT NULL REFERENCES projects ON DELETE CASCADE,
    user_id     TEXT NOT NULL,
    automation  TEXT NOT NULL,
    state       TEXT NOT NULL,
    attempt     BIGINT NOT NULL,
    lease_until BIGINT NOT NULL,
    poll_at     BIGINT NOT NULL,
    expires_at  BIGINT NOT NULL,
    created_at  BIGINT NOT NULL,
    active_at   BIGINT NOT NULL,
    asked_at    BIGINT NOT NULL,
    words       TEXT NOT NULL,
    document    TEXT NOT NULL
);
CREATE INDEX jobs_by_project ON jobs (project_id, created_at, id);
CREATE INDEX jobs_by_state ON jobs (state, project_id, created_at, id);
CREATE INDEX jobs_by_user ON jobs (project_id, user_id, created_at, id);
CREATE INDEX jobs_by_automation ON jobs (automation, created_at) WHERE automation <> '';
CREATE INDEX jobs_to_poll ON jobs (poll_at) WHERE poll_at > 0;
CREATE INDEX jobs_to_expire ON jobs (expires_at) WHERE expires_at > 0;

-- The beginnings of a job's words, in the order of the job list.
CREATE TABLE job_stems (
    job_id  TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE,
    stem    TEXT NOT NULL,
    project TEXT NOT NULL,
    at      BIGINT NOT NULL,
    PRIMARY KEY (job_id, stem)
);
CREATE INDEX jobs_by_stem ON job_stems (project, stem, at, job_id);

-- File contents and packs by git id, so that a checkpoint writes each only once.
CREATE TABLE job_contents (
    job_id  TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE,
    hash    TEXT NOT NULL,
    content BYTEA NOT NULL,
    PRIMARY KEY (job_id, hash)
);

CREATE TABLE job_checkpoints (
    job_id     TEXT PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
    checkpoint BYTEA NOT NULL
);

CREATE TABLE job_events (
    job_id TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE,
    number BIGINT NOT NULL,
    at     BIGINT NOT NULL,
    kind   TEXT NOT NULL,
    state  TEXT NOT NULL,
    text   TEXT NOT NULL,
    PRIMARY KEY (job_id, number)
);

-- Usage, receipts and audit entries outlive what they describe, so they hold names, not references.
CREATE TABLE usage (
    day         TEXT NOT NULL,
    job_id      TEXT NOT NULL,
    user_id     TEXT NOT NULL,
    ai_id       TEXT NOT NULL,
    project_id  TEXT NOT NULL,
    ai          TEXT NOT NULL,
    project     TEXT NOT NULL,
    email       TEXT NOT NULL,
    rounds      BIGINT NOT NULL,
    unreported  BIGINT NOT NULL,
    unpriced    BIGINT NOT NULL,
    input       BIGINT NOT NULL,
    cached      BIGINT NOT NULL,
    output      BIGINT NOT NULL,
    reasoning   BIGINT NOT NULL,
    usd         DOUBLE PRECISION NOT NULL,
    guessed_usd DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (day, project_id, job_id, user_id, ai_id)
);

CREATE TABLE receipts (
    job_id     TEXT NOT NULL,
    ai         TEXT NOT NULL,
    repository TEXT NOT NULL,
    path_key   TEXT NOT NULL,
    hash       TEXT NOT NULL,
    first_line BIGINT NOT NULL,
    last_line  BIGINT NOT NULL,
    id         TEXT NOT NULL,
    at         BIGINT NOT NULL,
    project    TEXT NOT NULL,
    path       TEXT NOT NULL
);
CREATE INDEX receipts_by_job ON receipts (job_id, at, id);
CREATE INDEX receipts_by_path ON receipts (path_key, at, id);

-- Every name that a project, repository or user has had, in lower case. Records keep the name of their day.
CREATE TABLE names (
    kind TEXT NOT NULL,
    id   TEXT NOT NULL,
    name TEXT NOT NULL,
    PRIMARY KEY (kind, id, name)
);

CREATE TABLE audit (
    at      BIGINT NOT NULL,
    id      TEXT NOT NULL,
    actor   TEXT NOT NULL,
    via     TEXT NOT NULL,
    action  TEXT NOT NULL,
    project TEXT NOT NULL,
    subject TEXT NOT NULL,
    detail  TEXT NOT NULL,
    PRIMARY KEY (at, id)
);
