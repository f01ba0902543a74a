package workcopy

import (
	"bytes"
	"context"
	"errors"
	"iter"
	"regexp"
	"runtime"
	"sync"
	"sync/atomic"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/charset"
	"flightroom/internal/limits"
	"flightroom/internal/workcopy/linematch"
	"flightroom/internal/workcopy/packstore"
)

// Files are matched in batches that double in size: small at first, for the
// caller who stops early, and then large enough to keep every core busy.
const (
	firstBatch   = 128 * limits.KiB
	largestBatch = 16 * limits.MiB
	// fileCost is what opening a file counts for, in bytes of text.
	fileCost    = 2 * limits.KiB
	mostWorkers = 8
)

// Search yields the files at or below folder that have a matching line, in the
// order of Walk, with up to limits.SearchHits+1 lines each. A line is matched
// without its ending, and the first without a BOM. UTF-16 is decoded. It skips links, binary and
// oversized files, unsearchable paths, and paths that keep, if not nil, rejects.
// Edits made during the search do not show in it.
func (c *Copy) Search(ctx context.Context, pattern *regexp.Regexp, folder string, keep func(path string) bool) iter.Seq2[change.Match, error] {
	return func(yield func(change.Match, error) bool) {
		prepared, err := linematch.Prepare(pattern)
		if err = errors.Join(err, ctx.Err()); err != nil {
			yield(change.Match{}, err)
			return
		}
		s := &search{copy: c, edits: c.files, pattern: prepared, keep: keep, yield: yield, limit: firstBatch, barren: map[*packstore.Object]bool{}}
		more := walk(folder, c.root.Find(folder), s.mayMatch, func(path string, e packstore.Entry) bool {
			s.consider(path, e)
			return s.size < s.limit || s.flush(ctx)
		})
		if more {
			s.flush(ctx)
		}
	}
}

type search struct {
	copy    *Copy
	edits   map[string]change.File
	pattern *linematch.Pattern
	keep    func(string) bool
	yield   func(change.Match, error) bool

	batch       []candidate
	size, limit int64
	workers     []*worker
	// barren is the content that had no match, which may lie at many paths.
	barren map[*packstore.Object]bool
}

type candidate struct {
	path  string
	entry packstore.Entry
	lines []int
	err   error
}

type worker struct {
	matcher *linematch.Matcher
	buffer  []byte
}

// mayMatch rules out what it can without a path or a read.
func (s *search) mayMatch(e packstore.Entry) bool {
	o := e.Object
	return e.Tree != nil || e.Mode.IsFile() && !o.Binary && o.Size <= limits.FileBytes && s.pattern.MayMatch(o.Summary)
}

func (s *search) consider(path string, e packstore.Entry) {
	if s.mayMatch(e) && !s.barren[e.Object] && (s.keep == nil || s.keep(path)) && !s.copy.cache.options.Unsearchable(path) {
		s.batch = append(s.batch, candidate{path: path, entry: e})
		s.size += e.Object.Size + fileCost
	}
}

// flush matches the batch and yields its hits. No goroutine outlives the matching.
func (s *search) flush(ctx context.Context) bool {
	for _, file := range s.batch {
		if err := s.copy.makeRoomFor(file.entry.Object.Size); err != nil {
			s.yield(change.Match{}, err)
			return false
		}
	}
	for len(s.workers) < min(runtime.GOMAXPROCS(0), mostWorkers, len(s.batch)) {
		s.workers = append(s.workers, &worker{matcher: s.pattern.Matcher()})
	}
	var next atomic.Int64
	var group sync.WaitGroup
	for _, w := range s.workers {
		group.Go(func() {
			for i := next.Add(1) - 1; i < int64(len(s.batch)) && ctx.Err() == nil; i = next.Add(1) - 1 {
				s.match(ctx, w, &s.batch[i])
			}
		})
	}
	group.Wait()
	if err := ctx.Err(); err != nil {
		s.yield(change.Match{}, err)
		return false
	}
	for i := range s.batch {
		if !s.report(&s.batch[i]) {
			return false
		}
	}
	s.batch, s.size, s.limit = s.batch[:0], 0, min(2*s.limit, largestBatch)
	return true
}

func (s *search) match(ctx context.Context, w *worker, file *candidate) {
	o := file.entry.Object
	if text := s.read(w, file); file.err == nil && (o.Indexed || bytes.IndexByte(text, 0) < 0) {
		file.lines = w.matcher.Lines(ctx, text, o.Summary, limits.SearchHits+1)
	}
}

func (s *search) report(file *candidate) bool {
	var text []byte
	if len(file.lines) > 0 {
		// Reading it again costs less than keeping every file of the batch.
		text = s.read(s.workers[0], file)
	}
	switch {
	case file.err != nil:
		s.yield(change.Match{}, s.copy.cache.explain(file.err))
		return false
	case len(file.lines) == 0:
		s.barren[file.entry.Object] = true
		return true
	}
	return s.yield(change.Match{Entry: describe(file.path, file.entry), Content: text, Lines: file.lines}, nil)
}

func (s *search) read(w *worker, file *candidate) []byte {
	if edit, ok := s.edits[file.path]; ok {
		return charset.Decode(edit.New.Content)
	}
	var text []byte
	if text, file.err = s.copy.store.Read(file.entry.Object, w.buffer); cap(text) > cap(w.buffer) {
		w.buffer = text
	}
	return charset.Decode(text)
}
