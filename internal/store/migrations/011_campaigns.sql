CREATE TABLE campaigns (
    id         TEXT PRIMARY KEY,
    project_id TEXT NOT NULL REFERENCES projects ON DELETE CASCADE,
    created_at BIGINT NOT NULL,
    document   TEXT NOT NULL
);
CREATE INDEX campaigns_by_project ON campaigns (project_id, created_at, id);

-- The columns beside the document are those that choosing the next step goes by.
CREATE TABLE campaign_targets (
    campaign_id   TEXT NOT NULL REFERENCES campaigns ON DELETE CASCADE,
    repository_id TEXT NOT NULL,
    name          TEXT NOT NULL,
    state         TEXT NOT NULL,
    order_state   TEXT NOT NULL,
    usd           DOUBLE PRECISION NOT NULL,
    document      TEXT NOT NULL,
    PRIMARY KEY (campaign_id, repository_id)
);
CREATE INDEX campaign_targets_by_state ON campaign_targets (campaign_id, state, name, usd);
CREATE INDEX campaign_targets_with_orders ON campaign_targets (campaign_id, order_state, name) WHERE order_state <> '';

-- A job whose latest request came from a campaign gives way to people's own.
ALTER TABLE jobs ADD COLUMN bulk BOOLEAN NOT NULL DEFAULT FALSE;
