package watch

import (
	"context"
	"slices"
	"time"

	"flightroom/internal/access"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/providers"
	"flightroom/internal/store"
)

// passing are the refusals that are worth another try at the next look.
var passing = []fault.Code{fault.HostUnreachable, fault.Paused, fault.RateLimited, fault.WrongState}

// autoOpen opens the pull request that an automation or a campaign asked for. If the host wants that to wait, it says how long.
func (w *Watcher) autoOpen(ctx context.Context, job *change.Job) (wait time.Duration, err error) {
	open := func(actor org.Actor) (*change.Job, error) {
		opened, err := w.Proposals.OpenAsAsked(providers.Background(ctx, 0), actor, job.ID)
		wait, _ = providers.ComeBack(err)
		return opened, err
	}
	err = w.inLanes(ctx, job, func(ctx context.Context, job *change.Job) error {
		return w.once(ctx, job, open, func(j *change.Job) { j.WantsPullRequest = false })
	})
	return wait, err
}

// autoFix starts Fix CI on failed checks, in a project that has asked for that.
func (w *Watcher) autoFix(ctx context.Context, job *change.Job) error {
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
		actor.InBulk = job.Campaign != ""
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
