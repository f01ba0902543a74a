package packstore

import (
	"bytes"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/limits"
)

// Git mostly sends a tree before what it holds. So trees are read from the top
// down as they arrive, and a file's path, which decides whether its text may
// enter the index, is known by the time the file is inflated.

// entryHeap is about what one entry takes in memory, beside its name.
const entryHeap = 80

var (
	emptyTree  = &Tree{ID: Hash(plumbing.TreeObject, nil)}
	errTooDeep = tooLarge("its folders are nested more than %d deep", limits.TreeDepth)
	errTooMany = tooLarge("it has more than %d files and folders, or %d MB of paths", limits.TreeEntries, limits.TreePathBytes/limits.MiB)
	errBadTree = fault.New(fault.RepositoryUnreachable,
		"The branch has a folder that git could not check out, with an invalid or repeated name. Run git fsck on the repository and repair it.").Because("malformed")
)

// sighting is where a tree was first seen.
type sighting struct {
	prefix string
	depth  int
	read   bool
}

func (u *unpacker) readCommit(o *Object) error {
	commit, err := u.bytes(o)
	if err != nil {
		return err
	}
	line, _, _ := bytes.Cut(commit, []byte("\n"))
	u.root, err = u.expectTree(plumbing.NewHash(strings.TrimPrefix(string(line), "tree ")), "", 1)
	return err
}

// expectTree returns the one Tree for an id, to be read now or when it arrives.
func (u *unpacker) expectTree(id plumbing.Hash, prefix string, depth int) (*Tree, error) {
	switch {
	case u.trees[id] != nil:
		return u.trees[id], nil
	case u.store.trees[id] != nil:
		return u.store.trees[id], nil
	case id == emptyTree.ID: // Every git knows it, so a host need not send it.
		return emptyTree, nil
	case depth > limits.TreeDepth:
		return nil, errTooDeep
	}
	t := &Tree{ID: id}
	u.trees[id] = t
	u.sightings[t] = &sighting{prefix: prefix, depth: depth}
	if o := u.object(id); o != nil && o.kind == plumbing.TreeObject {
		return t, u.readTree(t, o)
	}
	return t, nil
}

func (u *unpacker) readTree(t *Tree, o *Object) error {
	content, err := u.bytes(o)
	if err != nil {
		return err
	}
	at := u.sightings[t]
	t.raw = string(content)
	at.read = true
	for rest := t.raw; rest != ""; {
		var e Entry
		var id plumbing.Hash
		if e, id, rest, err = cutEntry(rest); err != nil {
			return err
		}
		u.entries, u.pathBytes = u.entries+1, u.pathBytes+len(at.prefix)+len(e.writtenMode)+len(e.Name)
		if u.entries > limits.TreeEntries || u.pathBytes > limits.TreePathBytes {
			return errTooMany
		}
		if err := u.link(&e, id, at); err != nil {
			return err
		}
		t.Entries = append(t.Entries, e)
	}
	if !slices.IsSortedFunc(t.Entries, compareEntries) {
		slices.SortFunc(t.Entries, compareEntries)
	}
	if t.repeatsName() {
		return errBadTree
	}
	u.heap += int64(len(t.raw) + entryHeap*len(t.Entries))
	return nil
}

// cutEntry reads the first entry of a tree's content, and returns what follows it.
func cutEntry(raw string) (e Entry, id plumbing.Hash, rest string, err error) {
	head, rest, _ := strings.Cut(raw, "\x00")
	e.writtenMode, e.Name, _ = strings.Cut(head, " ")
	mode, err := strconv.ParseUint(e.writtenMode, 8, 32)
	if err != nil || len(rest) < len(id) || e.Name == "" || e.Name == "." || e.Name == ".." || strings.Contains(e.Name, "/") {
		return e, id, "", errBadTree
	}
	e.Mode = canonical(change.FileMode(mode))
	copy(id[:], rest)
	return e, id, rest[len(id):], nil
}

// link points an entry at its tree or object, which may be yet to arrive.
func (u *unpacker) link(e *Entry, id plumbing.Hash, at *sighting) (err error) {
	switch e.Mode {
	case change.Folder:
		e.Tree, err = u.expectTree(id, at.prefix+e.Name+"/", at.depth+1)
		return err
	case change.Submodule:
		e.Object = &Object{ID: id}
		return nil
	}
	e.Object = u.object(id)
	if e.Object == nil {
		e.Object = &Object{ID: id}
		u.objects[id] = e.Object
	}
	return u.classify(*e, at.prefix)
}

// classify notes whether a new file may be searched at a path, and makes the index agree.
func (u *unpacker) classify(e Entry, prefix string) error {
	o := e.Object
	switch {
	case !e.Mode.IsFile() || u.objects[o.ID] == nil:
		return nil
	case u.store.Unsearchable(prefix + e.Name):
		o.secret = true
		return u.dropFromIndex(o)
	}
	o.searchable = true
	if !u.belongsInIndex(o) {
		return nil
	}
	content, err := u.bytes(o)
	if err != nil {
		return err
	}
	return u.addToIndex(o, content)
}

// checkTree makes sure that all below a tree has arrived, and that walking it
// would pass no limit. It visits each tree once, however often it is repeated.
func (u *unpacker) checkTree(t *Tree, depth int) error {
	switch at := u.sightings[t]; {
	case at == nil || t.depth > 0:
		return nil
	case !at.read:
		return ErrBroken
	case depth > limits.TreeDepth:
		return errTooDeep
	}
	for _, e := range t.Entries {
		if e.Tree != nil {
			if err := u.checkTree(e.Tree, depth+1); err != nil {
				return err
			}
		} else if e.Mode != change.Submodule && e.Object.kind != plumbing.BlobObject {
			return ErrBroken
		}
	}
	switch t.measure(); {
	case t.depth > limits.TreeDepth:
		return errTooDeep
	case t.paths > limits.TreeEntries || t.pathBytes > limits.TreePathBytes:
		return errTooMany
	}
	return nil
}

// classifyRepeats sees to the files of trees that lie at more than one path.
func (u *unpacker) classifyRepeats(t *Tree, prefix string) (err error) {
	at := u.sightings[t]
	if at == nil {
		return nil // An earlier download brought it, with all its files.
	}
	for _, e := range t.Entries {
		if e.Tree != nil {
			err = u.classifyRepeats(e.Tree, prefix+e.Name+"/")
		} else if prefix != at.prefix {
			err = u.classify(e, prefix)
		}
		if err != nil {
			return err
		}
	}
	return context.Cause(u.ctx)
}

// canonical reads a mode as git does, which once wrote others such as 100664.
func canonical(mode change.FileMode) change.FileMode {
	const kindBits, fileKind, ownerMayRun = 0o170000, 0o100000, 0o100
	switch kind := mode & kindBits; {
	case kind == change.Folder || kind == change.Link:
		return kind
	case kind != fileKind:
		return change.Submodule
	case mode&ownerMayRun != 0:
		return change.Executable
	}
	return change.Regular
}
