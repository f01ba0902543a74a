package watch

import (
	"context"
	"errors"
	"time"

	"flightroom/internal/change"
	"flightroom/internal/fault"
	"flightroom/internal/remote"
	"flightroom/internal/store"
)

// branchPause is how long a job is left alone before git is asked about its
// branch. People seldom commit or merge sooner, and a press always asks.
const branchPause = 10 * time.Second

// look is what came of asking one host about one proposal.
type look struct {
	change.Sighting
	repository string
	hasAPI     bool
	retryAfter time.Duration
}

func (w *Watcher) see(ctx context.Context, job *change.Job) (looks []look) {
	for _, t := range job.Targets {
		if !t.Pending() {
			continue
		}
		l := look{Sighting: change.Sighting{Commit: t.Proposal.Commit}, repository: t.Repository}
		repository, err := w.Remotes.Of(ctx, t)
		if err == nil {
			l.hasAPI = repository.HasAPI()
			err = w.ask(ctx, job, t, repository, &l.Sighting)
		}
		if err != nil && !remote.IsRemoved(err) {
			w.Log.Warn("poll_failed", "job", job.ID, "repository", t.Repository, "error", err)
		}
		if refusal, ok := fault.As(err); ok {
			l.retryAfter = refusal.RetryAfter
		}
		looks = append(looks, l)
	}
	return looks
}

// ask keeps each answer that it gets, whatever else fails.
func (w *Watcher) ask(ctx context.Context, job *change.Job, t change.Target, repository *remote.Remote, s *change.Sighting) error {
	p := t.Proposal
	failures := []error{w.askPullRequest(ctx, job, t, repository, s)}
	// A pull request's head can lag behind a push, so the branch itself decides.
	headMoved := s.PullRequest != nil && s.PullRequest.Head != p.Commit
	if headMoved || p.HidesWork() || s.Decides() || p.PullRequest == nil && time.Since(job.ActiveAt) >= branchPause {
		_, err := repository.SeeBranch(ctx, t, s)
		if err != nil && s.PullRequest != nil && s.PullRequest.State == change.PullRequestClosed {
			s.PullRequest = nil // it may have been closed because the branch was merged by hand
		}
		failures = append(failures, err)
	}
	s.CI = new(repository.CI(ctx, p))
	// A host with no API knows of protection only when it refuses a push, which Apply remembers.
	guarded, err := repository.Guarded(ctx, t)
	if err == nil && (guarded || repository.HasAPI()) {
		s.Protected = &guarded
	}
	return errors.Join(append(failures, err)...)
}

func (w *Watcher) askPullRequest(ctx context.Context, job *change.Job, t change.Target, repository *remote.Remote, s *change.Sighting) error {
	p := t.Proposal
	if p.PullRequest == nil {
		return nil
	}
	pr, err := repository.PullRequest(ctx, p.Branch, *p.PullRequest)
	if err != nil {
		return err
	}
	s.PullRequest = &pr
	if pr.State != change.PullRequestOpen {
		return nil
	}
	s.BodyVersion, err = w.Proposals.Describe(ctx, job, t)
	return err
}

// record takes what was seen into the job, unless somebody has taken that up while the hosts were asked.
func (w *Watcher) record(ctx context.Context, id string, looks []look) (*change.Job, error) {
	return w.DB.UpdateJob(context.WithoutCancel(ctx), id, func(ctx context.Context, tx *store.Tx, j *change.Job) error {
		if !j.State.Settled() || j.Leased(store.Now()) {
			return nil
		}
		j.LookedAt = store.Now()
		for _, l := range looks {
			if err := tx.Observe(ctx, j, l.repository, l.Sighting); err != nil {
				return err
			}
		}
		return nil
	})
}
