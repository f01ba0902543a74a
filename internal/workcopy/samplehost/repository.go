package samplehost

import (
	"fmt"
	"io/fs"
	"sort"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/storage/memory"
)

type repository struct {
	objects *memory.Storage
	refs    map[plumbing.ReferenceName]plumbing.Hash
}

func newRepository(files map[string]string) (*repository, error) {
	for path := range files {
		if !fs.ValidPath(path) || path == "." {
			return nil, fmt.Errorf("%q is not a path inside a repository", path)
		}
	}
	repo := &repository{objects: memory.NewStorage(), refs: map[plumbing.ReferenceName]plumbing.Hash{}}
	tree, err := repo.storeTree(files)
	if err != nil {
		return nil, err
	}
	author := object.Signature{Name: "Sample", Email: "sample@example.com", When: time.Now()}
	repo.refs[plumbing.Main], err = repo.store((&object.Commit{Author: author, Committer: author, Message: "Add the sample\n", TreeHash: tree}).Encode)
	return repo, err
}

func (r *repository) storeTree(files map[string]string) (plumbing.Hash, error) {
	var tree object.Tree
	folders := map[string]map[string]string{}
	for path, content := range files {
		if folder, rest, nested := strings.Cut(path, "/"); nested {
			if folders[folder] == nil {
				folders[folder] = map[string]string{}
			}
			folders[folder][rest] = content
			continue
		}
		id, err := r.store(blob(content))
		if err != nil {
			return id, err
		}
		tree.Entries = append(tree.Entries, object.TreeEntry{Name: path, Mode: filemode.Regular, Hash: id})
	}
	for folder, below := range folders {
		if _, clash := files[folder]; clash {
			return plumbing.ZeroHash, fmt.Errorf("%q is both a file and a folder", folder)
		}
		id, err := r.storeTree(below)
		if err != nil {
			return id, err
		}
		tree.Entries = append(tree.Entries, object.TreeEntry{Name: folder, Mode: filemode.Dir, Hash: id})
	}
	sort.Sort(object.TreeEntrySorter(tree.Entries))
	return r.store(tree.Encode)
}

func blob(content string) func(plumbing.EncodedObject) error {
	return func(o plumbing.EncodedObject) error {
		o.SetType(plumbing.BlobObject)
		w, err := o.Writer()
		if err == nil {
			_, err = w.Write([]byte(content))
		}
		return err
	}
}

func (r *repository) store(encode func(plumbing.EncodedObject) error) (plumbing.Hash, error) {
	o := r.objects.NewEncodedObject()
	if err := encode(o); err != nil {
		return plumbing.ZeroHash, err
	}
	return r.objects.SetEncodedObject(o)
}
