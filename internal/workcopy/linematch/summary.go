package linematch

import (
	"bytes"
	"math/bits"
)

// Summary is a Bloom filter of a text's three-byte sequences, in any letter
// case. It rules most files out of a search without their being read. A nil
// Summary rules nothing out.
type Summary []uint64

const (
	textBytesPerWord = 128
	fewestWords      = 4
	mostWords        = 2048
)

// Summarize returns a summary of at most an eighth of the text's size.
func Summarize(text []byte) Summary {
	if foldsToASCII(text) {
		return nil
	}
	words := min(max(len(text)/textBytesPerWord, fewestWords), mostWords)
	summary := make(Summary, 1<<bits.Len(uint(words-1)))
	mask := uint32(len(summary)*64 - 1)
	var window uint32
	for _, b := range text {
		window = slide(window, b)
		bit := scatter(window) & mask
		summary[bit/64] |= 1 << (bit % 64)
	}
	return summary
}

func (s Summary) mayHold(literal string) bool {
	if s == nil {
		return true
	}
	mask := uint32(len(s)*64 - 1)
	var window uint32
	for i := range len(literal) {
		window = slide(window, literal[i])
		if bit := scatter(window) & mask; i >= 2 && s[bit/64]&(1<<(bit%64)) == 0 {
			return false
		}
	}
	return true
}

// slide keeps the last three bytes, without the bit that tells letter case.
func slide(window uint32, b byte) uint32 { return window<<8 | uint32(b|caseBit) }

func scatter(window uint32) uint32 { return (window << 8) * 0x9E3779B1 >> 15 }

// foldsToASCII reports whether text holds the Kelvin sign or the long s. They
// match k and s when case is ignored, which no comparison of bytes would see.
func foldsToASCII(text []byte) bool {
	return bytes.Contains(text, []byte("\u212A")) || bytes.Contains(text, []byte("\u017F"))
}
