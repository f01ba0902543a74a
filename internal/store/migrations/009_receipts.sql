-- +goose Up
-- Earlier receipts do not know these.
ALTER TABLE receipts ADD COLUMN endpoint TEXT NOT NULL DEFAULT '';
ALTER TABLE receipts ADD COLUMN model TEXT NOT NULL DEFAULT '';

-- Two paths that one file has had. Each move is stored in both directions.
CREATE TABLE moves (
    path_key   TEXT NOT NULL,
    other_key  TEXT NOT NULL,
    project    TEXT NOT NULL,
    repository TEXT NOT NULL,
    PRIMARY KEY (path_key, other_key, project, repository)
);
