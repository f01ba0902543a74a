package watch

import (
	"context"
	"slices"

	"flightroom/internal/access"
	"flightroom/internal/apply"
	"flightroom/internal/change"
	"flightroom/internal/fault"
	"flightroom/internal/org"
	"flightroom/internal/providers"
	"flightroom/internal/store"
)

// passing are the refusals that are worth another try at the next look.
var passing = []fault.Code{fault.HostUnreachable, fault.Paused, fault.RateLimited, fault.WrongState}

// act does what the job's project or automation asked to have done by itself.
func (w *Watcher) act(ctx context.Context, job *change.Job) error {
	if job.WantsPullRequest {
		open := func(actor org.Actor) (*change.Job, error) {
			return w.Proposals.OpenPullRequest(providers.Background(ctx, 0), actor, job.ID, apply.Decision{})
		}
		return w.inLanes(ctx, job, func(ctx context.Context, job *change.Job) error {
			return w.once(ctx, job, open, func(j *change.Job) { j.WantsPullRequest = false })
		})
	}
	if len(job.FailedChecks()) == 0 || job.FixTried == revisions(job) || job.HasDraft() {
		return nil
	}
	project, err := w.DB.Project(ctx, job.ProjectID)
	if err != nil || !project.AutoFixCI {
		return err
	}
	fix := func(actor org.Actor) (*change.Job, error) { return w.Jobs.FixCI(ctx, actor, job.ID) }
	return w.once(ctx, job, fix, func(j *change.Job) { j.FixTried = revisions(job) })
}

// once runs an operation in the name of whoever made the latest request, and marks it done unless it met a passing refusal.
func (w *Watcher) once(ctx context.Context, job *change.Job, operation func(org.Actor) (*change.Job, error), markDone func(*change.Job)) error {
	actor, err := access.Standing(ctx, w.DB.Queries, job.Turn().By, job.ProjectID, org.Propose)
	if err == nil {
		_, err = operation(actor)
	}
	refusal, refused := fault.As(err)
	if err != nil && !refused {
		return err
	}
	if refused && slices.Contains(passing, refusal.Code) {
		return nil
	}
	_, err = w.DB.UpdateJob(ctx, job.ID, func(ctx context.Context, tx *store.Tx, j *change.Job) error {
		markDone(j)
		if !refused || j.State != change.Proposed {
			return nil
		}
		j.Error = refusal
		return tx.AddEvents(ctx, j.ID, change.Event{Kind: change.EventRefused, Text: refusal.Message})
	})
	return err
}

// revisions names the commits that CI is judging, so that each gets one automatic fix.
func revisions(j *change.Job) (names string) {
	for _, t := range j.Targets {
		if t.Proposal != nil {
			names += t.Proposal.Commit[:12]
		}
	}
	return names
}
