package store

import (
	"context"

	"flightroom/internal/domain/org"
)

// SaveToken stores an API token under its hash.
func (tx *Tx) SaveToken(ctx context.Context, t org.Token, hash string) error {
	return tx.exec(ctx, `
		INSERT INTO tokens (id, user_id, parent_id, name, scope, mcp_only, hash, created_at, expires_at)
		VALUES ($1, $2, nullif($3, ''), $4, $5, $6, $7, $8, $9)`,
		t.ID, t.UserID, t.ParentID, t.Name, t.Scope, t.MCPOnly, hash, t.CreatedAt, t.ExpiresAt)
}

// Tokens lists a user's tokens, oldest first.
func (q Queries) Tokens(ctx context.Context, userID string) ([]org.Token, error) {
	return all(ctx, q, func(t *org.Token) []any {
		return []any{&t.ID, &t.UserID, &t.ParentID, &t.Name, &t.Scope, &t.MCPOnly, timeInto(&t.CreatedAt), timeInto(&t.ExpiresAt)}
	}, `SELECT id, user_id, coalesce(parent_id, ''), name, scope, mcp_only, created_at, expires_at FROM tokens WHERE user_id = $1 ORDER BY created_at`, userID)
}

// Holder is a user, and what their token is good for.
type Holder struct {
	org.User
	TokenID string
	Scope   org.Scope
	MCPOnly bool
}

// TokenHolder finds who holds a live token.
func (q Queries) TokenHolder(ctx context.Context, hash string) (Holder, error) {
	return one(ctx, q, notFound("token", ""), func(h *Holder) []any { return append(userFields(&h.User), &h.TokenID, &h.Scope, &h.MCPOnly) }, `
		SELECT `+userColumns+`, tokens.id, tokens.scope, tokens.mcp_only FROM tokens JOIN users ON users.id = tokens.user_id
		WHERE hash = $1 AND NOT disabled AND (expires_at = 0 OR expires_at > $2)`, hash, Now())
}

// DeleteToken removes one of a user's tokens, and all that descend from it.
func (tx *Tx) DeleteToken(ctx context.Context, userID, id string) error {
	found, err := tx.changed(ctx, `DELETE FROM tokens WHERE user_id = $1 AND id = $2`, userID, id)
	if err == nil && !found {
		return notFound("token", id)
	}
	return err
}

// SignOutEverywhere ends a user's sessions and API tokens, the links to their account and the links that they made.
func (tx *Tx) SignOutEverywhere(ctx context.Context, userID string) error {
	if err := tx.exec(ctx, `DELETE FROM passes WHERE user_id = $1 OR issued_by = $1`, userID); err != nil {
		return err
	}
	return tx.exec(ctx, `DELETE FROM tokens WHERE user_id = $1`, userID)
}
