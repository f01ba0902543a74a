package auth

import (
	"context"
	"errors"
	"testing"
	"time"

	"flightroom/internal/domain/fault"
	"flightroom/internal/limits"
)

func TestHashingIsBoundedInMemoryAndInWaiting(t *testing.T) {
	h := newHasher()
	for range limits.HashesAtOnce {
		h.running <- struct{}{}
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	if _, err := h.matches(ctx, "one too many", ""); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a hash ran beside %d others: %v", limits.HashesAtOnce, err)
	}
	for range limits.HashesWaiting {
		if _, err := h.admit(); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := h.hash(t.Context(), "a password that would do"); !fault.Is(err, fault.RateLimited) {
		t.Errorf("a full queue answers %v", err)
	}
}
