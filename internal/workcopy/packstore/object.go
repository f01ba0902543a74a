package packstore

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"crypto/sha1" //nolint:gosec // Git names objects by SHA-1.
	"errors"
	"fmt"
	"hash"
	"hash/crc32"
	"io"
	"math"
	"path/filepath"
	"slices"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/klauspost/compress/flate"

	"flightroom/internal/limits"
	"flightroom/internal/workcopy/linematch"
)

// ErrDamaged means that the files no longer hold what was stored.
var ErrDamaged = errors.New("the clone is damaged")

// objectHeap is about what one object and its place in a map take in memory.
const objectHeap = 200

// Object says where an object lies. It never changes once its commit is added.
type Object struct {
	ID   plumbing.Hash
	kind plumbing.ObjectType // invalid until the object has arrived
	// Binary is true for a file that is known to hold a zero byte.
	Binary bool
	// Indexed is true for a file whose text is in the index.
	Indexed bool
	// searchable and secret say at which kinds of path the file was seen.
	searchable, secret bool

	Size    int64
	Summary linematch.Summary

	packedAt int64   // of its compressed bytes
	base     *Object // that those bytes are a delta of, if any
	chain    int32
	checksum uint32 // of the text in the index
	textAt   int64
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Read returns the content of an object of at most limits.FileBytes, in buffer
// if that is large enough. After ErrDamaged the store is no longer Intact.
func (s *Store) Read(o *Object, buffer []byte) ([]byte, error) {
	if text, ok := s.readIndex(o, buffer); ok {
		return text, nil
	}
	content, err := (&loader{store: s, spend: func(int64) error { return nil }}).bytes(o)
	if err == nil && Hash(o.kind, content) != o.ID {
		err = ErrBroken
	}
	if errors.Is(err, ErrBroken) {
		s.damaged.Store(true)
		return nil, ErrDamaged
	}
	return content, err
}

func (s *Store) readIndex(o *Object, buffer []byte) ([]byte, bool) {
	if !o.Indexed {
		return nil, false
	}
	text := slices.Grow(buffer[:0], int(o.Size))[:o.Size]
	if _, err := s.index.ReadAt(text, o.textAt); err != nil || crc32.Checksum(text, castagnoli) != o.checksum {
		s.damaged.Store(true)
		return nil, false
	}
	return text, true
}

// Hash returns the id that git gives an object.
func Hash(kind plumbing.ObjectType, content []byte) plumbing.Hash {
	sum := newHash(kind, int64(len(content)))
	sum.Write(content)
	return plumbing.Hash(sum.Sum(nil))
}

func newHash(kind plumbing.ObjectType, size int64) hash.Hash {
	sum := sha1.New() //nolint:gosec // Git names objects by SHA-1.
	fmt.Fprintf(sum, "%s %d\x00", kind, size)
	return sum
}

// body is an object's content: in memory or, past limits.FileBytes, in a
// temporary file.
type body struct {
	data  []byte
	spool *file
}

func (b *body) Write(p []byte) (int, error) {
	if b.spool != nil {
		return b.spool.Write(p)
	}
	b.data = append(b.data, p...)
	return len(p), nil
}

func (b *body) size() int64 {
	if b.spool != nil {
		return b.spool.size
	}
	return int64(len(b.data))
}

func (b *body) copyTo(w io.Writer, from, n int64) (err error) {
	if b.spool != nil {
		_, err = io.CopyN(w, io.NewSectionReader(b.spool, from, n), n)
	} else {
		_, err = w.Write(b.data[from : from+n])
	}
	return err
}

func (b *body) release() {
	if b != nil && b.spool != nil {
		_ = b.spool.reserve(-b.spool.discard())
	}
}

// loader rebuilds objects from the stored downloads.
type loader struct {
	store *Store
	// spend is told of all work, in bytes, and may refuse it.
	spend func(int64) error
	// recall, if set, may know an object's content already.
	recall func(*Object) ([]byte, bool)
}

func (l *loader) bytes(o *Object) ([]byte, error) {
	if o.Size > limits.FileBytes {
		return nil, tooLarge("it has a commit or folder listing of more than %d MB", limits.FileBytes/limits.MiB)
	}
	content, err := l.load(o)
	if err != nil {
		return nil, err
	}
	return content.data, nil
}

// load follows o's deltas down to content that is at hand, and applies them
// upwards, holding two versions at a time. The caller releases the result.
func (l *loader) load(o *Object) (*body, error) {
	var chain []*Object
	var content *body
	for ; o != nil; o = o.base {
		if data, ok := l.atHand(o); ok {
			content = &body{data: data}
			break
		}
		chain = append(chain, o)
	}
	for _, link := range slices.Backward(chain) {
		next, err := l.build(link, content, nil)
		content.release()
		if err != nil {
			return nil, err
		}
		content = next
	}
	return content, nil
}

func (l *loader) atHand(o *Object) ([]byte, bool) {
	if l.recall != nil {
		if data, ok := l.recall(o); ok {
			return data, true
		}
	}
	return l.store.readIndex(o, nil)
}

// build makes o's content from its base, if it has one, and from its own bytes,
// which are read from disk unless inflated holds them.
func (l *loader) build(o *Object, base *body, inflated []byte) (_ *body, err error) {
	if err := l.spend(o.Size); err != nil {
		return nil, err
	}
	content := &body{}
	if o.Size <= limits.FileBytes {
		content.data = make([]byte, 0, o.Size)
	} else if content.spool, err = openFile(filepath.Join(l.store.folder, spoolPrefix+rand.Text()), l.store.Reserve); err != nil {
		return nil, err
	}
	var own byteReader = bytes.NewReader(inflated)
	if inflated == nil {
		z := inflaters.Get().(*inflater)
		defer inflaters.Put(z)
		own = z.open(l.store.packs, o.packedAt)
	}
	if base == nil {
		_, err = io.CopyN(content, own, o.Size)
	} else {
		err = l.applyDelta(content, o.Size, base, own)
	}
	if err != nil {
		content.release()
		return nil, brokenIfMalformed(err)
	}
	return content, nil
}

// inflater reads one compressed object at a time.
type inflater struct {
	in, out *bufio.Reader
	flate   io.Reader
}

var inflaters = sync.Pool{New: func() any {
	in := bufio.NewReader(nil)
	return &inflater{in: in, flate: flate.NewReader(in), out: bufio.NewReader(nil)}
}}

// zlibHeader and zlibTrailer are skipped unread: an object's id is a far
// stronger check than zlib's.
const zlibHeader, zlibTrailer = 2, 4

func (z *inflater) open(packs io.ReaderAt, at int64) *bufio.Reader {
	z.in.Reset(io.NewSectionReader(packs, at, math.MaxInt64-at))
	z.out.Reset(z.from(z.in))
	return z.out
}

func (z *inflater) from(in *bufio.Reader) io.Reader {
	_ = z.flate.(flate.Resetter).Reset(in, nil) // It cannot fail.
	return z.flate
}

// brokenIfMalformed tells bad data from a failure of the disk or a limit.
func brokenIfMalformed(err error) error {
	_, corrupt := errors.AsType[flate.CorruptInputError](err)
	if corrupt || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return ErrBroken
	}
	return err
}
