// Package watch follows proposals on their hosts by polling, so that no inbound
// webhook is needed: CI's verdict, the pull request, and the base's protection.
package watch

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"flightroom/internal/access"
	"flightroom/internal/apply"
	"flightroom/internal/change"
	"flightroom/internal/fault"
	"flightroom/internal/jobs"
	"flightroom/internal/org"
	"flightroom/internal/remote"
	"flightroom/internal/store"
)

// Watcher polls the hosts.
type Watcher struct {
	DB      *store.DB
	Remotes *remote.Remotes
	Jobs    *jobs.Service
	Apply   *apply.Service
	Log     *slog.Logger
}

const (
	atOnce   = 8
	pollTime = 2 * time.Minute

	soonest = time.Second
	latest  = 15 * time.Minute
	// whilePending is the longest wait while CI is at work.
	whilePending = time.Minute
)

// Poll looks at the jobs that are due. Every replica may call it, every second.
func (w *Watcher) Poll(ctx context.Context) error {
	for {
		due, err := w.DB.ClaimPolls(ctx, atOnce, pollTime)
		var group errgroup.Group
		for _, id := range due {
			group.Go(func() error { return w.look(ctx, id) })
		}
		if err := errors.Join(err, group.Wait()); err != nil || len(due) < atOnce {
			return err
		}
	}
}

// Soon has a job looked at now if its next look is far off, as when somebody opens it.
func (w *Watcher) Soon(ctx context.Context, j *change.Job) error {
	if j.State != change.Proposed || j.PollAt.IsZero() || time.Since(j.PolledAt) < 5*time.Second || time.Until(j.PollAt) < 5*time.Second {
		return nil
	}
	return w.DB.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
		_, err := tx.UpdateJob(ctx, j.ID, func(j *change.Job) error {
			j.PollAt, j.PolledAt = store.Now(), store.Now()
			return nil
		})
		return err
	})
}

func (w *Watcher) look(ctx context.Context, id string) error {
	ctx, cancel := context.WithTimeout(ctx, pollTime)
	defer cancel()
	job, err := w.DB.Job(ctx, id)
	if fault.Is(err, fault.NotFound) {
		return nil
	} else if err != nil {
		return err
	}
	var sightings []sighting
	if job.State == change.Proposed && !job.Held(store.Now()) {
		for _, t := range job.Targets {
			if t.Proposal.Pending() {
				sightings = append(sightings, w.see(ctx, job, t))
			}
		}
	}
	interrupted := slices.ContainsFunc(job.Targets, func(t change.Target) bool { return apply.Interrupted(t.Proposal) })
	if interrupted && job.State.Settled() && !job.Held(store.Now()) {
		if _, err := w.Apply.Recover(ctx, id); err != nil {
			w.Log.Warn("apply_not_recovered", "job", id, "error", err)
		}
	}
	err = w.DB.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
		job, err = tx.UpdateJob(ctx, id, func(j *change.Job) error { return record(ctx, tx, j, sightings) })
		return err
	})
	if err != nil || job.State != change.Proposed {
		return err
	}
	return w.act(ctx, job)
}

// nextPoll backs off with the time since anything happened.
func nextPoll(j *change.Job, sightings []sighting) time.Time {
	now := store.Now()
	landing := slices.ContainsFunc(j.Targets, func(t change.Target) bool { return t.Proposal.Pending() && t.Proposal.Landing != "" })
	wait := min(max(now.Sub(j.ActiveAt)/4, soonest), latest)
	switch {
	case j.State.Settled() && j.Held(now) || j.State == change.Proposed && len(sightings) == 0:
		return now.Add(soonest)
	case j.State != change.Proposed || !landing && !slices.ContainsFunc(sightings, func(s sighting) bool { return s.again }):
		return time.Time{}
	}
	for _, s := range sightings {
		if s.ci != nil && s.ci.State == change.CIPending {
			wait = min(wait, whilePending)
		}
	}
	for _, s := range sightings {
		wait = max(wait, s.retryAfter)
	}
	return now.Add(wait)
}

// act does what the job's project or automation asked to have done by itself.
func (w *Watcher) act(ctx context.Context, job *change.Job) error {
	project, err := w.DB.Project(ctx, job.ProjectID)
	if err != nil {
		return err
	}
	fix := project.AutoFixCI && len(job.FailedChecks()) > 0 && job.FixTried != revisions(job) && !job.HasDraft()
	if !fix && !job.WantsPullRequest {
		return nil
	}
	actor, err := access.Standing(ctx, w.DB.Queries, job.Turn().By, job.ProjectID, org.Propose)
	if err == nil && job.WantsPullRequest {
		_, err = w.Apply.OpenPullRequest(ctx, actor, job.ID, apply.Decision{})
	} else if err == nil {
		_, err = w.Jobs.FixCI(ctx, actor, job.ID)
	}
	refusal, refused := fault.As(err)
	if err != nil && !refused {
		return err
	}
	if refused && slices.Contains([]fault.Code{fault.HostUnreachable, fault.Paused, fault.RateLimited, fault.WrongState}, refusal.Code) {
		return nil // worth another try at the next look
	}
	return w.DB.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
		_, err := tx.UpdateJob(ctx, job.ID, func(j *change.Job) error {
			if j.WantsPullRequest = false; !job.WantsPullRequest {
				j.FixTried = revisions(job)
			}
			if !refused || j.State != change.Proposed {
				return nil
			}
			j.Error = refusal
			return tx.AddEvents(ctx, j.ID, change.Event{Kind: change.EventRefused, Text: refusal.Message})
		})
		return err
	})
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
