package packstore

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"math"
	"path/filepath"
	"slices"
	"sync"

	"github.com/klauspost/compress/flate"

	"flightroom/internal/limits"
)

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
	switch {
	case base != nil:
		err = l.applyDelta(content, o.Size, base, own)
	case content.spool != nil:
		_, err = io.CopyN(content, own, o.Size)
	default:
		content.data = content.data[:o.Size]
		_, err = io.ReadFull(own, content.data)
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
