package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"flightroom/internal/change"
	"flightroom/internal/fault"
	"flightroom/internal/gate"
	"flightroom/internal/limits"
	"flightroom/internal/org"
	"flightroom/internal/providers"
	"flightroom/internal/remote"
	"flightroom/internal/workcopy"
)

// Apply lands proposals on their base branches. Every repository is checked
// before any is pushed; if a push still fails, the others keep their state and
// Apply can be pressed again.
func (s *Service) Apply(ctx context.Context, actor org.Actor, id string, d Decision) (*change.Job, error) {
	return s.hold(ctx, actor, id, org.Decide, d, func(ctx context.Context, h *held) error {
		if err := h.recoverLandings(ctx); err != nil {
			return err
		}
		if err := h.applyPending(ctx, d); err != nil {
			return err
		}
		h.removeBranches(ctx)
		return nil
	})
}

func (h *held) applyPending(ctx context.Context, d Decision) error {
	pending := h.where((*change.Proposal).Pending)
	if len(pending) == 0 && len(h.where((*change.Proposal).Landed)) > 0 {
		return nil
	}
	if refusal := halfPushed(h.job); refusal != nil {
		return refusal
	}
	if len(pending) == 0 || h.job.State != change.Proposed {
		return nothingPending(h.job, "apply")
	}
	if refusal := forbids(h.rules, h.job, h.actor); refusal != nil {
		return refusal
	}
	if err := h.needReview(d); err != nil {
		return err
	}
	var landings []*landing
	defer func() {
		for _, l := range landings {
			l.close()
		}
	}()
	for _, t := range pending {
		l := &landing{held: h, target: t}
		landings = append(landings, l)
		if err := l.check(ctx); !l.mergedByHand(ctx, err) && err != nil {
			return l.remember(ctx, err)
		}
	}
	for _, l := range landings {
		if err := l.land(ctx); err != nil {
			return l.remember(ctx, err)
		}
	}
	return nil
}

// landing is one proposal on its way to its base.
type landing struct {
	*held
	target *change.Target
	remote *remote.Remote
	// base is the tip that has been checked.
	base *workcopy.Copy
	// merged reports that people have brought the branch into the base themselves.
	merged bool
}

func (l *landing) close() {
	if l.base != nil {
		l.base.Close()
		l.base = nil
	}
}

func (l *landing) check(ctx context.Context) (err error) {
	t, p := l.target, l.target.Proposal
	if l.remote, err = l.Remotes.Of(ctx, *t); err != nil {
		return err
	}
	refs, err := l.remote.Refs(ctx)
	if err != nil {
		return err
	}
	if _, there := refs.Branches[t.Base]; !there && t.DefaultBase {
		t.Base = cmp.Or(refs.Default, t.Base)
	}
	open := l.remote.NeedOpen(ctx, p)
	switch tip, there := refs.Branches[p.Branch]; {
	case refs.Branches[t.Base] == p.Commit:
		return nil // somebody has fast-forwarded the base themselves
	case open != nil:
		return open
	case !there:
		return branchGone(*t)
	case t.Unsure() && tip == t.Draft.Commit.ID:
		return fault.New(fault.WrongState, "The last follow-up reached %s although the host's answer did not. Retry the push to take it in, and review the change again.", t.Repository).Because("unconfirmed_push")
	case p.Shared || tip != p.Commit:
		return shared(*t, l.remote.HasAPI())
	}
	if refusal, err := l.remote.Guard(ctx, *t, refs.Default); err != nil {
		return err
	} else if refusal != nil {
		return refusal
	}
	if l.rules.ApplyNeedsGreen {
		ci, err := l.remote.Host.Checks(ctx, l.remote.URL, Revision(p))
		if err != nil {
			return err
		}
		if refusal := notGreen(l.rules, *t, ci); refusal != nil {
			return refusal
		}
	}
	return l.fetchBase(ctx)
}

// mergedByHand reports whether the proposal has landed already. That may be the
// cause of a refusal; without one it has been reverted since, and must not come back.
func (l *landing) mergedByHand(ctx context.Context, refusal error) bool {
	p := l.target.Proposal
	baseMoved := refusal == nil && l.base != nil && l.base.Head() != p.BaseCommit
	l.merged = (baseMoved || fault.Is(refusal, fault.Conflict) || fault.Is(refusal, fault.BranchChanged) || fault.Is(refusal, fault.ProtectedBranch)) &&
		l.remote.Reaches(ctx, l.target.Base, p.Commit)
	return l.merged
}

// Revision names the commit whose checks count for a proposal.
func Revision(p *change.Proposal) providers.Revision {
	revision := providers.Revision{Commit: p.Commit, Branch: p.Branch}
	if p.PullRequest != nil {
		revision.PullRequest = p.PullRequest.Number
	}
	return revision
}

// fetchBase takes the base's tip, if every changed path is still as the agent saw it.
func (l *landing) fetchBase(ctx context.Context) (err error) {
	l.close()
	if l.base, err = l.remote.FetchBase(ctx, change.Target{Base: l.target.Base}); err != nil {
		return err
	}
	conflicts, err := l.base.Conflicts(l.target.Proposal.Files)
	if err == nil && len(conflicts) == 0 {
		conflicts, err = l.newlyGuarded()
	}
	if err == nil && len(conflicts) > 0 {
		return conflict(*l.target, conflicts)
	}
	return err
}

// newlyGuarded finds files that the base has since linked to from a guarded
// path. They count as changed, so that an update takes them through the gate again.
func (l *landing) newlyGuarded() ([]string, error) {
	links, err := l.base.Links()
	if err != nil {
		return nil, err
	}
	return gate.NewlyGuarded(l.rules, l.base, links, l.target.Proposal.Files)
}

func (l *landing) land(ctx context.Context) error {
	t := l.target
	if l.merged {
		return l.save(ctx, t, note{"job.merged", fmt.Sprintf("The branch had been merged into %s of %s already.", t.Base, t.Repository)}, func(t *change.Target) {
			t.Proposal.State, t.Proposal.Conflicts, t.Draft = change.Merged, nil, nil
		})
	}
	if l.base == nil || len(t.Proposal.Files) == 0 {
		return l.landed(ctx, t, t.Proposal.Commit)
	}
	for range limits.ApplyAttempts {
		commit, err := l.commit()
		if err != nil {
			return err
		}
		// On record first, so that after a crash we can find out what happened.
		if err := l.setLanding(ctx, t, commit.ID); err != nil {
			return err
		}
		err = l.remote.MoveBase(ctx, t.Base, commit)
		if err == nil {
			return l.landed(ctx, t, commit.ID)
		}
		moved := errors.Is(err, workcopy.ErrMoved)
		if !moved && !fault.Is(err, fault.PushRefused) && !fault.Is(err, fault.ProtectedBranch) {
			return err // it may have got through, so the record stays
		}
		if moved {
			err = l.fetchBase(ctx)
		}
		if moved && fault.Is(err, fault.Conflict) && (holds(l.base, t.Proposal) || l.remote.Reaches(ctx, t.Base, commit.ID)) {
			return l.landed(ctx, t, commit.ID) // the reply was lost, and others have built on it since
		}
		if err := cmp.Or(l.setLanding(ctx, t, ""), err); err != nil {
			return err
		}
	}
	return fault.New(fault.Conflict, "The branch %s of %s kept moving while Apply tried to land. Try again.", t.Base, t.Repository)
}

// commit returns the very commit that CI tested if it sits on the tip.
// Otherwise it makes one with the final files, so that what a later revision
// dropped never enters the base's history.
func (l *landing) commit() (change.Commit, error) {
	p := l.target.Proposal
	if p.Parent == p.BaseCommit && p.Parent == l.base.Head() {
		return change.Commit{ID: p.Commit, Parent: p.Parent}, nil
	}
	if err := l.base.Stage(p.Files); err != nil {
		return change.Commit{}, err
	}
	return l.remote.Commit(l.base, remote.Message{Author: l.job.Asker(), Title: l.job.Title, Body: l.job.Summary, Link: l.job.Link(l.PublicURL)})
}

// remember keeps what a refusal taught us, so that the job shows it beforehand next time.
func (l *landing) remember(ctx context.Context, err error) error {
	refusal, ok := fault.As(err)
	if !ok {
		return err
	}
	return errors.Join(err, l.save(ctx, l.target, note{}, func(t *change.Target) {
		t.Proposal.Protected = t.Proposal.Protected || refusal.Code == fault.ProtectedBranch
		t.Proposal.Moved, t.Proposal.Conflicts = refusal.Reason == reasonShared, refusal.Files
	}))
}

func (h *held) setLanding(ctx context.Context, t *change.Target, commit string) error {
	base := t.Base
	return h.save(ctx, t, note{}, func(t *change.Target) { t.Base, t.Proposal.Landing = base, commit })
}

func (h *held) landed(ctx context.Context, t *change.Target, commit string) error {
	text := fmt.Sprintf("Applied to %s of %s as %.10s.", t.Base, t.Repository, commit)
	if len(t.Proposal.Files) == 0 {
		text = fmt.Sprintf("Nothing was left to apply to %s.", t.Repository)
	}
	return h.save(ctx, t, note{"job.apply", text}, func(t *change.Target) {
		t.Proposal.State, t.Proposal.Landing, t.Proposal.Conflicts, t.Draft = change.Applied, commit, nil, nil
	})
}
