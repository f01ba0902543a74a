// Package packstore keeps one clone's objects, in two files that only grow.
//
// The file "packs" is the truth: every download as it came, after the id of the
// commit that it was for. The file "index" holds the searchable files' text,
// inflated. The rest, which is the trees and where each object lies, is in
// memory. A download fills all three in one pass, and Open makes the same pass
// over the stored downloads, so nothing on disk is ever trusted unchecked.
package packstore

import (
	"bytes"
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-git/go-git/v5/plumbing"

	"flightroom/internal/limits"
)

const (
	packsName   = "packs"
	indexName   = "index"
	spoolPrefix = "spool-"
)

var (
	// ErrBroken means that a pack is malformed or lacks part of its commit.
	ErrBroken = errors.New("the pack is malformed or incomplete")
	// ErrFull means that the downloads would pass Options.MaxBytes.
	ErrFull = errors.New("the downloads pass the size limit")
)

// Options are a store's rules.
type Options struct {
	// MaxBytes bounds the downloads together.
	MaxBytes int64
	// Unsearchable names the paths whose text stays out of the index.
	Unsearchable func(path string) bool
	// Admit, if not nil, is asked before a download of that many objects is taken in.
	Admit func(ctx context.Context, objects int) error
	// Reserve is asked before the files grow, and told, with a negative number,
	// when they shrink.
	Reserve func(bytes int64) error
}

// Store is one clone. Add, Intact and Bloated are for one goroutine at a time;
// the other methods are safe beside them.
type Store struct {
	Options
	folder       string
	packs, index *file

	objects     map[plumbing.Hash]*Object
	trees       map[plumbing.Hash]*Tree
	firstWeight int64

	heap    atomic.Int64
	damaged atomic.Bool

	mu      sync.Mutex
	roots   map[plumbing.Hash]*Tree
	commits map[plumbing.Hash]*Object
	tips    []plumbing.Hash
}

// Open opens the store in a folder, which may be empty. It keeps the stored
// downloads up to the first that is damaged or unfinished.
func Open(ctx context.Context, folder string, options Options) (*Store, error) {
	s := &Store{
		Options: options, folder: folder,
		objects: map[plumbing.Hash]*Object{}, trees: map[plumbing.Hash]*Tree{}, roots: map[plumbing.Hash]*Tree{},
		commits: map[plumbing.Hash]*Object{},
	}
	var err error
	if err = os.RemoveAll(filepath.Join(folder, indexName)); err != nil {
		return nil, err
	}
	if s.packs, err = openFile(filepath.Join(folder, packsName), options.Reserve); err != nil {
		return nil, err
	}
	if s.index, err = openFile(filepath.Join(folder, indexName), options.Reserve); err != nil {
		s.packs.Close()
		return nil, err
	}
	if err := s.replay(ctx); err != nil {
		_ = s.Reserve(-s.Close())
		return nil, err
	}
	return s, nil
}

func (s *Store) replay(ctx context.Context) error {
	var end int64
	for end < s.packs.size {
		next, err := s.unpack(ctx, io.NewSectionReader(s.packs, end, s.packs.size-end), end)
		if errors.Is(err, ErrBroken) || errors.Is(err, ErrFull) {
			break
		} else if err != nil {
			return err
		}
		end = next
	}
	s.seal(end)
	return nil
}

// Add stores a pack, thin or not, that completes a commit. After an error the
// store is as it was. The reader's own errors are returned unchanged.
func (s *Store) Add(ctx context.Context, commit plumbing.Hash, pack io.Reader) error {
	start := s.packs.size
	end, err := s.unpack(ctx, io.TeeReader(io.MultiReader(bytes.NewReader(commit[:]), pack), s.packs), start)
	if err != nil {
		end = start
	}
	s.seal(end)
	return err
}

// unpack takes in the download that lies at start, and returns where it ends.
func (s *Store) unpack(ctx context.Context, download io.Reader, start int64) (int64, error) {
	indexed := s.index.size
	u := newUnpacker(ctx, s)
	end, err := u.run(download, start)
	if err != nil {
		s.index.cut(indexed)
		return 0, err
	}
	maps.Copy(s.objects, u.objects)
	maps.Copy(s.trees, u.trees)
	s.heap.Add(u.heap + int64(len(u.objects))*objectHeap)
	if start == 0 {
		s.firstWeight = end + s.index.size + s.heap.Load()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.roots[u.commit] = u.root
	s.commits[u.commit] = s.objects[u.commit]
	s.tips = append(s.tips, u.commit)
	return end, nil
}

// seal ends the downloads at an offset, and dates both files back so that any
// write from outside shows, however coarse the file system's clock.
func (s *Store) seal(end int64) {
	s.packs.cut(end)
	past := time.Now().Add(-time.Minute)
	s.packs.backdate(past)
	s.index.backdate(past)
}

// Intact reports whether the files are still there and as the store left them.
func (s *Store) Intact() bool { return !s.damaged.Load() && s.packs.untouched() && s.index.untouched() }

// Damaged reports whether a read has met damage. Unlike Intact, it does not look at the disk.
func (s *Store) Damaged() bool { return s.damaged.Load() }

// Bloated reports whether later downloads have added half again to the first.
func (s *Store) Bloated() bool {
	return s.packs.size+s.index.size+s.heap.Load() > s.firstWeight*3/2+limits.CloneSlack
}

// Heap estimates the memory that the store holds.
func (s *Store) Heap() int64 { return s.heap.Load() }

// Root returns the tree of a commit that was added, or nil.
func (s *Store) Root(commit plumbing.Hash) *Tree {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.roots[commit]
}

// Commit returns the object of a commit that was added, or nil.
func (s *Store) Commit(id plumbing.Hash) *Object {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.commits[id]
}

// Latest returns up to n of the commits that were added last.
func (s *Store) Latest(n int) []plumbing.Hash {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.tips[max(len(s.tips)-n, 0):])
}

// Close closes the store and deletes its index, which Open builds again. It
// returns the bytes that this frees, and does not call Reserve.
func (s *Store) Close() (freed int64) {
	s.packs.Close()
	return s.index.discard()
}

// Tidy deletes what a store that was never closed left in its folder, and
// returns the size of the downloads, which stay.
func Tidy(folder string) (int64, error) {
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		if entry.Name() == indexName || strings.HasPrefix(entry.Name(), spoolPrefix) {
			_ = os.Remove(filepath.Join(folder, entry.Name())) // It goes with the folder at the latest.
		}
	}
	if err != nil {
		return 0, err
	}
	info, err := os.Stat(filepath.Join(folder, packsName))
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}
