package secrets

import (
	"bytes"
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// index finds every rule's keywords in one pass, so that a rule's pattern runs
// only around the few places where it could match.
type index struct {
	// slots leads from the hash of three bytes to the keywords that may start so.
	slots   [1 << slotBits]uint16
	buckets [][]*keyword
}

const slotBits = 15

// keyword is a word that matches of one rule hold, in lower case.
type keyword struct {
	word []byte
	// follow is what a match can go on with, byte by byte.
	follow []byteSet
	rule   *rule
	reach  reach
}

// stretch is text[start:end].
type stretch struct{ start, end int }

func newIndex(rules []*rule) *index {
	ix := &index{buckets: make([][]*keyword, 1)} // Bucket 0 is that of the empty slots.
	for _, r := range rules {
		tree, _ := syntax.Parse(r.pattern.String(), syntax.Perl) // It has compiled already.
		program, _ := syntax.Compile(tree.Simplify())
		for _, word := range r.keywords {
			k := &keyword{word: []byte(word), rule: r, reach: reachOf(tree)}
			possible := true
			if !r.anywhere {
				k.follow, possible = following(program, word)
			}
			if possible {
				ix.add(k)
			}
		}
	}
	return ix
}

func (ix *index) add(k *keyword) {
	for third := range byte(utf8.RuneSelf) {
		first := slices.Concat(k.word, []byte{third, 0})
		if len(k.word) == 2 && !k.startsAt(first[:3]) {
			continue
		}
		slot := &ix.slots[slotOf(first)]
		if *slot == 0 {
			*slot = uint16(len(ix.buckets))
			ix.buckets = append(ix.buckets, nil)
		}
		if bucket := ix.buckets[*slot]; len(bucket) == 0 || bucket[len(bucket)-1] != k {
			ix.buckets[*slot] = append(bucket, k)
		}
		if len(k.word) > 2 {
			return
		}
	}
}

// slotOf hashes the first three of four bytes, whatever their case.
func slotOf(four []byte) uint32 {
	return (binary.LittleEndian.Uint32(four) | 0x202020) << 8 * 0x9E3779B1 >> (32 - slotBits)
}

func (ix *index) find(text []byte) []Span {
	spans := append(privateKeys(text), encodedKeys(text)...)
	for r, stretches := range ix.candidates(text) {
		for _, s := range stretches {
			spans = r.find(spans, text, s)
		}
	}
	return spans
}

// candidates returns, for each rule, stretches that hold all its matches. They
// never overlap, which keeps the work linear however many keywords there are.
func (ix *index) candidates(text []byte) map[*rule][]stretch {
	found := map[*rule][]stretch{}
	for at := ix.next(text, 0); at >= 0; at = ix.next(text, at+1) {
		for _, k := range ix.buckets[ix.slots[slotOf(text[at:])]] {
			if k.startsAt(text[at:]) {
				found[k.rule] = k.cover(found[k.rule], text, at)
			}
		}
	}
	return found
}

// next returns the first place from at on where a keyword may start, or -1.
func (ix *index) next(text []byte, at int) int {
	for ; at+4 <= len(text); at++ {
		if ix.slots[slotOf(text[at:at+4])] != 0 {
			return at
		}
	}
	return -1
}

func (k *keyword) startsAt(text []byte) bool {
	if len(text) < len(k.word) {
		return false
	}
	for i, b := range k.word {
		if text[i]|0x20 != b|0x20 {
			return false
		}
	}
	for i, b := range text[len(k.word):min(len(text), len(k.word)+len(k.follow))] {
		if b >= utf8.RuneSelf {
			break // From here on, bytes and characters are out of step.
		}
		if !k.follow[i].has(b) {
			return false
		}
	}
	return true
}

// cover adds the surroundings of the keyword at a place to its rule's stretches.
func (k *keyword) cover(stretches []stretch, text []byte, at int) []stretch {
	if k.rule.anywhere {
		return append(stretches[:0], stretch{0, len(text)})
	}
	// One byte more than a match needs, so that \b and $ see what is really there.
	s := stretch{max(0, at-k.reach.bytes-1), min(len(text), at+k.reach.bytes+1)}
	var last stretch
	if len(stretches) > 0 {
		last = stretches[len(stretches)-1]
	}
	if s.end <= last.end {
		return stretches
	}
	if k.reach.open {
		const spaces = " \t\n"
		if s.start > last.end {
			s.start = last.end + max(0, bytes.LastIndexAny(text[last.end:s.start], spaces))
		}
		if n := bytes.IndexAny(text[s.end:], spaces); n >= 0 {
			s.end += n + 1
		} else {
			s.end = len(text)
		}
	}
	if len(stretches) > 0 && s.start <= last.end {
		stretches[len(stretches)-1].end = s.end
		return stretches
	}
	return append(stretches, s)
}
