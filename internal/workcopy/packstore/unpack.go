package packstore

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"sync/atomic"

	"github.com/go-git/go-git/v5/plumbing"

	"flightroom/internal/fault"
	"flightroom/internal/limits"
	"flightroom/internal/workcopy/linematch"
)

const (
	batchesInFlight = 4
	recentBytes     = 24 * limits.MiB
)

func tooLarge(format string, args ...any) error {
	return fault.New(fault.RepositoryTooLarge, "The repository is too large to work on: %s. Remove that from the branch, or use another branch.",
		fmt.Sprintf(format, args...))
}

// unpacker takes in one download. It changes nothing that the store's readers
// can reach, so a failure needs no undoing.
type unpacker struct {
	loader
	ctx      context.Context
	cancel   context.CancelCauseFunc
	received atomic.Int64 // the offset in "packs" that has been read up to
	inflated atomic.Int64

	commit  plumbing.Hash
	root    *Tree
	objects map[plumbing.Hash]*Object
	trees   map[plumbing.Hash]*Tree
	entries int
	heap    int64
	sawBlob bool

	byStart map[int64]*Object
	// Deltas whose base has not arrived wait for its offset or its id.
	awaitStart map[int64][]packed
	awaitID    map[plumbing.Hash][]packed
	// recent holds likely bases that the index does not.
	recent     map[*Object][]byte
	recentSize int
}

func newUnpacker(ctx context.Context, s *Store) *unpacker {
	u := &unpacker{
		objects: map[plumbing.Hash]*Object{}, trees: map[plumbing.Hash]*Tree{}, byStart: map[int64]*Object{},
		awaitStart: map[int64][]packed{}, awaitID: map[plumbing.Hash][]packed{}, recent: map[*Object][]byte{},
	}
	u.ctx, u.cancel = context.WithCancelCause(ctx)
	u.loader = loader{store: s, spend: u.spendAllowance, recall: u.recallRecent}
	return u
}

func (u *unpacker) spendAllowance(n int64) error {
	if u.inflated.Add(n) > limits.InflatedBytes+limits.InflatedPerByte*u.received.Load() {
		return tooLarge("its download expands to more than %d times its size", limits.InflatedPerByte)
	}
	return context.Cause(u.ctx)
}

// run inflates on this goroutine while another hashes, applies deltas and
// fills the index. It returns the offset at which the download ends.
func (u *unpacker) run(download io.Reader, start int64) (_ int64, err error) {
	defer u.cancel(nil)
	u.received.Store(start)
	s := &scanner{source: &source{Reader: download, u: u}, inflater: inflaters.Get().(*inflater)}
	defer inflaters.Put(s.inflater)
	s.in = bufio.NewReaderSize(s.source, readAhead)
	if u.commit, err = s.header(); err != nil {
		return 0, err
	}

	full, empty, done := make(chan *batch, batchesInFlight), make(chan *batch, batchesInFlight), make(chan struct{})
	for range batchesInFlight {
		empty <- &batch{}
	}
	go func() {
		defer close(done)
		for b := range full {
			for _, p := range b.items {
				if err := u.takeWithDependents(p); err != nil {
					u.cancel(err)
					break
				}
			}
			empty <- b
		}
	}()
	for s.left > 0 && u.ctx.Err() == nil {
		b := <-empty
		if err := s.fill(b); err != nil {
			u.cancel(err)
			break
		}
		full <- b
	}
	close(full)
	<-done

	if err := context.Cause(u.ctx); err != nil {
		return 0, err
	}
	if err := s.trailer(); err != nil {
		return 0, err
	}
	return s.position(), u.finish()
}

func (u *unpacker) takeWithDependents(p packed) error {
	for queue := []packed{p}; len(queue) > 0; {
		p, queue = queue[len(queue)-1], queue[:len(queue)-1]
		o, err := u.take(p)
		if err != nil {
			return err
		}
		if o != nil {
			u.byStart[p.start] = o
			queue = append(append(queue, u.awaitStart[p.start]...), u.awaitID[o.ID]...)
			delete(u.awaitStart, p.start)
			delete(u.awaitID, o.ID)
		}
	}
	return context.Cause(u.ctx)
}

// take records one object. It returns nil for a delta that has to wait.
func (u *unpacker) take(p packed) (*Object, error) {
	o := &Object{ID: p.id, kind: p.kind, Size: p.size, packedAt: p.dataAt}
	content := p.data
	switch {
	case p.kind.IsDelta():
		if o.base = u.baseOf(p); o.base == nil {
			return nil, nil
		}
		var err error
		if content, err = u.resolve(o, p.data); err != nil {
			return nil, err
		}
	case content != nil:
		o.ID = Hash(o.kind, content)
	}
	if o.kind == plumbing.BlobObject && !u.sawBlob {
		// Git sends every tree before any file, so the paths are known by now.
		// Where a host does otherwise, finish makes up for it.
		u.sawBlob = true
		if err := u.mapPaths(); err != nil && !errors.Is(err, ErrBroken) {
			return nil, err
		}
	}
	switch known := u.object(o.ID); {
	case known == nil:
		u.objects[o.ID] = o
	case known.kind != plumbing.InvalidObject:
		return known, nil
	default: // A tree points at it already.
		o.searchable, o.secret = known.searchable, known.secret
		*known, o = *o, known
	}
	if err := u.addToIndex(o, content); err != nil {
		return nil, err
	}
	if o.base != nil {
		u.remember(o, content)
	}
	return o, nil
}

func (u *unpacker) object(id plumbing.Hash) *Object {
	if o := u.objects[id]; o != nil {
		return o
	}
	return u.store.objects[id]
}

// baseOf returns a delta's base, or sets the delta aside until that arrives.
func (u *unpacker) baseOf(p packed) *Object {
	p.data = nil // Its buffer will be used again.
	if p.kind == plumbing.OFSDeltaObject {
		if u.byStart[p.baseAt] == nil {
			u.awaitStart[p.baseAt] = append(u.awaitStart[p.baseAt], p)
		}
		return u.byStart[p.baseAt]
	}
	if base := u.object(p.baseID); base != nil && base.kind != plumbing.InvalidObject {
		return base
	}
	u.awaitID[p.baseID] = append(u.awaitID[p.baseID], p)
	return nil
}

// resolve applies a delta and names the result, which it returns unless that is too large to hold.
func (u *unpacker) resolve(o *Object, delta []byte) ([]byte, error) {
	if o.kind, o.chain = o.base.kind, o.base.chain+1; o.chain > limits.DeltaChain {
		return nil, ErrBroken
	}
	if err := u.spend(o.base.Size); err != nil {
		return nil, err
	}
	base, err := u.load(o.base)
	if err != nil {
		return nil, err
	}
	defer base.release()
	u.remember(o.base, base.data)
	content, err := u.build(o, base, delta)
	if err != nil {
		return nil, err
	}
	defer content.release()
	sum := newHash(o.kind, o.Size)
	err = content.copyTo(sum, 0, o.Size)
	o.ID = plumbing.Hash(sum.Sum(nil))
	return content.data, err
}

func (u *unpacker) remember(o *Object, content []byte) {
	if o.Indexed || content == nil || u.recent[o] != nil {
		return
	}
	if u.recentSize += len(content); u.recentSize > recentBytes {
		clear(u.recent)
		u.recentSize = len(content)
	}
	u.recent[o] = content
}

func (u *unpacker) recallRecent(o *Object) ([]byte, bool) {
	if content, ok := u.recent[o]; ok {
		return content, true
	}
	if tree := u.store.trees[o.ID]; tree != nil {
		return []byte(tree.raw), true
	}
	return nil, false
}

func (u *unpacker) belongsInIndex(o *Object) bool {
	return o.searchable && !o.secret && !o.Indexed && !o.Binary && o.Size <= limits.FileBytes &&
		u.store.index.size+o.Size <= limits.IndexBytes+limits.IndexPerByte*u.received.Load()
}

func (u *unpacker) addToIndex(o *Object, content []byte) error {
	if !u.belongsInIndex(o) {
		return nil
	}
	if o.Binary = bytes.IndexByte(content, 0) >= 0; o.Binary {
		return nil
	}
	o.textAt, o.checksum, o.Summary = u.store.index.size, crc32.Checksum(content, castagnoli), linematch.Summarize(content)
	o.Indexed = true
	u.heap += 8 * int64(len(o.Summary))
	_, err := u.store.index.Write(content)
	return err
}

// finish checks that the commit is whole, and indexes the files that came before their paths.
func (u *unpacker) finish() error {
	if len(u.awaitStart)+len(u.awaitID) > 0 {
		return ErrBroken
	}
	if err := u.mapPaths(); err != nil {
		return err
	}
	for _, o := range u.objects {
		if o.kind == plumbing.InvalidObject || (o.searchable || o.secret) && o.kind != plumbing.BlobObject {
			return ErrBroken
		}
		if u.belongsInIndex(o) {
			content, err := u.bytes(o)
			if err == nil {
				err = u.addToIndex(o, content)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}
