package watch

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/hostrepo"
	"flightroom/internal/limits"
	"flightroom/internal/providers"
	"flightroom/internal/store"
)

// outcome is how far a look got.
type outcome int

const (
	// answered includes refusals that asking again would not change.
	answered outcome = iota
	// unanswered is a host that was out of reach or out of budget.
	unanswered
	// crowded is a host that was not asked, as other looks have their turn.
	crowded
)

// look is what came of asking one host about one proposal.
type look struct {
	change.Sighting
	repository string
	hasAPI     bool
	// announced means that the host tells of its news by webhook.
	announced bool
	outcome   outcome
	comeBack  time.Duration
}

// see asks about all of a job's pending proposals at once.
func (w *Watcher) see(ctx context.Context, job *change.Job, p plan) []look {
	var looks []look
	var targets []change.Target
	var repositories []*hostrepo.Remote
	for _, t := range job.Targets {
		if !t.Pending() {
			continue
		}
		repository, err := w.Remotes.Of(ctx, t)
		if err != nil {
			w.logFailure(job, t, err)
			continue
		}
		looks = append(looks, look{Sighting: change.Sighting{Commit: t.Proposal.Commit}, repository: t.Repository, hasAPI: repository.HasAPI()})
		targets = append(targets, t)
		repositories = append(repositories, repository)
	}
	byHost := map[string][]int{}
	for i, repository := range repositories {
		byHost[repository.Origin()] = append(byHost[repository.Origin()], i)
	}
	var asking sync.WaitGroup
	for _, indexes := range byHost {
		asking.Go(func() {
			ctx := ctx
			if len(byHost) > 1 {
				bounded, cancel := context.WithTimeout(ctx, limits.SharedLookTime)
				defer cancel()
				ctx = bounded
			}
			for _, i := range indexes {
				w.seeOne(ctx, job, targets[i], repositories[i], p, &looks[i])
			}
		})
	}
	asking.Wait()
	return looks
}

func (w *Watcher) seeOne(ctx context.Context, job *change.Job, t change.Target, repository *hostrepo.Remote, p plan, l *look) {
	if !p.watched {
		l.comeBack = w.lanes.ahead(repository)
	}
	if l.comeBack > 0 || !w.lanes.enter(repository) {
		l.outcome = crowded
		l.comeBack += scatter(min(p.maxAge, limits.PendingLook))
		return
	}
	defer w.lanes.leave(repository)
	l.announced = repository.Announces(ctx)
	failures := w.ask(providers.Background(ctx, p.maxAge), job, t, repository, p, &l.Sighting)
	if errors.Is(ctx.Err(), context.Canceled) {
		// The server is stopping, which says nothing about the host or its CI.
		l.CI = nil
		l.outcome = unanswered
		return
	}
	for _, err := range failures {
		if wait, deferred := providers.ComeBack(err); deferred {
			l.outcome = unanswered
			l.comeBack = max(l.comeBack, wait)
		} else if err != nil {
			w.logFailure(job, t, err)
		}
		if f, ok := fault.As(err); ok && f.Reason == providers.ReasonUnreachable || errors.Is(err, context.DeadlineExceeded) {
			l.outcome = unanswered
		}
	}
}

func (w *Watcher) logFailure(job *change.Job, t change.Target, err error) {
	if !hostrepo.IsRemoved(err) {
		w.Log.Warn("poll_failed", "job", job.ID, "repository", t.Repository, "error", err)
	}
}

// ask keeps each answer that it gets, whatever else fails.
func (w *Watcher) ask(ctx context.Context, job *change.Job, t change.Target, repository *hostrepo.Remote, p plan, s *change.Sighting) []error {
	proposal := t.Proposal
	// People need a moment to open a pull request, commit or merge by hand.
	mayHaveActed := p.full && (p.heard || time.Since(job.ActiveAt) >= limits.BranchPause)
	var failures []error
	if proposal.PullRequest != nil || mayHaveActed || p.catchUp {
		failures = append(failures, w.askPullRequest(ctx, job, t, repository, s))
	}
	// A pull request's head can lag behind a push, so the branch itself decides.
	headMoved := s.PullRequest != nil && s.PullRequest.Head != proposal.Commit && (p.full || s.PullRequest.Head != proposal.Tip)
	mayHaveMoved := p.full && proposal.HidesWork() || mayHaveActed && (proposal.PullRequest == nil || p.heard)
	if headMoved || s.Decides() || mayHaveMoved || p.catchUp {
		err := askBranch(ctx, job, t, repository, p, s)
		if err != nil && s.PullRequest != nil && s.PullRequest.State == change.PullRequestClosed {
			s.PullRequest = nil // it may have been closed because the branch was merged by hand
		}
		failures = append(failures, err)
	}
	if !p.full {
		return failures
	}
	return append(failures, askCI(ctx, proposal, repository, s), askReviews(ctx, repository, p, s), askGuarded(ctx, t, repository, p, s))
}

func askBranch(ctx context.Context, job *change.Job, t change.Target, repository *hostrepo.Remote, p plan, s *change.Sighting) error {
	refs, err := repository.SeeBranch(ctx, t, s)
	if err != nil || !p.catchUp {
		return err
	}
	return repository.SeeLanding(ctx, job.ID, t, refs, s)
}

func (w *Watcher) askPullRequest(ctx context.Context, job *change.Job, t change.Target, repository *hostrepo.Remote, s *change.Sighting) (err error) {
	s.PullRequest, err = repository.Current(ctx, t)
	if s.PullRequest == nil || s.PullRequest.State != change.PullRequestOpen {
		return err
	}
	return w.Proposals.Complete(ctx, job, t, s)
}

// askReviews lets the looks that nothing has prompted share an answer for a while, as people review far more slowly than CI reports.
func askReviews(ctx context.Context, repository *hostrepo.Remote, p plan, s *change.Sighting) error {
	if p.maxAge > 0 {
		ctx = providers.Background(ctx, max(p.maxAge, limits.ReviewsAge))
	}
	return repository.SeeReviews(ctx, s)
}

// askCI keeps a verdict that we have when only the budget is out. With none, it is not known that nothing has reported.
func askCI(ctx context.Context, p *change.Proposal, repository *hostrepo.Remote, s *change.Sighting) error {
	ci := repository.CI(ctx, p)
	if ci.Error == nil {
		s.CI = &ci
		return nil
	}
	if _, deferred := providers.ComeBack(ci.Error); !deferred || p.CI.State == change.CINone {
		s.CI = &ci
	}
	return ci.Error
}

func askGuarded(ctx context.Context, t change.Target, repository *hostrepo.Remote, p plan, s *change.Sighting) error {
	if p.maxAge > 0 {
		ctx = providers.Background(ctx, max(p.maxAge, limits.ProtectionAge))
	}
	guarded, err := repository.Guarded(ctx, t)
	// A host with no API knows of protection only when it refuses a push, which Apply remembers.
	if err == nil && (guarded || repository.HasAPI()) {
		s.Protected = &guarded
	}
	return err
}

// isNews reports whether a look saw anything but the pull request as we have it.
func (l look) isNews(j *change.Job) bool {
	rest := l.Sighting
	t, err := j.Target(l.repository)
	if err == nil && rest.PullRequest != nil && t.Proposal.PullRequest != nil && *rest.PullRequest == *t.Proposal.PullRequest {
		rest.PullRequest = nil
	}
	return rest != change.Sighting{Commit: l.Commit}
}

// record takes what was seen into the job, unless somebody has taken that up while the hosts were asked.
func (w *Watcher) record(ctx context.Context, seen *change.Job, p plan, looks []look) (*change.Job, error) {
	complete := p.full && !slices.ContainsFunc(looks, func(l look) bool { return l.outcome != answered })
	if !complete && !slices.ContainsFunc(looks, func(l look) bool { return l.isNews(seen) }) {
		return seen, nil
	}
	return w.DB.UpdateJob(context.WithoutCancel(ctx), seen.ID, func(ctx context.Context, tx *store.Tx, j *change.Job) error {
		if !j.State.Settled() || j.Leased(store.Now()) {
			return nil
		}
		if complete && j.Watch == seen.Watch {
			j.LookedAt = store.Now()
		}
		for _, l := range looks {
			if err := tx.Observe(ctx, j, l.repository, l.Sighting); err != nil {
				return err
			}
		}
		return nil
	})
}
