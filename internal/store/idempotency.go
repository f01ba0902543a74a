package store

import (
	"context"

	"flightroom/internal/domain/fault"
	"flightroom/internal/limits"
)

// IdempotencyKey is the name that a user gave to one request, which Digest identifies.
type IdempotencyKey struct{ UserID, Name, Digest string }

type keyInContext struct{}

// WithKey marks a request's context. The transaction that starts a job's turn or a campaign
// under it also takes the key, so that there is never one without the other.
func WithKey(ctx context.Context, key IdempotencyKey) context.Context {
	return context.WithValue(ctx, keyInContext{}, key)
}

// takeKey fails if another request has taken the context's key first.
func (tx *Tx) takeKey(ctx context.Context, started string) error {
	key, keyed := ctx.Value(keyInContext{}).(IdempotencyKey)
	if !keyed {
		return nil
	}
	now := Now()
	if err := tx.exec(ctx, `DELETE FROM idempotency_keys WHERE user_id = $1 AND at <= $2`, key.UserID, now.Add(-limits.IdempotencyKeyLife)); err != nil {
		return err
	}
	free, err := tx.changed(ctx, `INSERT INTO idempotency_keys (user_id, name, digest, started, at) VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING`,
		key.UserID, key.Name, key.Digest, started, now)
	if err == nil && !free {
		return fault.New(fault.Conflict, "Another request has just used this Idempotency-Key. Send yours again.")
	}
	return err
}

// StartedWith returns the id of what a key has started, or "". It refuses a key that came with another request.
func (q Queries) StartedWith(ctx context.Context, key IdempotencyKey) (string, error) {
	type use struct{ digest, started string }
	earlier, err := one(ctx, q, nil, func(u *use) []any { return []any{&u.digest, &u.started} },
		`SELECT digest, started FROM idempotency_keys WHERE user_id = $1 AND name = $2 AND at > $3`, key.UserID, key.Name, Now().Add(-limits.IdempotencyKeyLife))
	if earlier.started != "" && earlier.digest != key.Digest {
		return "", fault.New(fault.Invalid, "This Idempotency-Key came with a different request before, which started %s. Use a new key for a new request.", earlier.started).Because("key_reused")
	}
	return earlier.started, err
}
