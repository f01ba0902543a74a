package packstore

import (
	"bytes"
	"hash/crc32"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"

	"flightroom/internal/domain/charset"
	"flightroom/internal/limits"
	"flightroom/internal/workcopy/linematch"
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func (u *unpacker) belongsInIndex(o *Object) bool {
	return o.kind == plumbing.BlobObject && o.searchable && !o.secret && !o.Indexed && !o.Binary && o.Size <= limits.FileBytes &&
		u.store.index.size+o.Size <= limits.IndexBytes+limits.IndexPerByte*u.received.Load()
}

func (u *unpacker) addToIndex(o *Object, content []byte) error {
	if charset.Of(content) != charset.Bytes {
		return nil // It is rare enough to be decoded for each search.
	}
	o.Binary = bytes.IndexByte(content, 0) >= 0
	if o.Binary {
		return nil
	}
	o.textAt = u.store.index.size
	o.checksum = crc32.Checksum(content, castagnoli)
	o.Summary = linematch.Summarize(content)
	o.Indexed = true
	u.heap += 8 * int64(len(o.Summary))
	u.recentSize -= len(u.recent[o])
	delete(u.recent, o)
	_, err := u.store.index.Write(content)
	return err
}

// dropFromIndex blanks text that has turned out to be a credential file's too.
func (u *unpacker) dropFromIndex(o *Object) error {
	if !o.Indexed {
		return nil
	}
	o.Indexed = false
	o.Summary = nil
	_, err := u.store.index.handle.WriteAt(make([]byte, o.Size), o.textAt)
	return err
}

// readIndex reports false for text that is not in the index, or is damaged there.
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
