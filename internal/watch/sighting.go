package watch

import (
	"context"
	"fmt"
	"slices"
	"time"

	"flightroom/internal/apply"
	"flightroom/internal/change"
	"flightroom/internal/fault"
	"flightroom/internal/jobs"
	"flightroom/internal/org"
	"flightroom/internal/remote"
	"flightroom/internal/secrets"
	"flightroom/internal/store"
)

// sighting is what a host said about one proposal. What it did not say is nil.
type sighting struct {
	repository, commit string

	ci          *change.CI
	pullRequest *change.PullRequest
	protected   *bool
	moved       *bool
	described   string
	// again is false for a host that will never have more to tell.
	again      bool
	retryAfter time.Duration
}

func (w *Watcher) see(ctx context.Context, job *change.Job, t change.Target) sighting {
	s := sighting{repository: t.Repository, commit: t.Proposal.Commit}
	repository, err := w.Remotes.Of(ctx, t)
	if err == nil {
		s.again = repository.HasAPI()
		err = w.ask(ctx, job, t, repository, &s)
	}
	if err != nil {
		w.Log.Warn("poll_failed", "job", job.ID, "repository", t.Repository, "error", err)
	}
	if refusal, ok := fault.As(err); ok {
		s.retryAfter = refusal.RetryAfter
	}
	return s
}

// ask keeps each answer that it gets, and returns the last fault.
func (w *Watcher) ask(ctx context.Context, job *change.Job, t change.Target, repository *remote.Remote, s *sighting) (failed error) {
	p := t.Proposal
	ok := func(err error) bool {
		if err != nil {
			failed = err
		}
		return err == nil
	}
	if p.PullRequest != nil {
		if pr, err := repository.PullRequest(ctx, p); ok(err) {
			s.pullRequest = &pr
		}
	}
	if s.pullRequest != nil && s.pullRequest.State == change.PullRequestOpen {
		if described, err := w.Apply.Describe(ctx, job, t); ok(err) {
			s.described = described
		}
	}
	// A pull request's head can lag behind a push, so the branch itself decides.
	if p.Moved || s.pullRequest != nil && s.pullRequest.State == change.PullRequestOpen && s.pullRequest.Head != p.Commit {
		if refs, err := repository.Refs(ctx); ok(err) {
			tip := refs.Branches[p.Branch]
			s.moved = new(tip != "" && tip != p.Commit && (!t.Unsure() || tip != t.Draft.Commit.ID))
		}
	}
	if ci, err := repository.Host.Checks(ctx, repository.URL, apply.Revision(p)); ok(err) {
		for i := range ci.Checks {
			ci.Checks[i].Log = secrets.Mask(ci.Checks[i].Log)
		}
		s.ci = &ci
	}
	// A host with no API knows of protection only when it refuses a push, which Apply remembers.
	if guarded, err := repository.Guarded(ctx, t); ok(err) && (guarded || repository.HasAPI()) {
		s.protected = &guarded
	}
	return failed
}

// record takes sightings into a job, unless it has moved on while the hosts were asked.
func record(ctx context.Context, tx *store.Tx, j *change.Job, sightings []sighting) error {
	current := j.State == change.Proposed && !j.Held(store.Now())
	for _, s := range sightings {
		t, err := j.Target(s.repository)
		if err != nil {
			return err
		}
		if !current || !t.Proposal.Pending() || t.Proposal.Commit != s.commit {
			continue
		}
		if err := s.into(ctx, tx, j, t); err != nil {
			return err
		}
	}
	if current {
		red := func(t change.Target) bool { return t.Proposal.Pending() && t.Proposal.CI.State != change.CIPassed }
		if j.Decided(); !slices.ContainsFunc(j.Targets, red) {
			if j.Fixes = 0; j.Error != nil && j.Error.Reason == jobs.ReasonOutOfFixes {
				j.Error = nil
			}
		}
	}
	j.PollAt, j.PolledAt = nextPoll(j, sightings), store.Now()
	return nil
}

func (s sighting) into(ctx context.Context, tx *store.Tx, j *change.Job, t *change.Target) error {
	p := t.Proposal
	var events []change.Event
	if s.ci != nil {
		if s.ci.State != p.CI.State && s.ci.State != change.CINone {
			verdict := map[change.CIState]string{change.CIPending: "is running", change.CIPassed: "passed", change.CIFailed: "failed"}[s.ci.State]
			events = append(events, change.Event{Kind: change.EventHost, Text: fmt.Sprintf("CI %s for %s.", verdict, t.Repository)})
		}
		p.CI = *s.ci
	}
	if s.protected != nil {
		p.Protected = *s.protected
	}
	if s.moved != nil {
		if *s.moved && !p.Moved {
			text := fmt.Sprintf("Somebody else has committed to %s. The diff and the CI verdict here are for Flightroom's last commit.", p.Branch)
			events = append(events, change.Event{Kind: change.EventHost, Text: text})
		}
		p.Moved = *s.moved
	}
	if s.described != "" {
		p.Described = s.described
	}
	if s.pullRequest != nil {
		p.PullRequest = s.pullRequest
	}
	if s.pullRequest != nil && s.pullRequest.State != change.PullRequestOpen {
		if p.State, t.Draft = change.Discarded, nil; s.pullRequest.State == change.PullRequestMerged {
			p.State = change.Merged
			if base := s.pullRequest.Base; base != "" && base != t.Base {
				t.Base, t.DefaultBase = base, false
			}
			if s.pullRequest.Head == p.Parent && p.Parent != p.BaseCommit {
				p.Files, p.Revision, p.Commit = p.Files.Then(p.Revision.Inverse()), nil, p.Parent
				events = append(events, change.Event{Kind: change.EventHost, Text: "The last follow-up came too late for the merge, and is not in it."})
			}
		}
		text := fmt.Sprintf("The pull request for %s was %s.", t.Repository, s.pullRequest.State)
		events = append(events, change.Event{Kind: change.EventHost, Text: text})
		if err := tx.Audit(ctx, org.Operator().Did("job."+string(p.State), j.Project, j.ID, text)); err != nil {
			return err
		}
	}
	return tx.AddEvents(ctx, j.ID, events...)
}
