package packstore

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"sync/atomic"

	"github.com/go-git/go-git/v5/plumbing"

	"flightroom/internal/domain/fault"
	"flightroom/internal/limits"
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

	commit             plumbing.Hash
	root               *Tree
	objects            map[plumbing.Hash]*Object
	trees              map[plumbing.Hash]*Tree
	sightings          map[*Tree]*sighting
	heap               int64
	entries, pathBytes int

	byStart map[int64]*Object
	// Deltas whose base has not arrived wait for its offset or its id.
	awaitStart map[int64][]packed
	awaitID    map[plumbing.Hash][]packed
	// recent holds content that the index does not, as bases and files of unknown path are soon needed again.
	recent     map[*Object][]byte
	recentSize int
}

func newUnpacker(ctx context.Context, s *Store) *unpacker {
	u := &unpacker{
		objects: map[plumbing.Hash]*Object{}, trees: map[plumbing.Hash]*Tree{}, sightings: map[*Tree]*sighting{}, byStart: map[int64]*Object{},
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
	if admit := u.store.Admit; admit != nil {
		if err := admit(u.ctx, int(s.left)); err != nil {
			return 0, err
		}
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
		p = queue[len(queue)-1]
		queue = queue[:len(queue)-1]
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
		o.base = u.baseOf(p)
		if o.base == nil {
			return nil, nil
		}
		var err error
		if content, err = u.resolve(o, p.data); err != nil {
			return nil, err
		}
	case content != nil:
		o.ID = Hash(o.kind, content)
	}
	switch known := u.object(o.ID); {
	case known == nil:
		u.objects[o.ID] = o
	case known.kind != plumbing.InvalidObject:
		return known, nil
	default: // A tree points at it already.
		o.searchable = known.searchable
		o.secret = known.secret
		*known, o = *o, known
	}
	return o, u.use(o, content)
}

// use puts an object that has just arrived where it belongs.
func (u *unpacker) use(o *Object, content []byte) error {
	if u.belongsInIndex(o) {
		return u.addToIndex(o, content)
	}
	u.remember(o, bytes.Clone(content))
	switch {
	case o.ID == u.commit && o.kind == plumbing.CommitObject:
		return u.readCommit(o)
	case u.trees[o.ID] != nil && o.kind == plumbing.TreeObject:
		return u.readTree(u.trees[o.ID], o)
	}
	return nil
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
	o.kind = o.base.kind
	o.chain = o.base.chain + 1
	if o.chain > limits.DeltaChain {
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
	u.recentSize += len(content)
	if u.recentSize > recentBytes {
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

// finish checks that the commit is whole.
func (u *unpacker) finish() error {
	// A host that sends history may have sent the commit with an earlier one.
	if o := u.store.objects[u.commit]; o != nil && o.kind == plumbing.CommitObject {
		if err := u.readCommit(o); err != nil {
			return err
		}
	}
	if u.root == nil || len(u.awaitStart)+len(u.awaitID) > 0 {
		return ErrBroken
	}
	if err := u.checkTree(u.root, 1); err != nil {
		return err
	}
	return u.classifyRepeats(u.root, "")
}
