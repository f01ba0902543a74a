package workcopy

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-git/go-git/v5/plumbing"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/workcopy/smarthttp"
)

// ErrMoved means that a branch is not at the commit that the caller expected.
var ErrMoved = errors.New("the branch has moved")

// Refusal is a host's no to a push.
type Refusal = smarthttp.Refusal

// Push moves a branch from old, which must be the commit's parent, to the
// commit; with an empty old it makes the branch. So it cannot overwrite
// anything. It needs no clone and is safe to repeat. Expect ErrMoved and *Refusal.
func (c *Cache) Push(ctx context.Context, remote Remote, branch, old string, commit change.Commit) error {
	if !isCommitID(commit.ID) || old != "" && (old != commit.Parent || !isCommitID(old)) {
		return fmt.Errorf("commit %q with parent %q does not follow %q", commit.ID, commit.Parent, old)
	}
	if commit.Pack == nil {
		commit.Pack = newPack().finish()
	}
	return c.update(ctx, remote, smarthttp.Update{Branch: branch, Old: plumbing.NewHash(old), New: plumbing.NewHash(commit.ID), Pack: commit.Pack})
}

// OfferPush takes a push's first step, at which a host turns away a token that may only read. Expect *Refusal.
func (c *Cache) OfferPush(ctx context.Context, remote Remote) error {
	host, err := c.client(remote)
	if err != nil {
		return err
	}
	_, err = host.Refs(ctx, smarthttp.ReceivePack)
	return err
}

// DeleteBranch deletes a branch if it is at old. One that is gone already is
// success. Expect ErrMoved and *Refusal.
func (c *Cache) DeleteBranch(ctx context.Context, remote Remote, branch, old string) error {
	if !isCommitID(old) {
		return fmt.Errorf("%q is not a commit id", old)
	}
	return c.update(ctx, remote, smarthttp.Update{Branch: branch, Old: plumbing.NewHash(old)})
}

func (c *Cache) update(ctx context.Context, remote Remote, update smarthttp.Update) error {
	if plumbing.NewBranchReferenceName(update.Branch).Validate() != nil {
		return fault.New(fault.Invalid, "%q is not a name that git allows for a branch.", update.Branch)
	}
	host, err := c.client(remote)
	if err != nil {
		return err
	}
	refs, err := host.Refs(ctx, smarthttp.ReceivePack)
	if err != nil {
		return nameBranch(err, update.Branch, nil)
	}
	if settled, err := settle(refs, update); settled {
		return err
	}
	failure := host.Update(ctx, refs, update)
	if failure == nil {
		return nil
	}
	// A lost race looks like any refusal, and a lost reply may hide a success.
	if now, err := host.Refs(ctx, smarthttp.ReceivePack); err == nil {
		if settled, err := settle(now, update); settled {
			return err
		}
	}
	return nameBranch(failure, update.Branch, refs.Branches)
}

// settle reports whether the branch's tip decides the update's outcome.
func settle(refs *smarthttp.Refs, update smarthttp.Update) (bool, error) {
	switch plumbing.NewHash(refs.Branches[update.Branch]) {
	case update.New:
		return true, nil
	case update.Old:
		return false, nil
	}
	return true, ErrMoved
}

// nameBranch completes a refusal, and names the branch that stands in the way, if one does.
func nameBranch(err error, branch string, branches map[string]string) error {
	refusal, ok := errors.AsType[*Refusal](err)
	if !ok {
		return err
	}
	refusal.Branch = branch
	for i, r := range branch {
		if r == '/' && branches[branch[:i]] != "" {
			refusal.InTheWay = branch[:i]
		}
	}
	return refusal
}
