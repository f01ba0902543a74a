package store

import (
	"context"
	"time"

	"flightroom/internal/domain/org"
	"flightroom/internal/limits"
)

// SaveToken stores an API token under its hash, and forgets those of its user's that expired long ago.
func (tx *Tx) SaveToken(ctx context.Context, t org.Token, hash string) error {
	err := tx.exec(ctx, `DELETE FROM tokens WHERE user_id = $1 AND expires_at > 0 AND expires_at < $2`, t.UserID, Now().Add(-limits.ExpiredTokenLife))
	if err != nil {
		return err
	}
	return tx.exec(ctx, `
		INSERT INTO tokens (id, user_id, parent_id, name, scope, mcp_only, projects, hash, created_at, expires_at)
		VALUES ($1, $2, nullif($3, ''), $4, $5, $6, $7, $8, $9, $10)`,
		t.ID, t.UserID, t.ParentID, t.Name, t.Scope, t.MCPOnly, asJSON{t.ProjectIDs}, hash, t.CreatedAt, t.ExpiresAt)
}

const (
	tokenColumns = `tokens.id, user_id, users.email, coalesce(parent_id, ''), tokens.name, scope, mcp_only, projects, tokens.created_at, expires_at, last_used_at` //nolint:gosec // SQL, not a credential.
	fromTokens   = ` FROM tokens JOIN users ON users.id = user_id `                                                                                                //nolint:gosec // SQL, not a credential.
)

func tokenFields(t *org.Token) []any {
	lastUsed := scanAs(func(micros int64) error {
		if micros > 0 {
			t.LastUsedAt = new(time.UnixMicro(micros).UTC())
		}
		return nil
	})
	return []any{&t.ID, &t.UserID, &t.User, &t.ParentID, &t.Name, &t.Scope, &t.MCPOnly, jsonInto(&t.ProjectIDs), timeInto(&t.CreatedAt), timeInto(&t.ExpiresAt), lastUsed}
}

// Tokens lists a user's tokens, oldest first.
func (q Queries) Tokens(ctx context.Context, userID string) ([]org.Token, error) {
	return all(ctx, q, tokenFields, `SELECT `+tokenColumns+fromTokens+`WHERE user_id = $1 ORDER BY tokens.created_at`, userID)
}

// EveryToken lists all users' tokens, by email and then oldest first.
func (q Queries) EveryToken(ctx context.Context) ([]org.Token, error) {
	return all(ctx, q, tokenFields, `SELECT `+tokenColumns+fromTokens+`ORDER BY users.email, tokens.created_at`)
}

// Token finds a token by id.
func (q Queries) Token(ctx context.Context, id string) (org.Token, error) {
	return one(ctx, q, NoToken(id), tokenFields, `SELECT `+tokenColumns+fromTokens+`WHERE tokens.id = $1`, id)
}

// NoToken is the answer for a token that is missing, and for one that must seem so.
func NoToken(id string) error { return notFound("token", id) }

// Holder is a user with one of their tokens.
type Holder struct {
	User  org.User
	Token org.Token
}

// TokenHolder finds who holds a live token.
func (q Queries) TokenHolder(ctx context.Context, hash string) (Holder, error) {
	fields := func(h *Holder) []any { return append(userFields(&h.User), tokenFields(&h.Token)...) }
	return one(ctx, q, NoToken(""), fields, `SELECT `+userColumns+`, `+tokenColumns+fromTokens+`
		WHERE hash = $1 AND NOT disabled AND (expires_at = 0 OR expires_at > $2)`, hash, Now())
}

// NoteTokenUse records that a token is being used now.
func (tx *Tx) NoteTokenUse(ctx context.Context, id string) error {
	return tx.exec(ctx, `UPDATE tokens SET last_used_at = $2 WHERE id = $1`, id, Now())
}

// DeleteToken removes a token, and all that descend from it.
func (tx *Tx) DeleteToken(ctx context.Context, id string) error {
	return tx.exec(ctx, `DELETE FROM tokens WHERE id = $1`, id)
}

// SignOutEverywhere ends a user's sessions and API tokens, the links to their account and the links that they made.
func (tx *Tx) SignOutEverywhere(ctx context.Context, userID string) error {
	if err := tx.exec(ctx, `DELETE FROM passes WHERE user_id = $1 OR issued_by = $1`, userID); err != nil {
		return err
	}
	return tx.exec(ctx, `DELETE FROM tokens WHERE user_id = $1`, userID)
}

const tokenPolicySetting = "token_policy"

// TokenPolicy returns what the organization requires of new tokens.
func (q Queries) TokenPolicy(ctx context.Context) (org.TokenPolicy, error) {
	return one(ctx, q, nil, func(p *org.TokenPolicy) []any { return []any{jsonInto(p), &p.Version} }, selectSetting, tokenPolicySetting)
}

// SaveTokenPolicy replaces the version that it names.
func (tx *Tx) SaveTokenPolicy(ctx context.Context, p *org.TokenPolicy) error {
	return tx.saveSetting(ctx, tokenPolicySetting, p, &p.Version)
}
