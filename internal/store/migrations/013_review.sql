-- +goose Up
-- What comparing two versions of a file came to. A missing row only makes a page slower.
CREATE TABLE job_comparisons (
    job_id   TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE,
    pair     TEXT NOT NULL,
    document TEXT NOT NULL,
    hunks    BYTEA,
    PRIMARY KEY (job_id, pair)
);

-- The last two versions of a job's change that each person has had on screen.
CREATE TABLE job_visits (
    job_id   TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE,
    user_id  TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
    document TEXT NOT NULL,
    PRIMARY KEY (job_id, user_id)
);

-- The files that each person has marked as viewed. A mark names the file's versions too.
CREATE TABLE job_viewed (
    job_id  TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE,
    user_id TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
    mark    TEXT NOT NULL,
    PRIMARY KEY (job_id, user_id, mark)
);
