ALTER TABLE connections ADD COLUMN ci_secrets TEXT NOT NULL DEFAULT 'auto';
-- Empty leaves it to the connection.
ALTER TABLE repositories ADD COLUMN ci_secrets TEXT NOT NULL DEFAULT '';
ALTER TABLE repositories ADD COLUMN folder TEXT NOT NULL DEFAULT '';
