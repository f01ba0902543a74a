-- One row for each repository of each job. Like usage it outlives the job, so it holds names beside the ids.
CREATE TABLE outcomes (
    job_id        TEXT NOT NULL,
    repository_id TEXT NOT NULL,
    project_id    TEXT NOT NULL,
    user_id       TEXT NOT NULL,
    ai_id         TEXT NOT NULL,
    repository    TEXT NOT NULL,
    project       TEXT NOT NULL,
    email         TEXT NOT NULL,
    ai            TEXT NOT NULL,
    -- The repository's part of the job's cost.
    share         DOUBLE PRECISION NOT NULL,
    -- The proposal's state, and the day on which it was made. Both are empty while there is none.
    state         TEXT NOT NULL,
    day           TEXT NOT NULL,
    -- Microseconds from the request to the landing.
    waited        BIGINT NOT NULL,
    PRIMARY KEY (job_id, repository_id)
);
CREATE INDEX outcomes_by_project ON outcomes (project_id, day);
