-- What a job's change says is searched apart from what was asked, which an assistant may always see.
ALTER TABLE jobs ADD COLUMN change_words TEXT NOT NULL DEFAULT '';

-- The entry's text without letter case, where it is not all ASCII: the databases lower only that alike.
ALTER TABLE audit ADD COLUMN folded TEXT NOT NULL DEFAULT '';

INSERT INTO names (kind, id, name) SELECT 'person', id, lower(name) FROM users;
