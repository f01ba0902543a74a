package runner

import (
	"context"

	"golang.org/x/sync/errgroup"

	"flightroom/internal/domain/policy"
)

// needPush fails a run whose work could not be pushed, before a model is paid for it.
func (r *run) needPush(ctx context.Context) error {
	if r.terms.Mode == policy.Plan || r.job.Turn().Replace != nil {
		return nil
	}
	var group errgroup.Group
	for _, o := range r.targets {
		if !o.Decided() {
			group.Go(func() error { return o.remote.NeedPush(ctx) })
		}
	}
	return group.Wait()
}
