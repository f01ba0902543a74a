package packstore

import (
	"crypto/sha1" //nolint:gosec // Git names objects by SHA-1.
	"errors"
	"fmt"
	"hash"

	"github.com/go-git/go-git/v5/plumbing"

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
