package packstore

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"flightroom/internal/domain/change"
)

// Tree is a folder. It never changes: an edit makes a new one that shares the rest.
type Tree struct {
	// ID is zero for a tree that an edit made.
	ID plumbing.Hash
	// Entries are in git's order.
	Entries []Entry
	// HasLinks is true if a symbolic link lies anywhere below.
	HasLinks bool

	raw              string
	depth            int
	paths, pathBytes int64
}

// Entry is a name in a folder. The zero value means that nothing is there.
type Entry struct {
	Name string
	Mode change.FileMode
	// Tree is set for a folder, and Object for anything else.
	Tree   *Tree
	Object *Object

	writtenMode string
}

// ID is the id of what the entry points at.
func (e Entry) ID() plumbing.Hash {
	switch {
	case e.Tree != nil:
		return e.Tree.ID
	case e.Object != nil:
		return e.Object.ID
	}
	return plumbing.ZeroHash
}

// compareEntries sorts folders as if their names ended in a slash.
func compareEntries(a, b Entry) int {
	shared := min(len(a.Name), len(b.Name))
	return cmp.Or(strings.Compare(a.Name[:shared], b.Name[:shared]), cmp.Compare(a.byteAt(shared), b.byteAt(shared)))
}

func (e Entry) byteAt(i int) byte {
	switch {
	case i < len(e.Name):
		return e.Name[i]
	case e.Mode == change.Folder:
		return '/'
	}
	return 0
}

func (t *Tree) measure() {
	for _, e := range t.Entries {
		paths := int64(1)
		if sub := e.Tree; sub != nil {
			paths += sub.paths
			t.pathBytes += sub.pathBytes
			t.depth = max(t.depth, sub.depth)
			t.HasLinks = t.HasLinks || sub.HasLinks
		}
		t.paths += paths
		t.pathBytes += paths * int64(len(e.Name)+1)
		t.HasLinks = t.HasLinks || e.Mode == change.Link
	}
	t.depth++
}

func (t *Tree) repeatsName() bool {
	for i, e := range t.Entries {
		if i > 0 && t.Entries[i-1].Name == e.Name || e.Tree != nil && t.position(e.Name) != i {
			return true
		}
	}
	return false
}

func (t *Tree) position(name string) int {
	for _, mode := range []change.FileMode{change.Regular, change.Folder} {
		if i, ok := slices.BinarySearchFunc(t.Entries, Entry{Name: name, Mode: mode}, compareEntries); ok {
			return i
		}
	}
	return -1
}

// Child returns the entry with a name. A nil tree has none.
func (t *Tree) Child(name string) Entry {
	if t != nil {
		if i := t.position(name); i >= 0 {
			return t.Entries[i]
		}
	}
	return Entry{}
}

// Find returns the entry at a path, where "" is the tree itself.
func (t *Tree) Find(path string) Entry {
	e := Entry{Mode: change.Folder, Tree: t}
	if path != "" {
		for name := range strings.SplitSeq(path, "/") {
			e = e.Tree.Child(name)
		}
	}
	return e
}

// With returns the tree with e at a path, or with nothing there if e is zero.
// Folders on the way are made, and dropped once empty.
func (t *Tree) With(path string, e Entry) *Tree {
	name, rest, nested := strings.Cut(path, "/")
	if nested {
		sub := t.Child(name).Tree.With(rest, e)
		e = (Entry{})
		if len(sub.Entries) > 0 {
			e = Entry{Mode: change.Folder, Tree: sub}
		}
	}
	edited := &Tree{}
	if t != nil {
		edited.Entries = append(make([]Entry, 0, len(t.Entries)+1), t.Entries...)
		if i := t.position(name); i >= 0 {
			edited.Entries = slices.Delete(edited.Entries, i, i+1)
		}
	}
	if e.Mode != change.Absent {
		e.Name = name
		i, _ := slices.BinarySearchFunc(edited.Entries, e, compareEntries)
		edited.Entries = slices.Insert(edited.Entries, i, e)
	}
	edited.measure()
	return edited
}

// Encode returns the tree's id. It passes to emit each tree that an edit made
// and that differs from the one at its path in base, which may be nil.
func (t *Tree) Encode(base *Tree, emit func(content []byte)) plumbing.Hash {
	if !t.ID.IsZero() {
		return t.ID
	}
	var content []byte
	for _, e := range t.Entries {
		id := e.ID()
		if e.Tree != nil {
			id = e.Tree.Encode(base.Child(e.Name).Tree, emit)
		}
		mode := cmp.Or(e.writtenMode, strconv.FormatUint(uint64(e.Mode), 8))
		content = append(append(content, mode+" "+e.Name+"\x00"...), id[:]...)
	}
	id := Hash(plumbing.TreeObject, content)
	if base == nil || id != base.ID {
		emit(content)
	}
	return id
}
