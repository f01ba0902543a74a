package workcopy

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/go-git/go-git/v5/plumbing"

	"flightroom/internal/domain/fault"
	"flightroom/internal/limits"
	"flightroom/internal/memory"
	"flightroom/internal/workcopy/packstore"
	"flightroom/internal/workcopy/smarthttp"
)

// offeredCommits is how many cached commits the host is told of, to send less.
const offeredCommits = 16

// session is one call's work on a slot. Each downloads for itself when its turn
// comes, so one caller's giving up costs the next only time.
type session struct {
	cache  *Cache
	slot   *slot
	marker marker
	host   *smarthttp.Client
	refs   *smarthttp.Refs
	caller context.Context
	// ctx also ends with the slot.
	ctx   context.Context
	leave func()
}

func (c *Cache) session(ctx context.Context, remote Remote) (*session, error) {
	host, err := c.client(remote)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return nil, errClosed
	}
	s := c.slot(remote.Key)
	s.callers++
	c.working.Add(1)
	joined, cancel := context.WithCancel(ctx)
	unlink := context.AfterFunc(s.alive, cancel)
	return &session{cache: c, slot: s, marker: markerOf(remote), host: host, caller: ctx, ctx: joined, leave: func() {
		unlink()
		cancel()
		c.mu.Lock()
		s.callers--
		c.mu.Unlock()
		c.working.Done()
	}}, nil
}

func (v *session) listRefs() (err error) {
	v.refs, err = v.host.Refs(v.ctx, smarthttp.UploadPack)
	return err
}

func (v *session) copyOf(commit plumbing.Hash, branch string) (*Copy, error) {
	cl, store, err := v.obtain(commit)
	// It waits only now, so that it holds neither the slot's turn nor a connection to the host.
	for short, ok := errors.AsType[shortage](err); ok; short, ok = errors.AsType[shortage](err) {
		if err := memory.Of(v.ctx).Need(v.marker.use(), short.bytes); err != nil {
			return nil, err
		}
		cl, store, err = v.obtain(commit)
	}
	if err != nil {
		return nil, err
	}
	now := time.Now()
	_ = os.Chtimes(filepath.Join(cl.folder, markerName), now, now) // It only orders eviction after a restart.
	return v.newCopy(cl, store, commit, branch), nil
}

// shortage breaks off a download for which there is no memory just now.
type shortage struct{ bytes int64 }

func (shortage) Error() string { return "no memory is free for the download" }

// use names a clone in a claim.
func (m marker) use() memory.Use { return memory.Use("clone " + m.Key) }

func (m marker) admit(ctx context.Context, objects int) error {
	bytes := int64(objects) * limits.UnpackingPerObject
	if !memory.Of(ctx).Try(m.use(), bytes) {
		return shortage{bytes}
	}
	return nil
}

// obtain returns a clone that has the commit. The caller releases it.
func (v *session) obtain(commit plumbing.Hash) (*clone, *packstore.Store, error) {
	select {
	case v.slot.turn <- struct{}{}:
	default:
		// Somebody else's download need not hold up a commit that is here already.
		if cl, store := v.hold(); store != nil && cl.marker == v.marker && store.Root(commit) != nil {
			return cl, store, nil
		} else if cl != nil {
			v.cache.release(cl)
		}
		select {
		case v.slot.turn <- struct{}{}:
		case <-v.ctx.Done():
			return nil, nil, v.ctx.Err()
		}
	}
	defer func() { <-v.slot.turn }()

	if cl, store := v.hold(); cl != nil {
		store, err := v.update(cl, store, commit)
		if err == nil {
			return cl, store, nil
		}
		if !curedByCloning(err) {
			v.cache.release(cl)
			return nil, nil, err
		}
		v.cache.options.Log.Debug("clone_replaced", "repository", v.marker.Key, "cause", err)
		v.discard(cl)
	}
	cl, store, err := v.cloneAfresh(commit)
	if errors.Is(err, fs.ErrNotExist) { // The folder was deleted just then.
		return v.cloneAfresh(commit)
	}
	return cl, store, err
}

// hold starts a use of the slot's clone, if there is one.
func (v *session) hold() (*clone, *packstore.Store) {
	v.cache.mu.Lock()
	defer v.cache.mu.Unlock()
	cl := v.slot.clone
	if cl == nil {
		return nil, nil
	}
	cl.users++
	cl.used = time.Now()
	return cl, cl.store
}

func (v *session) discard(cl *clone) {
	v.cache.mu.Lock()
	defer v.cache.mu.Unlock()
	cl.users--
	v.cache.retire(cl)
}

var errOutworn = errors.New("the clone is of another address, was changed from outside, or has outgrown its first download")

func curedByCloning(err error) bool {
	return errors.Is(err, errOutworn) || errors.Is(err, packstore.ErrBroken) || errors.Is(err, packstore.ErrFull) ||
		fault.Is(err, fault.RepositoryTooLarge) || diskError(err) != nil
}

// update brings the commit into an existing clone, opening that if need be.
func (v *session) update(cl *clone, store *packstore.Store, commit plumbing.Hash) (_ *packstore.Store, err error) {
	if cl.marker != v.marker {
		return nil, errOutworn
	}
	if store == nil {
		// Under a new name, the clone is lost to any other process that uses
		// this folder, and two never write to one file.
		folder := newFolderName(v.cache.options.Folder)
		if err := os.Rename(cl.folder, folder); err != nil {
			return nil, errOutworn
		}
		v.cache.mu.Lock()
		cl.folder = folder
		v.cache.mu.Unlock()
		if store, err = v.open(cl); err != nil {
			return nil, err
		}
	}
	switch {
	case !store.Intact():
		return nil, errOutworn
	case store.Root(commit) != nil:
		return store, nil
	case store.Bloated():
		return nil, errOutworn
	}
	return store, v.download(store, commit)
}

func (v *session) open(cl *clone) (*packstore.Store, error) {
	c := v.cache
	c.mu.Lock()
	c.bytes -= cl.bytes
	cl.bytes = 0 // The store reserves what it finds.
	c.mu.Unlock()
	store, err := packstore.Open(v.ctx, cl.folder, packstore.Options{
		MaxBytes: c.options.MaxCloneBytes, Unsearchable: c.options.Unsearchable, Admit: cl.admit,
		Reserve: func(bytes int64) error { return c.reserve(cl, bytes) },
	})
	c.mu.Lock()
	defer c.mu.Unlock()
	cl.store = store
	return store, err
}

func (v *session) cloneAfresh(commit plumbing.Hash) (*clone, *packstore.Store, error) {
	folder, err := makeCloneFolder(v.cache.options.Folder, v.marker)
	if err != nil {
		return nil, nil, err
	}
	cl := &clone{marker: v.marker, folder: folder, users: 1}
	store, err := v.open(cl)
	if err == nil {
		err = v.download(store, commit)
	}
	if err != nil {
		v.discard(cl)
		return nil, nil, err
	}
	v.cache.mu.Lock()
	defer v.cache.mu.Unlock()
	cl.used = time.Now()
	cl.retired = v.slot.alive.Err() != nil
	if !cl.retired {
		v.slot.clone = cl
	}
	return cl, store, nil
}

func (v *session) download(store *packstore.Store, commit plumbing.Hash) error {
	if v.refs == nil {
		if err := v.listRefs(); err != nil {
			return err
		}
	}
	return v.host.Download(v.ctx, v.refs, commit, store.Latest(offeredCommits), func(pack io.Reader) error {
		return store.Add(v.ctx, commit, pack)
	})
}
