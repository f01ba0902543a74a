package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"flightroom/internal/agent"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/patch"
	"flightroom/internal/domain/policy"
	"flightroom/internal/gate"
	"flightroom/internal/limits"
	"flightroom/internal/providers"
)

// lacksMatch reports whether the turn is only for repositories that contain something, and this one does not.
func (r *run) lacksMatch(ctx context.Context) (bool, error) {
	pattern := r.job.Turn().Containing
	if pattern == "" {
		return false, nil
	}
	for _, err := range agent.Search(ctx, r.gate.Repositories()[0], pattern, "") {
		return false, asFailure(err)
	}
	return true, nil
}

// replace makes the turn's change with one call of the agent's own tool, and no model.
func (r *run) replace(ctx context.Context) error {
	if err := r.agent(&agent.Transcript{}).Replace(ctx, *r.job.Turn().Replace); err != nil {
		return asFailure(err)
	}
	return r.finish(ctx, agent.Outcome{})
}

// asFailure ends a job with a refusal that no model is there to work around.
func asFailure(err error) error {
	refusal, refused := errors.AsType[*gate.Refusal](err)
	switch {
	case !refused:
		return err
	case refusal.Cause == gate.ByGuard:
		return fault.New(fault.BlockedByPolicy, "Nothing was changed: %s.", refusal.Reason)
	}
	return fault.New(fault.Invalid, "Nothing was changed: %s.", refusal.Reason)
}

// loadExample reads the change that the turn is to be shown. One that has been removed since is done without.
func (r *run) loadExample(ctx context.Context) error {
	id := r.job.Turn().Example
	if id == "" || id == r.job.ID {
		return nil
	}
	example, err := r.DB.JobWithContents(ctx, id)
	if fault.Is(err, fault.NotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	r.example = example
	r.exampleSent, err = r.DB.Sent(ctx, id)
	return err
}

// exampleDiff is empty if the example's agent saw a file that is withheld now, as its change may quote that.
func (r *run) exampleDiff() (diff gate.Diff) {
	isWithheld := func(e change.Excerpt) bool {
		return gate.Judge(r.terms.Policy.In(e.Repository), policy.Read, e.Path).Action != policy.Allow
	}
	if r.example != nil && !slices.ContainsFunc(r.exampleSent, isWithheld) {
		t := r.example.Targets[0]
		diff.Add(r.terms.Policy, t.Repository, r.example.Shown(t), nil, limits.ExampleBytes)
	}
	return diff
}

// group names the change by its lines, so that a campaign can show those that are the same as one.
func (r *run) group() change.Group {
	if r.job.Campaign == "" || r.job.Fingerprint() == "" {
		return change.Group{}
	}
	return change.Group{Key: patch.GroupKey(r.job.Targets[0].Whole()), Fingerprint: r.job.Fingerprint()}
}

// workPolitely is work, except that a campaign's job leaves the host's reserve
// to people, and waits in its slot when told to. That slows the whole campaign down.
func (r *run) workPolitely(ctx, uninterrupted context.Context) error {
	if r.job.Turn().Origin != change.ByCampaign {
		return r.work(ctx, uninterrupted)
	}
	err := r.work(providers.Background(ctx, 0), providers.Background(uninterrupted, 0))
	wait, limited := providers.ComeBack(err)
	if !limited {
		return err
	}
	wait = cmp.Or(wait, time.Minute)
	r.tell(change.EventHost, fmt.Sprintf("The host is limiting requests. Going on in %s.", wait.Round(time.Second)))
	if err := r.Checkpoint(ctx, nil); err != nil {
		return err
	}
	select {
	case <-time.After(wait):
		return errHandBack
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
