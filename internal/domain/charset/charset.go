// Package charset lets the rest of the program treat UTF-16 files as UTF-8, and
// says where text in an unknown encoding can safely be cut. It never guesses an encoding.
package charset

import (
	"bytes"
	"encoding/binary"
	"slices"
	"unicode/utf16"
	"unicode/utf8"
)

// Encoding is how a file's text is stored.
type Encoding int

// The encodings. Bytes is any that needs no decoding, UTF-8 above all.
const (
	Bytes Encoding = iota
	UTF16LE
	UTF16BE
)

// Of returns the encoding that a file's byte order mark declares.
func Of(content []byte) Encoding {
	switch {
	case bytes.HasPrefix(content, []byte("\xff\xfe")):
		return UTF16LE
	case bytes.HasPrefix(content, []byte("\xfe\xff")):
		return UTF16BE
	}
	return Bytes
}

// Decode returns a UTF-16 file as UTF-8, with its byte order mark. Any other
// content is returned as it is, and so is UTF-16 that would not encode to the same bytes again.
func Decode(content []byte) []byte {
	encoding := Of(content)
	if encoding == Bytes || len(content)%2 != 0 {
		return content
	}
	var order binary.ByteOrder = binary.LittleEndian
	if encoding == UTF16BE {
		order = binary.BigEndian
	}
	units := make([]uint16, len(content)/2)
	for i := range units {
		units[i] = order.Uint16(content[2*i:])
	}
	runes := utf16.Decode(units)
	if slices.Contains(units, 0) || !slices.Equal(utf16.Encode(runes), units) {
		return content
	}
	return []byte(string(runes))
}

// Encode undoes Decode. UTF-16 always gets a byte order mark.
func (e Encoding) Encode(text []byte) []byte {
	if e == Bytes {
		return text
	}
	var order binary.AppendByteOrder = binary.LittleEndian
	if e == UTF16BE {
		order = binary.BigEndian
	}
	content := order.AppendUint16(make([]byte, 0, 2*len(text)+2), 0xFEFF)
	for _, unit := range utf16.Encode(bytes.Runes(bytes.TrimPrefix(text, []byte("\uFEFF")))) {
		content = order.AppendUint16(content, unit)
	}
	return content
}

// MostlyUTF8 tells UTF-8 with a few stray bytes from another encoding, in which
// only a few bytes pass for UTF-8 by chance.
func MostlyUTF8(text string) bool {
	const weightOfStray = 4
	lead := 0
	for _, r := range text {
		if r == utf8.RuneError {
			lead -= weightOfStray
		} else if r >= utf8.RuneSelf {
			lead++
		}
	}
	return lead > 0
}
