package apply

import (
	"context"
	"errors"

	"flightroom/internal/change"
	"flightroom/internal/org"
	"flightroom/internal/workcopy"
)

// Recover finds out what became of an Apply that was cut off, and records it.
func (s *Service) Recover(ctx context.Context, id string) (*change.Job, error) {
	return s.hold(ctx, org.Operator(), id, org.Decide, Decision{}, func(ctx context.Context, h *held) error {
		err := h.recoverLandings(ctx)
		h.removeBranches(ctx)
		return err
	})
}

// Interrupted reports whether a proposal needs Recover.
func Interrupted(p *change.Proposal) bool {
	return p != nil && p.Landing != "" && (p.Pending() || p.State == change.Applied && p.PullRequest == nil && !p.BranchRemoved)
}

func (h *held) recoverLandings(ctx context.Context) error {
	for _, t := range h.where(func(p *change.Proposal) bool { return p.Pending() && p.Landing != "" }) {
		repository, err := h.Remotes.Of(ctx, *t)
		if err != nil {
			return err
		}
		base, err := repository.FetchBase(ctx, *t)
		if err != nil {
			return err
		}
		arrived := base.Head() == t.Proposal.Landing || holds(base, t.Proposal) || repository.Reaches(ctx, base.Branch(), t.Proposal.Landing)
		base.Close()
		if arrived {
			err = h.landed(ctx, t, t.Proposal.Landing)
		} else {
			err = h.setLanding(ctx, t, "")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// holds reports whether a commit has every file as the proposal leaves it.
func holds(base *workcopy.Copy, p *change.Proposal) bool {
	missing, err := base.Conflicts(p.Files.Inverse())
	return err == nil && len(missing) == 0
}

// removeBranches tidies up after Apply. A branch that stays does no harm, so a failure is only logged.
func (h *held) removeBranches(ctx context.Context) {
	for _, t := range h.where(func(p *change.Proposal) bool { return p.Landed() && Interrupted(p) }) {
		repository, err := h.Remotes.Of(ctx, *t)
		if err == nil {
			err = repository.RemoveProposal(ctx, t.Proposal.Branch, t.Proposal.Commit)
		}
		if err == nil {
			err = h.save(ctx, t, note{}, func(t *change.Target) { t.Proposal.BranchRemoved = true })
		}
		if err != nil && !errors.Is(err, workcopy.ErrMoved) {
			h.Log.Warn("branch_not_removed", "job", h.job.ID, "branch", t.Proposal.Branch, "error", err)
		}
	}
}
