package apply

import (
	"context"
	"fmt"
	"slices"

	"flightroom/internal/access"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/hostrepo"
	"flightroom/internal/store"
)

// Discard closes the pull request, deletes the branch and drops the draft. A
// branch that holds somebody else's commit stays on the host.
func (s *Service) Discard(ctx context.Context, actor org.Actor, id string, d Decision) (*change.Job, error) {
	job, situation, err := access.JobFor(ctx, s.DB.Queries, actor, id, change.DoDiscard)
	if err != nil {
		return nil, err
	}
	return s.decide(ctx, situation, job.ID, d, func(ctx context.Context, p *press) error {
		open := slices.DeleteFunc(slices.Clone(p.targets), func(t *change.Target) bool { return !t.Pending() && !t.HasDraft() })
		if len(open) == 0 && p.discardedAlready() {
			return nil
		}
		if err := p.Enforce(p.job, change.DoDiscard, p.targets); err != nil {
			return err
		}
		if len(open) == 0 {
			return p.save(ctx, p.targets[0], p.discarding("Discarded the job."))
		}
		for _, t := range open {
			if err := p.withdraw(ctx, t); err != nil {
				return err
			}
		}
		if !slices.ContainsFunc(open, func(t *change.Target) bool { return !t.Proposal.Landed() }) {
			return fault.New(fault.WrongState, "The change has been merged, so it cannot be discarded. Revert it instead.")
		}
		return nil
	})
}

// discardedAlready reports whether an earlier press has left nothing for this one to do.
func (p *press) discardedAlready() bool {
	landed := slices.ContainsFunc(p.targets, func(t *change.Target) bool { return t.Proposal.Landed() })
	discarded := slices.ContainsFunc(p.targets, func(t *change.Target) bool { return t.Proposal != nil && t.Proposal.State == change.Discarded })
	over := p.job.State == change.Closed || len(p.targets) < len(p.job.Targets)
	return over && (discarded || !landed)
}

func (p *press) discarding(text string) step {
	return func(j *change.Job, t *change.Target) []entry {
		if !t.Decided() {
			t.Decision = change.Decision{By: access.Person(p.Actor), At: store.Now()}
		}
		j.Discard(t)
		return p.did("job.discard", text)
	}
}

// withdraw discards one repository's change, unless the host shows that it has been merged.
func (p *press) withdraw(ctx context.Context, t *change.Target) error {
	discard := p.discarding(fmt.Sprintf("Discarded the change to %s.", t.Name()))
	if !t.Pending() || p.Reach[t.RepositoryID] == access.Removed {
		return p.save(ctx, t, discard)
	}
	repository, err := p.Remotes.Of(ctx, *t)
	if err != nil {
		return err
	}
	s := change.Sighting{Commit: t.Proposal.Commit}
	if _, err := repository.See(ctx, p.job.ID, *t, &s); err != nil && !hostrepo.IsLeftBehind(err) {
		return err
	}
	if s.Decides() {
		return p.observe(ctx, t, s)
	}
	// Closed before the record says so, as an open pull request could still be merged.
	if s.PullRequest != nil {
		if err := repository.Host.ClosePullRequest(ctx, repository.URL, s.PullRequest.Number); err != nil {
			return err
		}
	}
	return p.save(ctx, t, discard)
}
