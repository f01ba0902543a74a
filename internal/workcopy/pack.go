package workcopy

import (
	"bytes"
	"crypto/sha1" //nolint:gosec // A pack ends in its SHA-1.
	"encoding/binary"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/klauspost/compress/zlib"

	"flightroom/internal/workcopy/packstore"
)

// pack collects whole objects to push, each once.
type pack struct {
	objects bytes.Buffer
	count   uint32
	seen    map[plumbing.Hash]bool
	deflate *zlib.Writer
}

func newPack() *pack { return &pack{seen: map[plumbing.Hash]bool{}, deflate: zlib.NewWriter(nil)} }

func (p *pack) leaveOut(id plumbing.Hash) { p.seen[id] = true }

func (p *pack) add(kind plumbing.ObjectType, content []byte) plumbing.Hash {
	id := packstore.Hash(kind, content)
	if p.seen[id] {
		return id
	}
	p.seen[id] = true
	p.count++
	header := []byte{byte(kind)<<4 | byte(len(content)&0xf)}
	if rest := uint64(len(content) >> 4); rest > 0 {
		header[0] |= 0x80
		header = binary.AppendUvarint(header, rest)
	}
	p.objects.Write(header)
	p.deflate.Reset(&p.objects)
	_, _ = p.deflate.Write(content) // Writing to memory cannot fail.
	_ = p.deflate.Close()
	return id
}

func (p *pack) finish() []byte {
	whole := binary.BigEndian.AppendUint32([]byte("PACK\x00\x00\x00\x02"), p.count)
	whole = append(whole, p.objects.Bytes()...)
	sum := sha1.Sum(whole) //nolint:gosec // A pack ends in its SHA-1.
	return append(whole, sum[:]...)
}
