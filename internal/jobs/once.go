package jobs

import (
	"context"
	"crypto/sha256"
	"fmt"

	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/limits"
	"flightroom/internal/store"
)

// Once runs start, which begins a job's turn or a campaign, unless the actor has sent
// the same request under this key within a day. It then returns the id of what that began.
func (s *Service) Once(ctx context.Context, actor org.Actor, name string, request []byte, start func(context.Context) error) (earlier string, err error) {
	if len(name) > limits.IdempotencyKeyBytes {
		return "", fault.New(fault.Invalid, "The Idempotency-Key is longer than %d bytes.", limits.IdempotencyKeyBytes)
	}
	key := store.IdempotencyKey{UserID: actor.ID, Name: name, Digest: fmt.Sprintf("%x", sha256.Sum256(request))}
	earlier, err = s.db.StartedWith(ctx, key)
	if err != nil || earlier != "" {
		return earlier, err
	}
	failure := start(store.WithKey(ctx, key))
	if failure == nil {
		return "", nil
	}
	// The request may have lost to its twin, at the key or at any other check.
	earlier, err = s.db.StartedWith(ctx, key)
	if earlier != "" || fault.Is(err, fault.Invalid) {
		return earlier, err
	}
	return "", failure
}
