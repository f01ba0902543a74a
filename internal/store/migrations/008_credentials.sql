-- Each role and credential records where it came from, so that it can end with its reason.

-- The column role stays the one that counts: the higher of these two.
ALTER TABLE users ADD COLUMN given_role TEXT NOT NULL DEFAULT '';
ALTER TABLE users ADD COLUMN group_role TEXT NOT NULL DEFAULT '';
ALTER TABLE members ADD COLUMN given_role TEXT NOT NULL DEFAULT '';
ALTER TABLE members ADD COLUMN group_role TEXT NOT NULL DEFAULT '';
CREATE INDEX members_by_user ON members (user_id);

-- Grants was a JSON object of the roles that groups had given, by project id, with "" for the organization.
UPDATE users SET group_role = role WHERE EXISTS (
    SELECT 1 FROM identities WHERE user_id = users.id AND grants LIKE '%"":"' || users.role || '"%');
UPDATE members SET group_role = role WHERE EXISTS (
    SELECT 1 FROM identities WHERE user_id = members.user_id AND grants LIKE '%"' || members.project_id || '":"' || members.role || '"%');
UPDATE users SET given_role = CASE WHEN group_role = '' THEN role ELSE 'member' END;
UPDATE members SET given_role = role WHERE group_role = '';
ALTER TABLE identities DROP COLUMN grants;

ALTER TABLE identities ADD COLUMN used_at BIGINT NOT NULL DEFAULT 0;
UPDATE identities SET used_at = latest.at FROM (
    SELECT names.id, max(audit.at) AS at FROM audit JOIN names ON names.kind = 'user' AND names.name = audit.actor
    WHERE audit.action = 'user.sign_in' AND audit.detail = 'single sign-on' GROUP BY names.id
) AS latest WHERE latest.id = identities.user_id;

-- Addresses and identities for which a group makes no new account.
CREATE TABLE removed_people (
    email   TEXT NOT NULL,
    issuer  TEXT NOT NULL,
    subject TEXT NOT NULL,
    PRIMARY KEY (email, issuer, subject)
);
INSERT INTO removed_people (email, issuer, subject)
SELECT DISTINCT subject, '', '' FROM audit WHERE action = 'user.delete' AND subject NOT IN (SELECT email FROM users);

-- True while somebody who is not an Owner may have chosen the user's password or identity.
ALTER TABLE users ADD COLUMN admin_may_hold BOOLEAN NOT NULL DEFAULT FALSE;
UPDATE users SET admin_may_hold = TRUE WHERE role <> 'owner' AND id IN (SELECT user_id FROM passwords) AND id IN (
    SELECT names.id FROM audit JOIN names ON names.kind = 'user' AND names.name = audit.subject
    WHERE audit.action IN ('user.invite', 'user.reset_link') AND audit.actor <> ''
        AND audit.actor NOT IN (SELECT email FROM users WHERE role = 'owner'));

-- The user who made a password link. It is empty for one from the command line.
ALTER TABLE passes ADD COLUMN issued_by TEXT NOT NULL DEFAULT '';
UPDATE passes SET issued_by = coalesce((
    SELECT CASE WHEN audit.actor = '' THEN '' ELSE (SELECT id FROM users WHERE email = audit.actor) END
    FROM audit WHERE audit.action IN ('user.invite', 'user.reset_link') AND audit.subject = (SELECT email FROM users WHERE id = passes.user_id)
    ORDER BY audit.at DESC LIMIT 1), 'unknown') WHERE kind = 'password';
-- Detail held the role that a link was made for.
DELETE FROM passes WHERE kind = 'password' AND (issued_by = 'unknown' OR detail <> (SELECT role FROM users WHERE id = passes.user_id));

ALTER TABLE tokens ADD COLUMN parent_id TEXT REFERENCES tokens ON DELETE CASCADE;
CREATE INDEX tokens_by_parent ON tokens (parent_id);
