package hostrepo

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/workcopy"
)

// Branch is a proposal's branch as it stands beside its base. The caller closes it.
type Branch struct {
	// Fork is the merge base of the other two.
	Tip, Base, Fork *workcopy.Copy
	// start is the commit that the proposal was made on, if that is not Fork and the host still has it.
	start *workcopy.Copy
	// Commits are those that the base lacks, newest first.
	Commits []workcopy.Logged
}

// Branch fetches a pending proposal's branch and its base, and finds where they part. Expect workcopy.ErrNoBranch.
func (r *Remote) Branch(ctx context.Context, t change.Target) (*Branch, error) {
	b := &Branch{}
	if err := r.fill(ctx, b, t); err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
}

func (r *Remote) fill(ctx context.Context, b *Branch, t change.Target) (err error) {
	if b.Tip, err = r.Fetch(ctx, t.Proposal.Branch); err != nil {
		return err
	}
	if b.Base, err = r.FetchBase(ctx, t); err != nil {
		return err
	}
	var fork string
	err = r.do(ctx, func(at workcopy.Remote) (err error) {
		fork, b.Commits, err = r.cache.Fork(ctx, at, b.Tip.Head(), b.Base.Head(), t.Proposal.BaseCommit)
		return err
	})
	if err != nil {
		return err
	}
	// A base that was rewritten has shed commits that the branch still has. They are not the branch's work.
	shed := slices.IndexFunc(b.Commits, func(c workcopy.Logged) bool { return c.ID == t.Proposal.BaseCommit })
	if shed >= 0 {
		fork = t.Proposal.BaseCommit
		b.Commits = b.Commits[:shed]
	}
	b.Fork, err = r.At(ctx, fork)
	if errors.Is(err, workcopy.ErrCommitGone) {
		return fault.New(fault.BranchChanged, "The host does not serve the commit at which %s leaves its base. Merge by hand.", t.Proposal.Branch)
	}
	if err != nil || fork == t.Proposal.BaseCommit {
		return err
	}
	b.start, err = r.At(ctx, t.Proposal.BaseCommit)
	if errors.Is(err, workcopy.ErrCommitGone) {
		return nil
	}
	return err
}

// Close lets go of the work copies.
func (b *Branch) Close() {
	for _, work := range []*workcopy.Copy{b.Tip, b.Base, b.Fork, b.start} {
		if work != nil {
			work.Close()
		}
	}
}

// InBase reports whether the base holds all of the branch.
func (b *Branch) InBase() bool { return len(b.Commits) == 0 }

// Shares is what a branch changes, by who changed it.
type Shares struct {
	// All leads from the fork to the tip.
	All change.Files
	// Theirs leads from the fork to the branch without our lines, and Ours from there
	// to the tip. A file in which the two cannot be told apart is in Theirs, with its share.
	Theirs, Ours change.Files
}

// Shares splits what the branch changes between a target's proposal and other
// people. Whole is the proposal's change, with any edits that were laid over Tip.
func (b *Branch) Shares(p *change.Proposal, whole change.Files) (Shares, error) {
	all, err := b.Tip.ChangeSince(b.Fork)
	if err != nil {
		return Shares{}, err
	}
	whole, err = b.Tip.FollowMoves(cmp.Or(b.start, b.Fork), whole)
	if err != nil {
		return Shares{}, err
	}
	restated, err := b.Tip.Restate(whole)
	if err != nil {
		return Shares{}, err
	}
	whole = whole.With(restated)
	alone := p.Others == "" && b.Tip.Head() == p.Commit
	var s Shares
	for _, f := range all {
		mine, proposed := whole.Find(f.Path)
		f.From = mine.From
		f.Aliases = mine.Aliases
		f.Share = mine.Share
		switch untouched := proposed && mine.New.Same(f.New); {
		case !alone && movedIntoTheirs(whole, all, f.Path):
			s.Theirs = append(s.Theirs, f)
		case f.Share == "" && (alone || untouched && mine.Old.Same(f.Old)):
			s.Ours = append(s.Ours, f)
		case f.Share == "" && untouched:
			s.Theirs = append(s.Theirs, change.File{Path: f.Path, Old: f.Old, New: mine.Old})
			s.Ours = append(s.Ours, mine)
		case proposed && (!untouched || slices.Contains(restated.Paths(), f.Path) && !mine.Old.Same(f.Old)):
			f.Share = change.Mixed
			s.Theirs = append(s.Theirs, f)
		default:
			s.Theirs = append(s.Theirs, f)
		}
		s.All = append(s.All, f)
	}
	return Shares{All: s.All.Sorted(), Theirs: workcopy.PairMoves(s.Theirs.Sorted()), Ours: s.Ours.Sorted()}, nil
}

// movedIntoTheirs reports whether we moved the file at path to one that people have since made their own. The two halves of a move stay together.
func movedIntoTheirs(ours, all change.Files, path string) bool {
	return slices.ContainsFunc(ours, func(mine change.File) bool {
		now, there := all.Find(mine.Path)
		return mine.From == path && there && (mine.Share != "" || !mine.New.Same(now.New))
	})
}

// Holds reports whether a commit is tip, or lies in tip's history above floor.
func (r *Remote) Holds(ctx context.Context, tip, commit, floor string) (bool, error) {
	if tip == commit || tip == floor || tip == "" {
		return tip == commit, nil
	}
	under, err := git(ctx, r, func(at workcopy.Remote) ([]string, error) {
		return r.cache.Under(ctx, at, workcopy.Ancestry{Tip: tip, Commits: []string{commit}, Floor: floor})
	})
	return len(under) > 0, err
}

// BaseIn returns a target's base and its tip among a host's refs. A base that nobody chose follows a rename.
func BaseIn(refs workcopy.Refs, t change.Target) (name, tip string) {
	if _, there := refs.Branches[t.Base]; !there && t.DefaultBase && refs.Default != "" {
		return refs.Default, refs.Branches[refs.Default]
	}
	return t.Base, refs.Branches[t.Base]
}

// SeeBranch adds to a sighting what git tells of a pending proposal: where its
// branch points, and whether the base has taken it in. It returns the refs that it went by.
func (r *Remote) SeeBranch(ctx context.Context, t change.Target, s *change.Sighting) (workcopy.Refs, error) {
	refs, err := r.Refs(ctx)
	if err != nil {
		return refs, err
	}
	p := t.Proposal
	base, baseTip := BaseIn(refs, t)
	s.Base = base
	s.Tip = new(refs.Branches[p.Branch])
	s.InBase, err = r.Holds(ctx, baseTip, p.Commit, p.BaseCommit)
	return refs, err
}

// Fate is what has become of a push whose answer was lost.
type Fate int

// The fates.
const (
	// InDoubt means that the branch is still where the push expects it.
	InDoubt Fate = iota
	Arrived
	// Lost means that it has not arrived, and no longer can.
	Lost
)

// FateOf tells the fate of a commit that was sent to move a branch from old, now that the branch is at tip.
func (r *Remote) FateOf(ctx context.Context, commit change.Commit, old, tip string) (Fate, error) {
	if tip == old {
		return InDoubt, nil
	}
	arrived, err := r.Holds(ctx, tip, commit.ID, commit.Parent)
	if arrived {
		return Arrived, err
	}
	return Lost, err
}

// OthersPaths lists the files that a proposal's branch changes otherwise than its diff says.
func (r *Remote) OthersPaths(ctx context.Context, p *change.Proposal) ([]string, error) {
	tip, err := r.At(ctx, cmp.Or(p.Tip, p.Commit))
	if err != nil {
		return nil, err
	}
	defer tip.Close()
	base, err := r.At(ctx, p.BaseCommit)
	if err != nil {
		return nil, err
	}
	defer base.Close()
	return tip.Since(base).Where(func(f change.File) bool {
		ours, _ := p.Files.Find(f.Path)
		return !ours.Old.Same(f.Old) || !ours.New.Same(f.New)
	}).Paths(), nil
}
