package store

import (
	"context"
	"time"

	"flightroom/internal/domain/org"
	"flightroom/internal/limits"
)

// PassKind says what a pass is good for.
type PassKind string

// The kinds of pass.
const (
	SessionPass PassKind = "session"
	// BrowserPass marks a browser in which its user has signed in before.
	BrowserPass  PassKind = "browser"
	FirstRunPass PassKind = "first_run"
	PasswordPass PassKind = "password"
	SignInPass   PassKind = "sign_in"
	// LoginPass lets a command line collect a token.
	LoginPass PassKind = "login"
)

// Pass is what a secret in a cookie or a link stands for.
type Pass struct {
	Kind PassKind
	// UserID is empty on a first-run pass.
	UserID string
	// IssuedBy is the id of the user who made a password pass. It is empty for the command line.
	IssuedBy string
	// Detail is the way in that began a session, the path where a sign-in pass leads,
	// the token that a login pass is for, or the id of the one that made a password pass.
	Detail    string
	ExpiresAt time.Time
}

// SavePass stores a pass under its secret's hash, and forgets those that have expired.
func (tx *Tx) SavePass(ctx context.Context, hash string, p Pass) error {
	if err := tx.exec(ctx, `DELETE FROM passes WHERE expires_at <= $1`, Now()); err != nil {
		return err
	}
	return tx.exec(ctx, `INSERT INTO passes (hash, kind, user_id, issued_by, detail, expires_at) VALUES ($1, $2, nullif($3, ''), $4, $5, $6)`,
		hash, p.Kind, p.UserID, p.IssuedBy, p.Detail, p.ExpiresAt)
}

// Pass finds a live pass.
func (q Queries) Pass(ctx context.Context, kind PassKind, hash string) (Pass, error) {
	return one(ctx, q, notFound("pass", ""), func(p *Pass) []any { return []any{&p.Kind, &p.UserID, &p.IssuedBy, &p.Detail, timeInto(&p.ExpiresAt)} },
		`SELECT kind, coalesce(user_id, ''), issued_by, detail, expires_at FROM passes WHERE hash = $1 AND kind = $2 AND expires_at > $3`, hash, kind, Now())
}

// DeletePass ends a pass.
func (tx *Tx) DeletePass(ctx context.Context, hash string) error {
	return tx.exec(ctx, `DELETE FROM passes WHERE hash = $1`, hash)
}

// DeletePasses ends a user's passes of one kind.
func (tx *Tx) DeletePasses(ctx context.Context, userID string, kind PassKind) error {
	return tx.exec(ctx, `DELETE FROM passes WHERE user_id = $1 AND kind = $2`, userID, kind)
}

// DeleteLinksBy ends the password links that a user made for users who have a role.
func (tx *Tx) DeleteLinksBy(ctx context.Context, issuerID string, role org.Role) error {
	return tx.exec(ctx, `DELETE FROM passes WHERE issued_by = $1 AND user_id IN (SELECT id FROM users WHERE role = $2)`, issuerID, role)
}

// EndPasses ends all of a user's sessions and links.
func (tx *Tx) EndPasses(ctx context.Context, userID string) error {
	return tx.exec(ctx, `DELETE FROM passes WHERE user_id = $1`, userID)
}

// Password returns the hash of a user's password, or "" if they have none.
func (q Queries) Password(ctx context.Context, userID string) (string, error) {
	return value[string](ctx, q, `SELECT hash FROM passwords WHERE user_id = $1`, userID)
}

// SavePassword sets the hash of a user's password.
func (tx *Tx) SavePassword(ctx context.Context, userID, hash string) error {
	return tx.exec(ctx, `INSERT INTO passwords (user_id, hash) VALUES ($1, $2) ON CONFLICT (user_id) DO UPDATE SET hash = $2`, userID, hash)
}

// DeletePassword leaves a user with no password.
func (tx *Tx) DeletePassword(ctx context.Context, userID string) error {
	return tx.exec(ctx, `DELETE FROM passwords WHERE user_id = $1`, userID)
}

// CountGuess counts one try at a password into each bucket. If one of them holds
// its most already, it counts nothing and returns how long to wait.
func (tx *Tx) CountGuess(ctx context.Context, most map[string]int) (time.Duration, error) {
	if err := tx.LockUsers(ctx); err != nil {
		return 0, err
	}
	now := Now()
	if err := tx.exec(ctx, `DELETE FROM password_guesses WHERE at <= $1`, now.Add(-limits.GuessWindow)); err != nil {
		return 0, err
	}
	var rows [][]any
	for bucket, n := range most {
		blocking, err := value[int64](ctx, tx.Queries, `SELECT at FROM password_guesses WHERE bucket = $1 ORDER BY at DESC LIMIT 1 OFFSET $2`, bucket, n-1)
		if err != nil {
			return 0, err
		}
		if blocking > 0 {
			return time.UnixMicro(blocking).Add(limits.GuessWindow).Sub(now), nil
		}
		rows = append(rows, []any{bucket, now})
	}
	return 0, tx.insert(ctx, `password_guesses (bucket, at)`, rows)
}

// ForgiveGuess takes back the latest try in a bucket, which turned out to be right.
func (tx *Tx) ForgiveGuess(ctx context.Context, bucket string) error {
	return tx.exec(ctx, `DELETE FROM password_guesses WHERE bucket = $1 AND at = (SELECT max(at) FROM password_guesses WHERE bucket = $1)`, bucket)
}
