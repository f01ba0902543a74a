// Package workcopy gives jobs their view of a repository: a commit plus edits
// in memory. Nothing is checked out and no process is started. It keeps a cache
// of shallow clones, searches them, makes commits, and pushes them by
// compare-and-swap. The cache is disposable: it may be damaged or deleted at any time.
package workcopy

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"math"
	"net/http"
	"slices"
	"sync"
	"time"

	"flightroom/internal/limits"
	"flightroom/internal/memory"
	"flightroom/internal/workcopy/packstore"
)

// Options configure a Cache.
type Options struct {
	Folder string
	// MaxCloneBytes bounds one repository's download. Zero means no limit.
	MaxCloneBytes int64
	// MaxTotalBytes bounds all clones with their search indexes. The least
	// recently used go before a download would pass it. Zero means no limit.
	MaxTotalBytes int64
	// EvictAfter is how long Sweep keeps an unused clone. Zero means for ever.
	EvictAfter time.Duration
	HTTP       *http.Client
	Log        *slog.Logger
	// Unsearchable names credential files, which are kept out of the index and
	// of search. It must be safe for concurrent use.
	Unsearchable func(path string) bool
}

// Cache holds the clones. It is safe for concurrent use.
type Cache struct {
	options Options
	silence time.Duration
	// working counts the calls that may write to the folder.
	working sync.WaitGroup

	mu     sync.Mutex
	closed bool
	slots  map[string]*slot
	bytes  int64
}

// slot is one repository's place in the cache.
type slot struct {
	// turn is held while the clone is opened, checked or added to.
	turn chan struct{}
	// alive ends when the repository is removed or the cache is closed.
	alive context.Context
	end   context.CancelFunc

	callers int
	clone   *clone
}

// clone is one folder. The cache's mutex guards its fields.
type clone struct {
	marker
	folder string
	// store is nil while the clone is closed.
	store *packstore.Store
	bytes int64
	used  time.Time
	users int
	// retired means that its last user deletes it.
	retired bool
}

// Stats is the size of the cache.
type Stats struct {
	Clones int
	Bytes  int64
}

var (
	errClosed = errors.New("the clone cache is closed")
	errNoRoom = errors.New("the clones in use fill the cache")
)

// Open opens the cache in a folder, making it if need be, and takes over the
// clones that an earlier run left. It refuses the root and a home folder.
func Open(options Options) (*Cache, error) {
	options.MaxCloneBytes = cmp.Or(options.MaxCloneBytes, math.MaxInt64)
	options.MaxTotalBytes = cmp.Or(options.MaxTotalBytes, math.MaxInt64)
	options.EvictAfter = cmp.Or(options.EvictAfter, math.MaxInt64)
	options.HTTP = cmp.Or(options.HTTP, &http.Client{})
	options.Log = cmp.Or(options.Log, slog.New(slog.DiscardHandler))
	if options.Unsearchable == nil {
		options.Unsearchable = func(string) bool { return false }
	}
	var err error
	if options.Folder, err = PrepareFolder(options.Folder); err != nil {
		return nil, err
	}
	clones, err := findClones(options.Folder)
	if err != nil {
		return nil, err
	}
	c := &Cache{options: options, silence: limits.HostSilence, slots: map[string]*slot{}}
	slices.SortFunc(clones, byUse)
	for _, found := range clones {
		s := c.slot(found.Key)
		c.retire(s.clone)
		s.clone = found
		c.bytes += found.bytes
	}
	return c, nil
}

// Close stops downloads and waits for them. Open copies work until they are closed.
func (c *Cache) Close() error {
	c.mu.Lock()
	c.closed = true
	for _, s := range c.slots {
		s.end()
	}
	c.mu.Unlock()
	c.working.Wait()

	c.mu.Lock()
	defer c.mu.Unlock()
	for _, cl := range c.idle() {
		c.closeStore(cl)
	}
	return nil
}

// Remove deletes a repository's clone once its readers finish, and cancels a download in progress.
func (c *Cache) Remove(key string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if s := c.slots[key]; s != nil {
		s.end()
		c.retire(s.clone)
		delete(c.slots, key)
	}
}

// Sweep deletes the clones that have been idle too long, those over the budget,
// and those whose key keep rejects. A nil keep rejects none.
func (c *Cache) Sweep(keep func(key string) bool) {
	c.mu.Lock()
	for _, cl := range c.idle() {
		if time.Since(cl.used) > c.options.EvictAfter || !isMarked(cl.folder) {
			c.retire(cl)
		}
	}
	c.makeRoom(0)
	var keys []string
	for key, s := range c.slots {
		if s.clone == nil && s.callers == 0 {
			s.end()
			delete(c.slots, key)
		} else {
			keys = append(keys, key)
		}
	}
	c.mu.Unlock()

	for _, key := range keys {
		if keep != nil && !keep(key) {
			c.Remove(key)
		}
	}
}

// Stats does no I/O.
func (c *Cache) Stats() Stats {
	c.mu.Lock()
	defer c.mu.Unlock()
	stats := Stats{Bytes: c.bytes}
	for _, s := range c.slots {
		if s.clone != nil {
			stats.Clones++
		}
	}
	return stats
}

// reserve accounts for a clone's growing or shrinking.
func (c *Cache) reserve(cl *clone, bytes int64) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if bytes > 0 && !c.makeRoom(bytes) {
		return errNoRoom
	}
	cl.bytes += bytes
	c.bytes += bytes
	return nil
}

// release ends one use of a clone. Those that nobody uses stay open within a sixth of the memory.
func (c *Cache) release(cl *clone) {
	c.mu.Lock()
	defer c.mu.Unlock()
	cl.users--
	if cl.retired {
		c.retire(cl)
	}
	var open int
	var heap int64
	for _, other := range slices.Backward(c.idle()) {
		if other.store != nil {
			open++
			heap += other.store.Heap()
			if c.closed || open > limits.IdleClones || open > 1 && heap > memory.Limit()/6 {
				c.closeStore(other)
			}
		}
	}
}

// The methods below need the mutex.

func (c *Cache) slot(key string) *slot {
	s := c.slots[key]
	if s == nil {
		s = &slot{turn: make(chan struct{}, 1)}
		s.alive, s.end = context.WithCancel(context.Background())
		c.slots[key] = s
	}
	return s
}

// idle returns the clones that nobody uses, the least recently used first.
func (c *Cache) idle() []*clone {
	var clones []*clone
	for _, s := range c.slots {
		if s.clone != nil && s.clone.users == 0 {
			clones = append(clones, s.clone)
		}
	}
	slices.SortFunc(clones, byUse)
	return clones
}

func byUse(a, b *clone) int { return a.used.Compare(b.used) }

func (c *Cache) makeRoom(bytes int64) bool {
	fits := func() bool { return c.bytes+bytes <= c.options.MaxTotalBytes }
	if fits() {
		return true
	}
	for _, cl := range c.idle() {
		c.retire(cl)
		if fits() {
			return true
		}
	}
	return false
}

// retire takes a clone out of its slot, and deletes it if nobody uses it.
func (c *Cache) retire(cl *clone) {
	if cl == nil {
		return
	}
	cl.retired = true
	if s := c.slots[cl.Key]; s != nil && s.clone == cl {
		s.clone = nil
	}
	if cl.users > 0 {
		return
	}
	c.closeStore(cl)
	c.bytes -= cl.bytes
	cl.bytes = 0
	if err := deleteClone(cl.folder); err != nil {
		c.options.Log.Warn("clone_not_deleted", "repository", cl.Key, "error", err)
	}
}

// closeStore frees a clone's memory, descriptors and index, and keeps its downloads.
func (c *Cache) closeStore(cl *clone) {
	if cl.store != nil {
		freed := cl.store.Close()
		cl.store, cl.bytes, c.bytes = nil, cl.bytes-freed, c.bytes-freed
	}
}
