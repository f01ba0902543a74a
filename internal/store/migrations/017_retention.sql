-- countEarlierJobs has filled the table outcomes.

-- Closed jobs that may still hold whole files. Closed_at is 0 until a job has been looked at once.
CREATE TABLE jobs_to_reduce (
    job_id    TEXT PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
    closed_at BIGINT NOT NULL
);
CREATE INDEX jobs_to_reduce_by_time ON jobs_to_reduce (closed_at);
INSERT INTO jobs_to_reduce (job_id, closed_at) SELECT id, 0 FROM jobs WHERE state = 'closed';

CREATE INDEX receipts_to_expire ON receipts (at);
CREATE INDEX conversations_to_expire ON conversations (active_at);

-- Which files a job's model saw, for the receipts that have expired. The read rules go by it for as long as the job exists.
CREATE TABLE job_reads (
    job_id     TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE,
    repository TEXT NOT NULL,
    path       TEXT NOT NULL,
    hash       TEXT NOT NULL
);
CREATE INDEX job_reads_by_job ON job_reads (job_id);
