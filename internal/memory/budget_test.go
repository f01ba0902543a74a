package memory

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"flightroom/internal/limits"
)

const unit = limits.UnclaimedBytes

func TestWorkThatGrowsNeverDeadlocksAndOnlyOnePieceOverdraws(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const size, most = 10 * unit, 3 * 6 * unit
		b := NewBudget(size)
		var all sync.WaitGroup
		for seed := range uint64(200) {
			all.Go(func() {
				random := rand.New(rand.NewPCG(seed, 0))
				ctx, end := b.Open(t.Context())
				defer end()
				for range 8 {
					use := Use(fmt.Sprint(random.IntN(3)))
					if err := Of(ctx).Need(use, (1+random.Int64N(6))*unit); err != nil {
						t.Error(err)
					}
					b.mu.Lock()
					if b.used > size+most {
						t.Errorf("%d units are in use", b.used/unit)
					}
					b.mu.Unlock()
					time.Sleep(time.Duration(random.IntN(100)))
					Of(ctx).Release(Use(fmt.Sprint(random.IntN(6))))
				}
			})
		}
		all.Wait()
		if b.used != 0 || len(b.claims) != 0 {
			t.Errorf("%d bytes and %d claims are left", b.used, len(b.claims))
		}
	})
}

func TestSmallWorkNeverWaitsAndAWaitEndsWithItsWork(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := NewBudget(unit)
		first, end := b.Open(t.Context())
		defer end()
		patience, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		second, end := b.Open(patience)
		defer end()
		if !Of(first).Try(Passing, 9*unit) || !Of(second).Try(Passing, unit-1) || Of(second).Try(Passing, unit) {
			t.Error("only the oldest claim and small work should pass")
		}
		if err := Of(second).Need(Passing, unit); !errors.Is(err, context.DeadlineExceeded) {
			t.Error(err)
		}
	})
}
