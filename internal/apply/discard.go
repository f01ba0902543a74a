package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"flightroom/internal/change"
	"flightroom/internal/fault"
	"flightroom/internal/org"
	"flightroom/internal/remote"
	"flightroom/internal/workcopy"
)

// Discard closes the pull request, deletes the branch and drops the draft. A
// branch that holds somebody else's commit stays on the host.
func (s *Service) Discard(ctx context.Context, actor org.Actor, id string, d Decision) (*change.Job, error) {
	return s.hold(ctx, actor, id, org.Decide, d, func(ctx context.Context, h *held) error {
		if err := h.recoverLandings(ctx); err != nil && !remote.IsRemoved(err) {
			return err
		}
		if h.job.State == change.Waiting && d.Repository != "" && len(h.job.Targets) > 1 {
			return fault.New(fault.WrongState, "The job is waiting on a question. Answer it or stop the job first, or discard all of it.")
		}
		open := slices.DeleteFunc(slices.Clone(h.targets), func(t *change.Target) bool { return !t.Proposal.Pending() && !t.HasDraft() })
		discarded := h.where(func(p *change.Proposal) bool { return p != nil && p.State == change.Discarded })
		switch {
		case len(open) == 0 && (h.job.State == change.NoChanges || len(discarded) == 0 && len(h.where((*change.Proposal).Landed)) > 0):
			return nothingPending(h.job, "discard")
		case len(open) == 0 && h.job.State != change.Closed && d.Repository == "":
			return h.save(ctx, h.targets[0], note{"job.discard", "Discarded the job."}, func(*change.Target) {})
		}
		for _, t := range open {
			if err := h.discard(ctx, t); err != nil {
				return err
			}
		}
		return nil
	})
}

func (h *held) discard(ctx context.Context, t *change.Target) error {
	done, err := h.withdraw(ctx, t)
	if err != nil {
		return err
	}
	return h.save(ctx, t, note{"job.discard", fmt.Sprintf("Discarded the change to %s.%s", t.Repository, done.why)}, func(t *change.Target) {
		if t.Draft = nil; t.Proposal.Pending() {
			t.Proposal.State, t.Proposal.BranchRemoved = change.Discarded, done.removed
			if t.Proposal.PullRequest != nil && done.closed {
				t.Proposal.PullRequest.State = change.PullRequestClosed
			}
		}
	})
}

// withdrawal is what became of a pull request and a branch. If either stays, why says so in a sentence.
type withdrawal struct {
	closed, removed bool
	why             string
}

// withdraw takes a change off its host.
func (h *held) withdraw(ctx context.Context, t *change.Target) (withdrawal, error) {
	p, unsure := t.Proposal, t.Unsure()
	if !p.Pending() && !unsure {
		return withdrawal{}, nil
	}
	repository, err := h.Remotes.Of(ctx, *t)
	if remote.IsRemoved(err) {
		return withdrawal{why: " The repository has left the project, so nothing was deleted on its host."}, nil
	} else if err != nil {
		return withdrawal{}, err
	}
	if err := repository.ClosePullRequest(ctx, p); remote.IsLeftBehind(err) {
		if _, err := repository.Refs(ctx); err != nil {
			return withdrawal{}, err // a host also hides from a token what is still there
		}
		return withdrawal{why: " Its pull request is not at the repository's address, so it and the branch were left alone."}, nil
	} else if err != nil {
		return withdrawal{}, err
	}
	err = workcopy.ErrMoved
	if unsure && (p == nil || t.Draft.Replaces || !p.Shared && t.Draft.Parent == p.Commit) {
		// A push whose reply was lost may have arrived.
		err = repository.RemoveProposal(ctx, t.Draft.Branch, t.Draft.Commit.ID)
	}
	if p.Pending() && !p.Shared {
		err = repository.RemoveProposal(ctx, p.Branch, p.Commit)
	}
	switch {
	case errors.Is(err, workcopy.ErrMoved):
		return withdrawal{closed: true, why: " Its branch stays, as it holds somebody else's commits."}, nil
	case fault.Is(err, fault.PushRefused) || fault.Is(err, fault.ProtectedBranch):
		return withdrawal{closed: true, why: " Its branch stays, as the host refuses to delete it."}, nil
	}
	return withdrawal{closed: true, removed: err == nil}, err
}
