package packstore

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"flightroom/internal/change"
	"flightroom/internal/fault"
	"flightroom/internal/limits"
)

// entryHeap is about what one entry takes in memory, beside its name.
const entryHeap = 80

// mapPaths reads the commit's trees, once, and notes which files may be searched.
func (u *unpacker) mapPaths() error {
	if u.root != nil {
		return nil
	}
	commit, err := u.content(u.commit, plumbing.CommitObject)
	if err != nil {
		return err
	}
	line, _, _ := bytes.Cut(commit, []byte("\n"))
	root, err := u.tree(plumbing.NewHash(strings.TrimPrefix(string(line), "tree ")), 1)
	if err != nil {
		return err
	}
	u.root = root
	u.classify(root, "")
	return nil
}

func (u *unpacker) classify(t *Tree, prefix string) {
	if u.trees[t.ID] == nil {
		return // An earlier download brought it, with all its files.
	}
	for _, e := range t.Entries {
		switch {
		case e.Tree != nil:
			u.classify(e.Tree, prefix+e.Name+"/")
		case !e.Mode.IsFile() || u.objects[e.Object.ID] == nil:
		case u.store.Unsearchable(prefix + e.Name):
			e.Object.secret = true
		default:
			e.Object.searchable = true
		}
	}
}

func (u *unpacker) content(id plumbing.Hash, kind plumbing.ObjectType) ([]byte, error) {
	o := u.object(id)
	if o == nil || o.kind != kind {
		return nil, ErrBroken
	}
	return u.bytes(o)
}

var (
	emptyTree  = &Tree{ID: Hash(plumbing.TreeObject, nil)}
	errTooDeep = tooLarge("its folders are nested more than %d deep", limits.TreeDepth)
	errTooMany = tooLarge("it has more than %d files and folders, or %d MB of paths", limits.TreeEntries, limits.TreePathBytes/limits.MiB)
	errBadTree = fault.New(fault.RepositoryUnreachable,
		"The branch has a folder that git could not check out, with an invalid or repeated name. Run git fsck on the repository and repair it.").Because("malformed")
)

// tree reads a tree and all below it. Each is read once however often it is
// repeated, and refused if walking it would pass a limit.
func (u *unpacker) tree(id plumbing.Hash, depth int) (*Tree, error) {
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
	content, err := u.content(id, plumbing.TreeObject)
	if err != nil {
		return nil, err
	}
	t := &Tree{ID: id, raw: string(content)}
	if u.heap += int64(len(content)); u.heap > limits.TreePathBytes {
		return nil, errTooMany
	}
	for rest := t.raw; rest != ""; {
		var e Entry
		if e, rest, err = u.entry(rest, depth); err != nil {
			return nil, err
		}
		t.Entries = append(t.Entries, e)
	}
	if !slices.IsSortedFunc(t.Entries, compareEntries) {
		slices.SortFunc(t.Entries, compareEntries)
	}
	switch t.measure(); {
	case t.repeatsName():
		return nil, errBadTree
	case t.depth > limits.TreeDepth:
		return nil, errTooDeep
	case t.paths > limits.TreeEntries || t.pathBytes > limits.TreePathBytes:
		return nil, errTooMany
	}
	u.trees[id] = t
	u.heap += entryHeap * int64(len(t.Entries))
	return t, nil
}

// entry reads the first entry of raw, and returns what follows it.
func (u *unpacker) entry(raw string, depth int) (e Entry, rest string, err error) {
	const idLength = len(plumbing.ZeroHash)
	head, rest, _ := strings.Cut(raw, "\x00")
	e.writtenMode, e.Name, _ = strings.Cut(head, " ")
	mode, err := strconv.ParseUint(e.writtenMode, 8, 32)
	if err != nil || len(rest) < idLength || e.Name == "" || e.Name == "." || e.Name == ".." || strings.Contains(e.Name, "/") {
		return e, "", errBadTree
	}
	if u.entries++; u.entries > limits.TreeEntries {
		return e, "", errTooMany
	}
	id := plumbing.Hash([]byte(rest[:idLength]))
	switch e.Mode = canonical(change.FileMode(mode)); e.Mode {
	case change.Folder:
		e.Tree, err = u.tree(id, depth+1)
	case change.Submodule:
		e.Object = &Object{ID: id}
	default:
		if e.Object = u.object(id); e.Object == nil {
			e.Object = &Object{ID: id}
			u.objects[id] = e.Object
		}
	}
	return e, rest[idLength:], err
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
