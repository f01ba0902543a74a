package watch_test

import (
	"context"
	"testing"
	"time"

	"flightroom/internal/limits"
	"flightroom/internal/store"
	"flightroom/internal/testkit/hosttest"
)

func TestPollsSlowDownOnlyWhileAWebhookDelivers(t *testing.T) {
	t.Parallel()
	inWorld(t, func(w *world) {
		firstWait := func() time.Duration {
			id := w.propose(0)
			wait, err := w.Look(w.Context(), store.Look{Job: id, Watch: w.job(id).Watch}, 1)
			w.must(err)
			return wait
		}
		w.must(w.DB.Write(w.Context(), func(ctx context.Context, tx *store.Tx) error {
			connection, err := tx.Connection(ctx, "0")
			w.must(err)
			connection.HookSecret = "secret"
			w.must(tx.SaveConnection(ctx, &connection))
			return tx.NoteHookDelivery(ctx, "0", "push", "")
		}))
		if wait := firstWait(); wait != limits.HookedLook {
			w.Errorf("beside a webhook, the next poll comes in %s", wait)
		}
		time.Sleep(limits.HookTrust)
		if wait := firstWait(); wait != limits.SoonestLook {
			w.Errorf("once it has gone silent, the next poll comes in %s", wait)
		}
	}, newSite(hosttest.GitHub(t)))
}
