package packstore

import (
	"encoding/binary"
	"io"
	"math"
)

// spoolStep is the least that a step counts for when it goes through a file,
// so that a delta of countless tiny steps runs out of allowance.
const spoolStep = 4096

type byteReader interface {
	io.Reader
	io.ByteReader
}

// deltaSizes reads the sizes of base and result with which a delta begins.
func deltaSizes(delta io.ByteReader) (base, result int64, err error) {
	from, errFrom := binary.ReadUvarint(delta)
	to, errTo := binary.ReadUvarint(delta)
	if errFrom != nil || errTo != nil || max(from, to) > math.MaxInt64/2 {
		return 0, 0, ErrBroken
	}
	return int64(from), int64(to), nil
}

// applyDelta writes the size bytes that a delta makes of its base.
func (l *loader) applyDelta(result *body, size int64, base *body, delta byteReader) error {
	if from, to, err := deltaSizes(delta); err != nil || from != base.size() || to != size {
		return ErrBroken
	}
	var literal [0x7f]byte
	for result.size() < size {
		if result.spool != nil || base.spool != nil {
			if err := l.spend(spoolStep); err != nil {
				return err
			}
		}
		op, err := delta.ReadByte()
		switch {
		case err != nil:
		case op == 0:
			err = ErrBroken
		case op&0x80 == 0:
			if _, err = io.ReadFull(delta, literal[:op]); err == nil {
				_, err = result.Write(literal[:op])
			}
		default:
			err = copyFromBase(result, size, base, op, delta)
		}
		if err != nil {
			return err
		}
	}
	if result.size() != size {
		return ErrBroken
	}
	return nil
}

// copyFromBase runs a step whose low bits say which bytes of a four-byte offset
// and a three-byte length follow.
func copyFromBase(result *body, size int64, base *body, op byte, delta io.ByteReader) error {
	var fields int64
	for i := range 7 {
		if op&(1<<i) != 0 {
			b, err := delta.ReadByte()
			if err != nil {
				return err
			}
			fields |= int64(b) << (8 * i)
		}
	}
	from, n := fields&math.MaxUint32, fields>>32
	if n == 0 {
		n = 1 << 16
	}
	if from+n > base.size() || result.size()+n > size {
		return ErrBroken
	}
	return base.copyTo(result, from, n)
}
