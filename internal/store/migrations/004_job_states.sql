-- convertFormat1 has rewritten each job's document, and turned its next poll and each notice into a task.
DROP INDEX jobs_to_poll;
ALTER TABLE jobs DROP COLUMN poll_at;
DROP TABLE notices;
