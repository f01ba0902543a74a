package store

import (
	"context"
	"time"

	"flightroom/internal/limits"
	"flightroom/internal/org"
)

const userColumns = `users.id, users.email, users.name, users.role, users.disabled, users.created_at`

func userFields(u *org.User) []any {
	return []any{&u.ID, &u.Email, &u.Name, &u.Role, &u.Disabled, timeInto(&u.CreatedAt)}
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

// LockUsers makes changes to users take turns, so that counting Owners is safe.
func (tx *Tx) LockUsers(ctx context.Context) error { return tx.lock(ctx, "settings", "name", keyCheck) }

// Owners counts the Owners who are not disabled.
func (q Queries) Owners(ctx context.Context) (int, error) {
	return value[int](ctx, q, `SELECT count(*) FROM users WHERE role = 'owner' AND NOT disabled`)
}

// SaveUser creates or replaces a user.
func (tx *Tx) SaveUser(ctx context.Context, u org.User) error {
	if err := tx.rememberName(ctx, userName, u.ID, u.Email); err != nil {
		return err
	}
	return taken(tx.exec(ctx, `
		INSERT INTO users (id, email, name, role, disabled, created_at) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (id) DO UPDATE SET email = $2, name = $3, role = $4, disabled = $5`,
		u.ID, u.Email, u.Name, u.Role, u.Disabled, u.CreatedAt), "user", u.Email)
}

// DeleteUser removes a user with their tokens and memberships. Their jobs stay.
func (tx *Tx) DeleteUser(ctx context.Context, id string) error {
	return tx.exec(ctx, `DELETE FROM users WHERE id = $1`, id)
}

// SaveToken stores an API token under its hash.
func (tx *Tx) SaveToken(ctx context.Context, t org.Token, hash string) error {
	return tx.exec(ctx, `INSERT INTO tokens (id, user_id, name, scope, mcp_only, hash, created_at, expires_at) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`,
		t.ID, t.UserID, t.Name, t.Scope, t.MCPOnly, hash, t.CreatedAt, t.ExpiresAt)
}

// Tokens lists a user's tokens, oldest first.
func (q Queries) Tokens(ctx context.Context, userID string) ([]org.Token, error) {
	return all(ctx, q, func(t *org.Token) []any {
		return []any{&t.ID, &t.UserID, &t.Name, &t.Scope, &t.MCPOnly, timeInto(&t.CreatedAt), timeInto(&t.ExpiresAt)}
	}, `SELECT id, user_id, name, scope, mcp_only, created_at, expires_at FROM tokens WHERE user_id = $1 ORDER BY created_at`, userID)
}

// Holder is a user, and what their token is good for.
type Holder struct {
	org.User
	Scope   org.Scope
	MCPOnly bool
}

// TokenHolder finds who holds a live token.
func (q Queries) TokenHolder(ctx context.Context, hash string) (Holder, error) {
	return one(ctx, q, notFound("token", ""), func(h *Holder) []any { return append(userFields(&h.User), &h.Scope, &h.MCPOnly) }, `
		SELECT `+userColumns+`, tokens.scope, tokens.mcp_only FROM tokens JOIN users ON users.id = tokens.user_id
		WHERE hash = $1 AND NOT disabled AND (expires_at = 0 OR expires_at > $2)`, hash, Now())
}

// DeleteToken removes one of a user's tokens.
func (tx *Tx) DeleteToken(ctx context.Context, userID, id string) error {
	found, err := tx.changed(ctx, `DELETE FROM tokens WHERE user_id = $1 AND id = $2`, userID, id)
	if err == nil && !found {
		return notFound("token", id)
	}
	return err
}

// EndAccess removes every credential that a user holds.
func (tx *Tx) EndAccess(ctx context.Context, userID string) error {
	if err := tx.EndPasses(ctx, userID); err != nil {
		return err
	}
	return tx.exec(ctx, `DELETE FROM tokens WHERE user_id = $1`, userID)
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
