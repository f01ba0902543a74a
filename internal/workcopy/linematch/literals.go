package linematch

import (
	"encoding/binary"
	"math/bits"
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"
)

const (
	caseBit = 0x20
	// mostSpellings bounds the strings that one part of a pattern is expanded to.
	mostSpellings = 16
	mostChoices   = 256
	mostNeeds     = 16
)

// choice is a set of literals, with ASCII letters in lower case.
type choice []string

// shortest is the length of the literal that rules out the least.
func (c choice) shortest() int {
	n := len(c[0])
	for _, literal := range c {
		n = min(n, len(literal))
	}
	return n
}

// facts is what holds for every match of a part of a pattern.
type facts struct {
	// exact, if not nil, lists every string that the part matches.
	exact choice
	// needs lists choices of which every match holds a literal each.
	needs []choice
}

// required returns the choices that every match satisfies, the most telling first.
func (f facts) required() []choice {
	needs := slices.Clone(f.needs)
	if f.exact != nil && f.exact.shortest() > 0 {
		needs = append(needs, f.exact)
	}
	worth := func(c choice) int { return min(c.shortest(), 8)*mostChoices - len(c) }
	slices.SortStableFunc(needs, func(a, b choice) int { return worth(b) - worth(a) })
	return needs[:min(len(needs), mostNeeds)]
}

func analyze(re *syntax.Regexp) facts {
	switch re.Op {
	case syntax.OpEmptyMatch, syntax.OpBeginLine, syntax.OpEndLine, syntax.OpBeginText, syntax.OpEndText,
		syntax.OpWordBoundary, syntax.OpNoWordBoundary:
		return facts{exact: choice{""}}
	case syntax.OpLiteral:
		parts := make([]facts, len(re.Rune))
		for i, r := range re.Rune {
			parts[i] = oneOf(spellings(r, re.Flags&syntax.FoldCase != 0))
		}
		return sequence(parts)
	case syntax.OpCharClass:
		return oneOf(members(re.Rune))
	case syntax.OpCapture:
		return analyze(re.Sub[0])
	case syntax.OpPlus, syntax.OpRepeat:
		if re.Op == syntax.OpPlus || re.Min > 0 {
			return facts{needs: analyze(re.Sub[0]).required()}
		}
	case syntax.OpQuest:
		return either([]facts{{exact: choice{""}}, analyze(re.Sub[0])})
	case syntax.OpConcat:
		return sequence(analyzeEach(re.Sub))
	case syntax.OpAlternate:
		return either(analyzeEach(re.Sub))
	}
	return facts{}
}

func analyzeEach(subs []*syntax.Regexp) []facts {
	parts := make([]facts, len(subs))
	for i, sub := range subs {
		parts[i] = analyze(sub)
	}
	return parts
}

func spellings(r rune, fold bool) []rune {
	runes := []rune{r}
	if fold && r >= utf8.RuneSelf {
		for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
			runes = append(runes, other)
		}
	}
	return runes
}

// members lists a small class, and returns nil for a large one.
func members(ranges []rune) []rune {
	var runes []rune
	for pair := range slices.Chunk(ranges, 2) {
		if len(runes)+int(pair[1]-pair[0]) >= mostSpellings/2 {
			return nil
		}
		for r := pair[0]; r <= pair[1]; r++ {
			runes = append(runes, r)
		}
	}
	return runes
}

func oneOf(runes []rune) facts {
	var exact choice
	for _, r := range runes {
		if r == utf8.RuneError { // It also matches any byte that is not UTF-8.
			return facts{}
		}
		if r < utf8.RuneSelf {
			r = rune(lower(byte(r)))
		}
		exact = append(exact, string(r))
	}
	return facts{exact: distinct(exact)}
}

func sequence(parts []facts) facts {
	var needs []choice
	run, whole := choice{""}, true
	for _, part := range parts {
		needs = append(needs, part.needs...)
		if part.exact == nil || len(run)*len(part.exact) > mostSpellings {
			needs = append(needs, facts{exact: run}.required()...)
			run = choice{""}
			whole = false
		}
		if part.exact != nil {
			run = product(run, part.exact)
		}
	}
	if whole {
		return facts{exact: run, needs: needs}
	}
	return facts{needs: append(needs, facts{exact: run}.required()...)}
}

func product(heads, tails choice) choice {
	var joined choice
	for _, head := range heads {
		for _, tail := range tails {
			joined = append(joined, head+tail)
		}
	}
	return joined
}

func either(parts []facts) facts {
	var exact, needed choice
	allExact, allNeed := true, true
	for _, part := range parts {
		exact, allExact = append(exact, part.exact...), allExact && part.exact != nil
		if needs := part.required(); len(needs) > 0 {
			needed = append(needed, needs[0]...)
		} else {
			allNeed = false
		}
	}
	switch {
	case allExact && len(exact) <= mostSpellings:
		return facts{exact: distinct(exact)}
	case allNeed && len(needed) < mostChoices:
		return facts{needs: []choice{distinct(needed)}}
	}
	return facts{}
}

func distinct(c choice) choice {
	slices.Sort(c)
	return slices.Compact(c)
}

func lower(b byte) byte {
	if 'A' <= b && b <= 'Z' {
		return b | caseBit
	}
	return b
}

// find returns the first offset from from on at which text holds the literal in
// any ASCII case, or len(text). It tries eight offsets at once, by the literal's
// first, middle and last byte.
func find(text []byte, from int, literal string) int {
	const ones, highs, cases = 0x0101010101010101, 0x8080808080808080, caseBit * 0x0101010101010101
	middle, last := len(literal)/2, len(literal)-1
	a, b, c := ones*uint64(literal[0]), ones*uint64(literal[middle]), ones*uint64(literal[last])
	for ; from+last+8 <= len(text); from += 8 {
		differs := ((word(text, from) ^ a) | (word(text, from+middle) ^ b) | (word(text, from+last) ^ c)) &^ cases
		for same := (differs - ones) &^ differs & highs; same != 0; same &= same - 1 {
			if at := from + bits.TrailingZeros64(same)/8; startsWith(text[at:], literal) {
				return at
			}
		}
	}
	for ; from+last < len(text); from++ {
		if startsWith(text[from:], literal) {
			return from
		}
	}
	return len(text)
}

func word(text []byte, at int) uint64 { return binary.LittleEndian.Uint64(text[at : at+8]) }

func startsWith(text []byte, literal string) bool {
	for i := range len(literal) {
		if lower(text[i]) != literal[i] {
			return false
		}
	}
	return true
}
