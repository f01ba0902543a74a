package hostrepo

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/patch"
	"flightroom/internal/workcopy"
)

// WholeFiles returns a landed proposal's files with whole contents in place of their patches.
//
// A patch and either side of it give the other, so it looks for one in the base's tip, and then in
// the commits of the time. If the host no longer has those, the change becomes the way to the
// tip's file from that file without the patch. Where the patch does not fit there, the error is a fault.Conflict.
func (r *Remote) WholeFiles(ctx context.Context, t change.Target) (change.Files, error) {
	p := t.Proposal
	files := slices.Clone(p.Files)
	tip, err := r.FetchBase(ctx, t)
	if err != nil {
		return nil, err
	}
	defer tip.Close()
	if err := restoreFrom(tip, files); err != nil {
		return nil, err
	}
	for _, commit := range []string{cmp.Or(p.LandedAs, p.Commit), p.BaseCommit} {
		if !slices.ContainsFunc(files, change.File.Reduced) {
			return files, nil
		}
		earlier, err := r.At(ctx, commit)
		if errors.Is(err, workcopy.ErrCommitGone) {
			continue
		}
		if err != nil {
			return nil, err
		}
		err = restoreFrom(earlier, files)
		earlier.Close()
		if err != nil {
			return nil, err
		}
	}
	return files, r.restoreByContext(tip, files)
}

// restoreFrom makes whole the reduced files of which a commit has one side.
func restoreFrom(commit *workcopy.Copy, files change.Files) error {
	for _, f := range files.Joined() {
		if !f.Reduced() {
			continue
		}
		before, hasBefore, err := readIfSame(commit, cmp.Or(f.From, f.Path), f.Old.Hash)
		if err != nil {
			return err
		}
		after, hasAfter, err := readIfSame(commit, f.Path, f.New.Hash)
		if err != nil {
			return err
		}
		switch {
		case hasAfter:
			before, _ = patch.Undo(after, patch.Of(f)) // The hashes below say whether it fitted.
		case hasBefore:
			after, _ = patch.Redo(before, patch.Of(f))
		default:
			continue
		}
		old, updated := change.NewVersion(f.Old.Mode, before), change.NewVersion(f.New.Mode, after)
		if old.Same(f.Old) && updated.Same(f.New) {
			files.Restore(f.Path, old, updated)
		}
	}
	return nil
}

func readIfSame(commit *workcopy.Copy, path, hash string) (content []byte, found bool, err error) {
	entry, err := commit.Stat(path)
	if err != nil || entry.Hash != hash {
		return nil, false, err
	}
	content, err = commit.Read(path)
	return content, err == nil, err
}

func (r *Remote) restoreByContext(tip *workcopy.Copy, files change.Files) error {
	var misfits []string
	for _, f := range files.Joined() {
		if !f.Reduced() {
			continue
		}
		entry, err := tip.Stat(f.Path)
		if err != nil {
			return err
		}
		if !entry.Mode.IsFile() {
			misfits = append(misfits, f.Path)
			continue
		}
		now, err := tip.Read(f.Path)
		if err != nil && !errors.Is(err, workcopy.ErrTooLarge) {
			return err
		}
		without, fits := patch.UndoIn(now, patch.Of(f))
		if err != nil || !fits {
			misfits = append(misfits, f.Path)
			continue
		}
		files.Restore(f.Path, change.NewVersion(f.Old.Mode, without), change.NewVersion(f.New.Mode, now))
	}
	if len(misfits) == 0 {
		return nil
	}
	refusal := fault.New(fault.Conflict, "Newer commits in %s have changed %s where this job did, and the host no longer has the commits of the time. Ask for the undoing in a new job.",
		r.Name, strings.Join(misfits, ", "))
	refusal.Files = misfits
	return refusal
}
