package packstore

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"

	"github.com/go-git/go-git/v5/plumbing"
	gitbinary "github.com/go-git/go-git/v5/utils/binary"

	"flightroom/internal/limits"
)

const (
	readAhead  = 64 * limits.KiB
	batchBytes = 512 * limits.KiB
	batchItems = 256
)

// packed is one object as a pack holds it.
type packed struct {
	kind   plumbing.ObjectType
	start  int64 // of its header, by which deltas name it
	dataAt int64
	size   int64 // of the content, after any delta is applied
	// data is the inflated bytes, or nil if they are too many to hold.
	data []byte
	// id is set for a whole object that is too large to hold.
	id plumbing.Hash
	// A delta names its base in one of these ways.
	baseAt int64
	baseID plumbing.Hash
}

// batch is a run of objects whose data share one buffer, which is used again.
type batch struct {
	items  []packed
	buffer []byte
}

// source counts a download, and keeps its error apart from those of parsing.
type source struct {
	io.Reader
	u   *unpacker
	err error
}

func (s *source) Read(p []byte) (int, error) {
	room := s.u.store.MaxBytes - s.u.received.Load()
	if room <= 0 {
		s.err = ErrFull
		return 0, s.err
	}
	n, err := s.Reader.Read(p[:min(int64(len(p)), room)])
	s.u.received.Add(int64(n))
	if err != nil && !errors.Is(err, io.EOF) {
		s.err = err
	}
	return n, err
}

// scanner splits a pack into objects. Only inflating one shows where the next
// begins, so this is the part of a download that cannot be shared out.
type scanner struct {
	source   *source
	in       *bufio.Reader
	inflater *inflater
	left     uint32
}

func (s *scanner) position() int64 { return s.source.u.received.Load() - int64(s.in.Buffered()) }

// explain prefers the reason that the download stopped to what the parser made of it.
func (s *scanner) explain(err error) error {
	if s.source.err != nil {
		return s.source.err
	}
	return brokenIfMalformed(err)
}

// header reads the commit's id and the pack's header.
func (s *scanner) header() (plumbing.Hash, error) {
	var header struct {
		Commit           plumbing.Hash
		Signature        [4]byte
		Version, Objects uint32
	}
	switch err := binary.Read(s.in, binary.BigEndian, &header); {
	case err != nil:
		return header.Commit, s.explain(err)
	case string(header.Signature[:]) != "PACK" || header.Version != 2:
		return header.Commit, ErrBroken
	case header.Objects > limits.PackObjects:
		return header.Commit, tooLarge("its download has more than %d objects", limits.PackObjects)
	}
	s.left = header.Objects
	return header.Commit, nil
}

// trailer skips the pack's checksum, which adds nothing to the objects' own ids.
func (s *scanner) trailer() error {
	if _, err := s.in.Discard(len(plumbing.ZeroHash)); err != nil {
		return s.explain(err)
	}
	return nil
}

func (s *scanner) fill(b *batch) error {
	b.items = b.items[:0]
	b.buffer = b.buffer[:0]
	for held := 0; s.left > 0 && held < batchBytes && len(b.items) < batchItems; s.left-- {
		p, err := s.objectHeader()
		if err == nil {
			err = s.inflate(&p, b)
		}
		if err != nil {
			return s.explain(err)
		}
		b.items = append(b.items, p)
		held += len(p.data)
	}
	return nil
}

func (s *scanner) objectHeader() (packed, error) {
	p := packed{start: s.position()}
	b, err := s.in.ReadByte()
	p.kind = plumbing.ObjectType(b >> 4 & 7)
	p.size = int64(b & 0xf)
	for shift := 4; err == nil && b&0x80 != 0; shift += 7 {
		if shift > 53 {
			return p, ErrBroken
		}
		b, err = s.in.ReadByte()
		p.size |= int64(b&0x7f) << shift
	}
	if err != nil {
		return p, err
	}
	switch p.kind {
	case plumbing.CommitObject, plumbing.TreeObject, plumbing.BlobObject, plumbing.TagObject:
	case plumbing.REFDeltaObject:
		_, err = io.ReadFull(s.in, p.baseID[:])
	case plumbing.OFSDeltaObject:
		var back int64
		back, err = gitbinary.ReadVariableWidthInt(s.in)
		p.baseAt = p.start - back
	default:
		err = ErrBroken
	}
	if err != nil {
		return p, ErrBroken
	}
	_, err = s.in.Discard(zlibHeader)
	p.dataAt = s.position()
	return p, err
}

func (s *scanner) inflate(p *packed, b *batch) error {
	z := s.inflater.from(s.in)
	length := int(min(p.size, limits.FileBytes))
	if b.buffer == nil || cap(b.buffer)-len(b.buffer) < length {
		b.buffer = make([]byte, 0, max(length, min(2*cap(b.buffer), 2*batchBytes)))
	}
	head := b.buffer[len(b.buffer):][:length]
	if err := s.source.u.spend(int64(length)); err != nil {
		return err
	}
	if _, err := io.ReadFull(z, head); err != nil {
		return err
	}
	rest := p.size - int64(length)
	sum := newHash(p.kind, p.size)
	if p.kind.IsDelta() {
		var err error
		if _, p.size, err = deltaSizes(bytes.NewReader(head)); err != nil {
			return err
		}
	}
	if rest == 0 {
		p.data = head
		b.buffer = b.buffer[:len(b.buffer)+length]
	} else {
		sum.Write(head)
		if err := s.stream(sum, z, rest, head[:batchBytes]); err != nil {
			return err
		}
		p.id = plumbing.Hash(sum.Sum(nil))
	}
	if n, err := z.Read(make([]byte, 1)); n > 0 || !errors.Is(err, io.EOF) {
		return ErrBroken
	}
	_, err := s.in.Discard(zlibTrailer)
	return err
}

// stream passes n bytes on in pieces, each of which must be within the allowance.
func (s *scanner) stream(w io.Writer, z io.Reader, n int64, buffer []byte) error {
	for n > 0 {
		piece := buffer[:min(n, int64(len(buffer)))]
		if err := s.source.u.spend(int64(len(piece))); err != nil {
			return err
		}
		if _, err := io.ReadFull(z, piece); err != nil {
			return err
		}
		if _, err := w.Write(piece); err != nil {
			return err
		}
		n -= int64(len(piece))
	}
	return nil
}
