package workcopy

import (
	"cmp"
	"errors"
	"slices"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/patch"
	"flightroom/internal/limits"
)

// Carry fits a change that was made on other files to this copy's commit, line
// by line as git would merge it. What the commit holds already falls away, and
// what really conflicts comes back unchanged as clashing. Contents must be loaded.
func (c *Copy) Carry(files change.Files) (fitting, clashing change.Files, err error) {
	conflicts, err := c.Conflicts(files)
	if err != nil || len(conflicts) == 0 {
		return files, nil, err
	}
	misfits, fitting := files.Split(conflicts)
	for _, f := range misfits.Joined() {
		carried, clean, err := c.carry(f)
		if err != nil {
			return nil, nil, err
		}
		if clean {
			fitting = fitting.Then(carried)
			continue
		}
		halves, _ := misfits.Split([]string{f.Path})
		clashing = append(clashing, halves...)
	}
	return fitting, clashing.Sorted(), nil
}

// carry merges one joined file.
func (c *Copy) carry(f change.File) (carried change.Files, clean bool, err error) {
	source := cmp.Or(f.From, f.Path)
	now, err := c.version(source)
	if errors.Is(err, ErrTooLarge) {
		return nil, false, nil
	}
	if err != nil {
		return nil, false, err
	}
	if c.peek(f.Path).Same(f.New) && (f.From == "" || !now.Exists()) {
		return nil, true, nil
	}
	merged, clean := mergeVersions(f.Old, f.New, now)
	if !clean {
		return nil, false, nil
	}
	f.Old = now
	f.New = merged
	if f.From == "" {
		return change.Files{f}, true, nil
	}
	f.Old = change.Version{}
	move := change.Files{{Path: source, Old: now, Share: f.Share}, f}
	taken, err := c.Conflicts(move)
	return move, len(taken) == 0, err
}

// mergeVersions merges the mode and the content of a file that all three sides have.
func mergeVersions(base, ours, theirs change.Version) (merged change.Version, clean bool) {
	if !base.Mode.IsFile() || !ours.Mode.IsFile() || !theirs.Mode.IsFile() {
		return change.Version{}, false
	}
	mode := ours.Mode
	if mode == base.Mode {
		mode = theirs.Mode
	}
	switch {
	case ours.Hash == base.Hash || ours.Hash == theirs.Hash:
		return change.NewVersion(mode, theirs.Content), true
	case theirs.Hash == base.Hash:
		return change.NewVersion(mode, ours.Content), true
	}
	content, clean := patch.Merge(base.Content, ours.Content, theirs.Content)
	return change.NewVersion(mode, content), clean
}

// Restate tells our lines from other people's, in those of a proposal's files
// that this commit has otherwise. Each comes back as the way from their version
// to the present one. One in which the two cannot be told apart is left out.
func (c *Copy) Restate(proposed change.Files) (restated change.Files, err error) {
	for _, f := range proposed {
		at := c.peek(f.Path)
		if at.Same(f.Old) {
			restated = append(restated, change.File{Path: f.Path, Old: f.Old, New: f.Old})
			continue
		}
		source, moved := proposed.Find(f.From)
		if moved {
			f.Old = source.Old
		}
		if at.Same(f.New) || !at.Mode.IsFile() || !f.Old.Mode.IsFile() || !f.New.Mode.IsFile() {
			continue
		}
		now, err := c.version(f.Path)
		if errors.Is(err, ErrTooLarge) {
			continue
		}
		if err != nil {
			return nil, err
		}
		theirs, clean := patch.Separate(f.Old.Content, f.New.Content, now.Content)
		if !clean || moved && c.peek(f.From).Exists() {
			continue
		}
		f.Old = change.NewVersion(now.Mode, theirs)
		f.New = now
		if moved {
			source.Old = f.Old
			f.Old = change.Version{}
			restated = append(restated, source)
		}
		restated = append(restated, f)
	}
	return restated, nil
}

// FollowMoves returns a change with its edits re-addressed to where this commit
// has since moved their files. The change was made on the commit of from.
func (c *Copy) FollowMoves(from *Copy, files change.Files) (change.Files, error) {
	orphaned := func(f change.File) bool { return f.Old.Mode.IsFile() && f.New.Exists() && !c.peek(f.Path).Exists() }
	if !slices.ContainsFunc(files, orphaned) {
		return files, nil
	}
	added := c.Since(from).Where(func(f change.File) bool {
		_, ours := files.Find(f.Path)
		return !f.Old.Exists() && f.New.Mode.IsFile() && !ours
	})
	followed := slices.Clone(files)
	for i, f := range followed {
		if !orphaned(f) {
			continue
		}
		successor, err := c.successor(f.Old, added)
		if err != nil {
			return nil, err
		}
		if successor >= 0 {
			followed[i].Path = added[successor].Path
			added = slices.Delete(added, successor, successor+1)
		}
	}
	return followed.Sorted(), nil
}

// PairMoves returns files with each deletion that git would take for a rename
// paired with its addition. Their contents must be loaded.
func PairMoves(files change.Files) change.Files {
	if len(files) > limits.PairedFiles {
		return files
	}
	paired := slices.Clone(files)
	for _, gone := range files.Joined() {
		if !gone.Old.Mode.IsFile() || gone.New.Exists() {
			continue
		}
		best, most := -1, renameSimilarity
		for i, f := range paired {
			if f.Old.Exists() || !f.New.Mode.IsFile() || f.From != "" {
				continue
			}
			if similarity := patch.Similarity(gone.Old.Content, f.New.Content); similarity >= most {
				best = i
				most = similarity
			}
		}
		if best >= 0 {
			paired[best].From = gone.Path
		}
	}
	return paired
}

// successor returns the index of the added file that git would take for a
// renamed one: the most similar, if at least half is the same. It is -1 for none.
func (c *Copy) successor(gone change.Version, added change.Files) (int, error) {
	if same := slices.IndexFunc(added, func(f change.File) bool { return f.New.Hash == gone.Hash }); same >= 0 {
		return same, nil
	}
	best, most := -1, renameSimilarity
	for i, f := range added[:min(len(added), limits.RenameCandidates)] {
		size := c.root.Find(f.Path).Object.Size
		if size > 2*int64(len(gone.Content)) || 2*size < int64(len(gone.Content)) {
			continue
		}
		candidate, err := c.version(f.Path)
		if errors.Is(err, ErrTooLarge) {
			continue
		}
		if err != nil {
			return -1, err
		}
		if similarity := patch.Similarity(gone.Content, candidate.Content); similarity >= most {
			best = i
			most = similarity
		}
	}
	return best, nil
}

// renameSimilarity is git's own threshold.
const renameSimilarity = 0.5

// peek returns the file, link or submodule at a path, without its content.
func (c *Copy) peek(path string) change.Version { return versionOf(c.root.Find(path)) }

// version is peek with the content, which a submodule has none of. Expect ErrTooLarge.
func (c *Copy) version(path string) (v change.Version, err error) {
	v = c.peek(path)
	if hasContent(v.Mode) {
		v.Content, err = c.Read(path)
	}
	return v, err
}
