package runner

import (
	"context"
	"slices"

	"flightroom/internal/agent"
	"flightroom/internal/domain/change"
	"flightroom/internal/limits"
	"flightroom/internal/llm"
	"flightroom/internal/store"
)

// Wait implements agent.Supervisor. The next attempt is a model call like any
// other, and a wait can last minutes, so everything is checked again before it.
func (r *run) Wait(ctx context.Context, wait llm.Wait) error {
	if wait.InAll > limits.ModelHiccup && wait.InAll-wait.For <= limits.ModelHiccup {
		if err := r.announce(ctx, waitingFor(wait.Class)); err != nil {
			return err
		}
	}
	if err := wait.Pass(ctx); err != nil {
		return err
	}
	ai, rules := r.meter.AI.Version, r.terms.Policy.ReadRules()
	if err := r.recheckAll(ctx); err != nil {
		return err
	}
	if r.meter.AI.Version != ai || !slices.Equal(r.terms.Policy.ReadRules(), rules) {
		return agent.ErrTermsChanged
	}
	return nil
}

func waitingFor(class llm.Class) string {
	if class == llm.RateLimited {
		return "The job is waiting for the AI, whose provider is limiting requests. It keeps trying, and can be stopped."
	}
	return "The job is waiting for the AI, which is busy or not answering. It keeps trying, and can be stopped."
}

// announce shows a delay on the job until the run next saves.
func (r *run) announce(ctx context.Context, delay string) error {
	r.tell(change.EventNote, delay)
	return r.save(ctx, func(_ context.Context, _ *store.Tx, j *change.Job) error {
		j.Delay = delay
		return nil
	})
}
