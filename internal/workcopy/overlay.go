package workcopy

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/limits"
	"flightroom/internal/workcopy/packstore"
)

// overlay is a copy's edits, and the tree that they make of its commit.
type overlay struct {
	root  *packstore.Tree
	files map[string]change.File
}

func (o overlay) editedBytes() (total int64) {
	for _, f := range o.files {
		total += int64(len(f.Old.Content) + len(f.New.Content))
	}
	return total
}

// edit runs steps on a new overlay, and keeps that only if they all succeed.
func (c *Copy) edit(steps func() error) error {
	if c.release == nil {
		return errors.New("the base of a work copy is read-only")
	}
	before := c.overlay
	c.files = make(map[string]change.File, len(before.files)+1)
	maps.Copy(c.files, before.files)
	err := steps()
	if err == nil {
		err = c.claim.Need(c.use(), c.editedBytes())
	}
	if err != nil {
		c.overlay = before
	}
	return err
}

// Put writes a file or link. Putting the commit's own version back cancels the
// change. A path that would make an invalid tree, or a twin of another name, is
// refused with fault.Invalid. Expect ErrTooLarge.
func (c *Copy) Put(path string, v change.Version) error {
	return c.edit(func() error { return c.set(path, c.files[path].From, v) })
}

// Remove deletes one file or link. Expect ErrTooLarge.
func (c *Copy) Remove(path string) error {
	if err := needContent(path, c.root.Find(path)); err != nil {
		return err
	}
	return c.Put(path, change.Version{})
}

// Move renames a file or link to a free path, and keeps its mode. Expect ErrTooLarge.
func (c *Copy) Move(from, to string) error {
	content, err := c.Read(from)
	if err != nil {
		return err
	}
	if hasContent(c.root.Find(to).Mode) {
		return fault.New(fault.Invalid, "%q exists already.", to)
	}
	moved, origin := change.Version{Mode: c.root.Find(from).Mode, Content: content}, from
	if f, ok := c.files[from]; ok && !f.Old.Exists() {
		origin = f.From
	}
	return c.edit(func() error {
		if err := c.set(from, "", change.Version{}); err != nil {
			return err
		}
		return c.set(to, origin, moved)
	})
}

// Stage lays files, whose new content must be loaded, over the copy: all of
// them or none. It does not compare Old with the commit; Conflicts does.
func (c *Copy) Stage(files change.Files) error {
	return c.edit(func() error {
		// Removals come first, as they may free the paths of the others.
		for _, additions := range []bool{false, true} {
			for _, f := range files {
				if f.New.Exists() != additions {
					continue
				}
				if err := c.set(f.Path, f.From, f.New); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// Changes returns the edits, sorted, with old and new content, which must not be written to.
func (c *Copy) Changes() change.Files {
	return change.Files(nil).Then(slices.Collect(maps.Values(c.files)))
}

// set makes v the version at a path.
func (c *Copy) set(path, from string, v change.Version) (err error) {
	if !v.Exists() && !hasContent(c.root.Find(path).Mode) {
		return nil
	}
	original := c.base.Find(path)
	var e packstore.Entry
	if v.Exists() {
		if v, err = ownVersion(path, v); err != nil {
			return err
		}
		if err := c.checkPlace(path, v.Mode); err != nil {
			return err
		}
		e = packstore.Entry{Mode: v.Mode, Object: &packstore.Object{ID: plumbing.NewHash(v.Hash), Size: int64(len(v.Content))}}
	} else {
		v = change.Version{}
	}
	old := c.files[path].Old
	if !old.Exists() && hasContent(original.Mode) {
		if old, err = c.stored(path, original); err != nil {
			return err
		}
	}
	c.files[path] = change.File{Path: path, From: from, Old: old, New: v}
	if old.Same(v) {
		delete(c.files, path)
		if old.Exists() {
			e = original
		}
	}
	c.root = c.root.With(path, e)
	return nil
}

// ownVersion checks a version, and copies it so that the caller's bytes stay the caller's.
func ownVersion(path string, v change.Version) (change.Version, error) {
	if !hasContent(v.Mode) {
		return v, fault.New(fault.Invalid, "Only a file or a link can be written at %q.", path)
	}
	if len(v.Content) > limits.FileBytes {
		return v, ErrTooLarge
	}
	own := change.NewVersion(v.Mode, append([]byte{}, v.Content...))
	if v.Hash != "" && v.Hash != own.Hash {
		return v, fmt.Errorf("the content for %q does not match its hash", path)
	}
	if v.Mode == change.Link && (len(v.Content) == 0 || bytes.IndexByte(v.Content, 0) >= 0) {
		return v, fault.New(fault.Invalid, "The link %q needs a path to point to.", path)
	}
	return own, nil
}

func (c *Copy) checkPlace(path string, mode change.FileMode) error {
	if err := checkNames(path, mode); err != nil {
		return err
	}
	if hasContent(c.root.Find(path).Mode) {
		return nil
	}
	return checkFree(c.root, c.base, path)
}

// Conflicts returns the paths of files that cannot be laid over this commit:
// those whose hash or mode is not Old, and new paths that are no longer free.
func (c *Copy) Conflicts(files change.Files) ([]string, error) {
	cleared := c.base
	for _, f := range files {
		if f.Old.Exists() && !f.New.Exists() && hasContent(cleared.Find(f.Path).Mode) {
			cleared = cleared.With(f.Path, packstore.Entry{})
		}
	}
	var conflicts []string
	for _, f := range files {
		now := describe(f.Path, c.base.Find(f.Path))
		changed := f.Old.Exists() && !f.Old.Same(change.Version{Mode: now.Mode, Hash: now.Hash})
		if changed || !f.Old.Exists() && checkFree(cleared, c.base, f.Path) != nil {
			conflicts = append(conflicts, f.Path)
		}
	}
	slices.Sort(conflicts)
	return conflicts, nil
}
