package workcopy

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/limits"
	"flightroom/internal/memory"
	"flightroom/internal/workcopy/packstore"
)

// ErrTooLarge means that a file is larger than limits.FileBytes.
var ErrTooLarge = errors.New("the file is too large")

// Copy is a commit plus edits in memory, for one goroutine at a time. Paths are
// clean and exact, and are never followed through links; "" is the root.
type Copy struct {
	cache  *Cache
	store  *packstore.Store
	head   plumbing.Hash
	branch string
	// release is nil for the read-only copy that Base returns.
	release func()
	// claim is the memory of the work that the copy was made for.
	claim *memory.Claim

	base *packstore.Tree
	overlay
}

func (v *session) newCopy(cl *clone, store *packstore.Store, head plumbing.Hash, branch string) *Copy {
	root := store.Root(head)
	c := &Copy{cache: v.cache, store: store, head: head, branch: branch, claim: memory.Of(v.ctx), base: root, overlay: overlay{root: root}}
	c.release = sync.OnceFunc(func() {
		c.cache.release(cl)
		c.claim.Release(cl.use())
		c.claim.Release(c.use())
	})
	return c
}

// use names the copy's edits in its claim.
func (c *Copy) use() memory.Use { return memory.Use(fmt.Sprintf("edits %p", c)) }

// makeRoomFor waits for the memory that work on a file of that size takes.
func (c *Copy) makeRoomFor(size int64) error {
	return c.claim.Need(memory.Passing, size*limits.CopiesOfAFile)
}

// Head is the commit's id.
func (c *Copy) Head() string { return c.head.String() }

// Branch is the branch that Fetch found the commit on.
func (c *Copy) Branch() string { return c.branch }

// Close lets the cache evict the clone. It is safe to repeat.
func (c *Copy) Close() {
	if c.release != nil {
		c.release()
	}
}

// Base returns the same commit without the edits. It is read-only, and lives as long as c.
func (c *Copy) Base() *Copy {
	return &Copy{cache: c.cache, store: c.store, head: c.head, branch: c.branch, claim: c.claim, base: c.base, overlay: overlay{root: c.base}}
}

// Snapshot returns the copy as it stands, as if its edits were part of the commit. It is read-only, and lives as long as c.
func (c *Copy) Snapshot() *Copy {
	return &Copy{cache: c.cache, store: c.store, head: c.head, branch: c.branch, claim: c.claim, base: c.root, overlay: c.overlay}
}

// Stat says what is at a path. The mode is change.Absent if nothing is.
func (c *Copy) Stat(path string) (change.Entry, error) { return describe(path, c.root.Find(path)), nil }

// Children lists a folder in git's order. Anything else has no children.
func (c *Copy) Children(folder string) ([]change.Entry, error) {
	tree := c.root.Find(folder).Tree
	if tree == nil {
		return nil, nil
	}
	children := make([]change.Entry, len(tree.Entries))
	for i, e := range tree.Entries {
		children[i] = describe(join(folder, e.Name), e)
	}
	return children, nil
}

// Walk yields every entry below a folder, other than folders, in git's order.
// Given a file, it yields that. Edits made meanwhile do not show.
func (c *Copy) Walk(folder string) iter.Seq2[change.Entry, error] {
	return func(yield func(change.Entry, error) bool) {
		walk(folder, c.root.Find(folder), func(packstore.Entry) bool { return true }, func(path string, e packstore.Entry) bool {
			return yield(describe(path, e), nil)
		})
	}
}

// Links lists every symbolic link. It visits only the folders that hold one.
func (c *Copy) Links() ([]change.Entry, error) {
	var links []change.Entry
	leadsToLink := func(e packstore.Entry) bool { return e.Mode == change.Link || e.Tree != nil && e.Tree.HasLinks }
	walk("", c.root.Find(""), leadsToLink, func(path string, e packstore.Entry) bool {
		links = append(links, describe(path, e))
		return true
	})
	return links, nil
}

// Named yields the paths of the files and folders below a folder whose own name
// is wanted. It is far quicker than Walk, as it spells out no other file's path.
func (c *Copy) Named(folder string, wanted func(name string) bool) iter.Seq[string] {
	return func(yield func(string) bool) {
		var visit func(folder string, tree *packstore.Tree) bool
		visit = func(folder string, tree *packstore.Tree) bool {
			for _, e := range tree.Entries {
				if wanted(e.Name) && !yield(join(folder, e.Name)) || e.Tree != nil && !visit(join(folder, e.Name), e.Tree) {
					return false
				}
			}
			return true
		}
		if tree := c.root.Find(folder).Tree; tree != nil {
			visit(folder, tree)
		}
	}
}

// walk visits what is at or below e until visit says no, skipping the entries below it that are not wanted.
func walk(path string, e packstore.Entry, wanted func(packstore.Entry) bool, visit func(string, packstore.Entry) bool) bool {
	if e.Tree == nil {
		return e.Mode == change.Absent || visit(path, e)
	}
	for _, child := range e.Tree.Entries {
		if wanted(child) && !walk(join(path, child.Name), child, wanted, visit) {
			return false
		}
	}
	return true
}

// Size is the length of a file or link, however large.
func (c *Copy) Size(path string) (int64, error) {
	e := c.root.Find(path)
	if err := needContent(path, e); err != nil {
		return 0, err
	}
	return e.Object.Size, nil
}

// Read returns a file's content or a link's target, which the caller may keep. Expect ErrTooLarge.
func (c *Copy) Read(path string) ([]byte, error) {
	if f, ok := c.files[path]; ok && f.New.Exists() {
		if err := c.makeRoomFor(int64(len(f.New.Content))); err != nil {
			return nil, err
		}
		return bytes.Clone(f.New.Content), nil
	}
	stored, err := c.stored(path, c.root.Find(path))
	return stored.Content, err
}

// stored loads an entry of the commit.
func (c *Copy) stored(path string, e packstore.Entry) (change.Version, error) {
	if err := needContent(path, e); err != nil {
		return change.Version{}, err
	}
	if e.Object.Size > limits.FileBytes {
		return change.Version{}, ErrTooLarge
	}
	if err := c.makeRoomFor(e.Object.Size); err != nil {
		return change.Version{}, err
	}
	content, err := c.store.Read(e.Object, []byte{})
	if err != nil {
		return change.Version{}, c.cache.explain(err)
	}
	return change.Version{Mode: e.Mode, Hash: e.ID().String(), Content: content}, nil
}

func hasContent(mode change.FileMode) bool { return mode.IsFile() || mode == change.Link }

func needContent(path string, e packstore.Entry) error {
	switch e.Mode {
	case change.Absent:
		return fault.New(fault.NotFound, "%q does not exist.", path)
	case change.Folder:
		return fault.New(fault.Invalid, "%q is a folder, not a file.", path)
	case change.Submodule:
		return fault.New(fault.Invalid, "%q is a submodule, not a file.", path)
	}
	return nil
}

func describe(path string, e packstore.Entry) change.Entry {
	described := change.Entry{Path: path, Mode: e.Mode}
	if id := e.ID(); !id.IsZero() {
		described.Hash = id.String()
	}
	return described
}

func join(folder, name string) string {
	if folder == "" {
		return name
	}
	return folder + "/" + name
}
