package workcopy

import (
	"errors"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/limits"
	"flightroom/internal/workcopy/packstore"
)

// Since returns what differs between an earlier copy and this one, edits
// included and contents left out. It visits only the folders that differ.
func (c *Copy) Since(earlier *Copy) change.Files {
	var files change.Files
	var compare func(folder string, before, after *packstore.Tree)
	compare = func(folder string, before, after *packstore.Tree) {
		if before == after || before != nil && after != nil && !before.ID.IsZero() && before.ID == after.ID {
			return
		}
		visit := func(name string) {
			was, is := before.Child(name), after.Child(name)
			compare(join(folder, name), was.Tree, is.Tree)
			if f := (change.File{Path: join(folder, name), Old: versionOf(was), New: versionOf(is)}); !f.Old.Same(f.New) {
				files = append(files, f)
			}
		}
		for _, e := range entriesOf(before) {
			visit(e.Name)
		}
		for _, e := range entriesOf(after) {
			if before.Child(e.Name).Mode == change.Absent {
				visit(e.Name)
			}
		}
	}
	compare("", earlier.root, c.root)
	return files.Sorted()
}

// ChangeSince is Since with the contents. It refuses, by name, what a proposal cannot hold.
func (c *Copy) ChangeSince(earlier *Copy) (change.Files, error) {
	files := c.Since(earlier)
	if len(files) > limits.BranchFiles {
		return nil, cannotHold("The branch changes %d files, and the limit is %d.", len(files), limits.BranchFiles)
	}
	total := 0
	for i := range files {
		f := &files[i]
		if f.Old.Mode == change.Submodule || f.New.Mode == change.Submodule {
			return nil, cannotHold("The branch changes the submodule %s.", f.Path)
		}
		before, beforeErr := earlier.version(f.Path)
		after, afterErr := c.version(f.Path)
		err := errors.Join(beforeErr, afterErr)
		if errors.Is(err, ErrTooLarge) {
			return nil, cannotHold("The branch changes %s, which is larger than %d MiB.", f.Path, limits.FileBytes/limits.MiB)
		}
		if err != nil {
			return nil, err
		}
		f.Old = before
		f.New = after
		total += len(before.Content) + len(after.Content)
		if total > limits.TouchedBytes {
			return nil, cannotHold("The files that the branch changes hold more than %d MiB.", limits.TouchedBytes/limits.MiB)
		}
	}
	return files, nil
}

func cannotHold(format string, args ...any) error {
	return fault.New(fault.BranchChanged, format+" Go on with it by pull request, or with git.", args...)
}

func entriesOf(tree *packstore.Tree) []packstore.Entry {
	if tree == nil {
		return nil
	}
	return tree.Entries
}

// versionOf takes a folder for nothing, as git tracks only what is in it.
func versionOf(e packstore.Entry) change.Version {
	if e.Object == nil {
		return change.Version{}
	}
	return change.Version{Mode: e.Mode, Hash: e.ID().String()}
}
