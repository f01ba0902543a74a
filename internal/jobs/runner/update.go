package runner

import (
	"context"
	"errors"
	"slices"

	"flightroom/internal/domain/change"
	"flightroom/internal/hostrepo"
	"flightroom/internal/workcopy"
)

// update pins the base's tip, and drafts all that the branch changes, to be
// carried onto it. Starting from the base keeps the draft as small as the
// change, however far the base has moved.
func (o *openTarget) update(ctx context.Context) error {
	if !o.Pending() {
		o.AbandonNewBranches()
		return o.fetchBase(ctx)
	}
	branch, err := o.remote.Branch(ctx, *o.Target)
	if errors.Is(err, workcopy.ErrNoBranch) {
		return o.replace(ctx)
	}
	if err != nil {
		return err
	}
	defer branch.Close()
	if err := o.needSettled(branch.Tip.Head()); err != nil {
		return err
	}
	o.Base = branch.Base.Branch()
	o.inBase = branch.InBase()
	// A base that has taken in an earlier revision lacks nothing of the branch, but the diff has to start from it.
	partlyMerged := branch.Fork.Head() != o.Proposal.BaseCommit && branch.Tip.Head() == o.Proposal.Commit && !o.Proposal.HidesWork()
	upToDate := o.inBase || branch.Fork.Head() == branch.Base.Head() && !partlyMerged
	if o.Draft.Way == change.Replaces && !o.inBase {
		return o.fetchBase(ctx) // the host takes no merge commit
	}
	if o.Draft.Way != change.Adds {
		if !upToDate && o.Draft.Onto == branch.Tip.Head() {
			return o.fetchBase(ctx) // an earlier update's work goes on
		}
		o.Draft.GiveUpUpdate()
	}
	if upToDate {
		return o.pin(ctx, true)
	}
	if err := o.draftMerge(branch); err != nil {
		return err
	}
	o.work = branch.Base
	branch.Base = nil // the run closes it
	return nil
}

func (o *openTarget) draftMerge(branch *hostrepo.Branch) (err error) {
	// Work that was never pushed goes along.
	if o.Draft.Restated, err = branch.Tip.Restate(o.Proposal.Files); err != nil {
		return err
	}
	unpushed, clashing, err := branch.Tip.Carry(o.Draft.Files)
	if err != nil {
		return err
	}
	if len(clashing) > 0 {
		return conflict(o.Name(), clashing.Paths(), "follow up to have the unpushed work made on top of them, or drop it")
	}
	if err := branch.Tip.Stage(unpushed); err != nil {
		return err
	}
	shares, err := branch.Shares(o.Proposal, o.Beneath().Then(unpushed))
	if err != nil {
		return err
	}
	theirs, err := branch.Base.FollowMoves(branch.Fork, shares.Theirs)
	if err != nil {
		return err
	}
	ours, err := branch.Base.FollowMoves(branch.Fork, shares.Ours)
	if err != nil {
		return err
	}
	o.Draft.MergeInto(branch.Tip.Head(), theirs, ours)
	// No tool call has asked about the path that a file has moved to.
	o.Draft.Unasked = o.Draft.Unasked || !slices.Equal(ours.Paths(), shares.Ours.Paths())
	return nil
}

// replace drafts the change for a fresh branch, as its own is gone.
func (o *openTarget) replace(ctx context.Context) (err error) {
	if err := o.fetchBase(ctx); err != nil {
		return err
	}
	o.inBase, err = o.remote.Holds(ctx, o.work.Head(), o.Proposal.Commit, o.Proposal.BaseCommit)
	if err != nil || o.inBase {
		return err
	}
	o.AbandonNewBranches()
	whole := o.Whole()
	isOurs := func(f change.File) bool { return f.Share == "" }
	o.Draft.StartFresh(whole.Where(func(f change.File) bool { return !isOurs(f) }), whole.Where(isOurs))
	return nil
}
