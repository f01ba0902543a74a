package store

import (
	"context"
	"time"

	"flightroom/internal/domain/org"
	"flightroom/internal/limits"
)

const userColumns = `users.id, users.email, users.name, users.role, users.given_role, users.group_role, users.disabled, users.service, users.created_at, users.version`

func userFields(u *org.User) []any {
	return []any{&u.ID, &u.Email, &u.Name, &u.Role, &u.GivenRole, &u.GroupRole, &u.Disabled, &u.Service, timeInto(&u.CreatedAt), &u.Version}
}

// Users lists everybody by email.
func (q Queries) Users(ctx context.Context) ([]org.User, error) {
	return all(ctx, q, userFields, `SELECT `+userColumns+` FROM users ORDER BY email`)
}

// User finds a user by id.
func (q Queries) User(ctx context.Context, id string) (org.User, error) {
	return one(ctx, q, notFound("user", id), userFields, `SELECT `+userColumns+` FROM users WHERE id = $1`, id)
}

// UserByEmail finds a user by an address in lower case.
func (q Queries) UserByEmail(ctx context.Context, email string) (org.User, error) {
	return one(ctx, q, notFound("user", email), userFields, `SELECT `+userColumns+` FROM users WHERE email = $1`, email)
}

// LockUsers makes changes to users, their roles and their credentials take
// turns, so that counting Owners is safe and no credential slips past its end.
func (tx *Tx) LockUsers(ctx context.Context) error { return tx.lock(ctx, "settings", "name", keyCheck) }

// WriteUsers is Write under LockUsers.
func (db *DB) WriteUsers(ctx context.Context, write func(ctx context.Context, tx *Tx) error) error {
	return db.Write(ctx, func(ctx context.Context, tx *Tx) error {
		if err := tx.LockUsers(ctx); err != nil {
			return err
		}
		return write(ctx, tx)
	})
}

// Owners counts the Owners who are not disabled.
func (q Queries) Owners(ctx context.Context) (int, error) {
	return value[int](ctx, q, `SELECT count(*) FROM users WHERE role = 'owner' AND NOT disabled`)
}

// SaveUser adds a user, or updates the version that it names.
func (tx *Tx) SaveUser(ctx context.Context, u *org.User) error {
	if err := tx.rememberName(ctx, userName, u.ID, u.Email); err != nil {
		return err
	}
	if err := tx.rememberName(ctx, personName, u.ID, u.Name); err != nil {
		return err
	}
	row := versionedRow{table: "users", key: "id", columns: "email, name, role, given_role, group_role, disabled, service, created_at", version: &u.Version}
	return taken(tx.save(ctx, row, u.ID, u.Email, u.Name, u.Role, u.GivenRole, u.GroupRole, u.Disabled, u.Service, u.CreatedAt), "user", u.Email)
}

// DeleteUser removes a user with their credentials and memberships. Their jobs stay, and their address counts among the removed.
func (tx *Tx) DeleteUser(ctx context.Context, id string) error {
	err := tx.exec(ctx, `INSERT INTO removed_people (email, issuer, subject) SELECT email, '', '' FROM users WHERE id = $1 ON CONFLICT DO NOTHING`, id)
	if err != nil {
		return err
	}
	return tx.exec(ctx, `DELETE FROM users WHERE id = $1`, id)
}

// AdminMayHold reports whether somebody who is not an Owner may have chosen the user's password or identity.
func (q Queries) AdminMayHold(ctx context.Context, userID string) (bool, error) {
	return value[bool](ctx, q, `SELECT admin_may_hold FROM users WHERE id = $1`, userID)
}

// SetAdminMayHold sets what AdminMayHold reports.
func (tx *Tx) SetAdminMayHold(ctx context.Context, userID string, may bool) error {
	return tx.exec(ctx, `UPDATE users SET admin_may_hold = $2 WHERE id = $1`, userID, may)
}

// CountRequest counts one request against a user's rate. If the last minute
// holds most already, it counts nothing and returns how long to wait.
func (tx *Tx) CountRequest(ctx context.Context, userID string, most int) (time.Duration, error) {
	if err := tx.lock(ctx, "users", "id", userID); err != nil {
		return 0, err
	}
	now := Now()
	if err := tx.exec(ctx, `DELETE FROM rate_hits WHERE user_id = $1 AND at <= $2`, userID, now.Add(-limits.RateWindow)); err != nil {
		return 0, err
	}
	blocking, err := value[int64](ctx, tx.Queries, `SELECT at FROM rate_hits WHERE user_id = $1 ORDER BY at DESC LIMIT 1 OFFSET $2`, userID, most-1)
	if err != nil {
		return 0, err
	}
	if blocking > 0 {
		return time.UnixMicro(blocking).Add(limits.RateWindow).Sub(now), nil
	}
	return 0, tx.exec(ctx, `INSERT INTO rate_hits (user_id, at) VALUES ($1, $2)`, userID, now)
}
