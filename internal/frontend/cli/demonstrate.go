package cli

import (
	"context"
	"fmt"

	"flightroom/internal/apply"
	"flightroom/internal/domain/change"
	"flightroom/internal/jobs"
)

// Demonstrate shows a request, follows it as flightroom ask does, and may apply the proposal.
func (p Process) Demonstrate(ctx context.Context, project string, request jobs.Request, thenApply bool) error {
	api, err := p.connect()
	if err != nil {
		return err
	}
	p.output = &output{}
	s := &session{Process: p, api: api, noHints: true}
	s.Say(s.Out, Cyan, "\n> %s\n", request.Request)
	job, err := api.Ask(ctx, project, request)
	if err != nil {
		return err
	}
	job, err = s.follow(ctx, job)
	if err != nil || !thenApply {
		return err
	}
	if job.State != change.Proposed {
		return fmt.Errorf("there is nothing to apply, as the job is %s", job.State)
	}
	job, err = api.Decide(ctx, job.ID, change.DoApply, apply.Decision{Fingerprint: &job.Fingerprint})
	if err != nil {
		return err
	}
	s.Say(s.Out, Green, "\nApplied to %s as %.10s.", job.Proposals[0].Base, job.Proposals[0].AppliedCommit)
	return nil
}
