package secrets

import (
	"math/bits"
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"

	"flightroom/internal/limits"
)

// reach is how long a match can be.
type reach struct {
	bytes int
	// open says that the pattern repeats something without limit.
	open bool
}

func reachOf(tree *syntax.Regexp) reach {
	var whole reach
	for _, sub := range tree.Sub {
		part := reachOf(sub)
		whole.open = whole.open || part.open
		if tree.Op == syntax.OpAlternate {
			whole.bytes = max(whole.bytes, part.bytes)
		} else {
			whole.bytes += part.bytes
		}
	}
	switch tree.Op {
	case syntax.OpLiteral:
		whole.bytes = len(string(tree.Rune))
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		whole.bytes = utf8.UTFMax
	case syntax.OpCharClass:
		whole.bytes = 1
		if slices.Contains(tree.Rune, unicode.MaxRune) {
			whole.bytes = utf8.UTFMax
		}
	case syntax.OpStar, syntax.OpPlus:
		whole = reach{limits.SecretStretch, true}
	case syntax.OpRepeat:
		whole.bytes *= tree.Max
		if tree.Max < 0 {
			whole = reach{limits.SecretStretch, true}
		}
	}
	return whole
}

// byteSet is a set of ASCII bytes.
type byteSet [2]uint64

func (s byteSet) has(b byte) bool { return s[b>>6&1]&(1<<(b&63)) != 0 }

func (s byteSet) size() int { return bits.OnesCount64(s[0]) + bits.OnesCount64(s[1]) }

// accepted returns the bytes that one instruction consumes.
func accepted(inst *syntax.Inst) byteSet {
	var set byteSet
	for b := range rune(utf8.RuneSelf) {
		if inst.MatchRune(b) {
			set[b>>6] |= 1 << (b & 63)
		}
	}
	return set
}

// following returns the bytes that can stand at each of the first places after
// the pattern has spelled out word, or false if it never does. This is what
// tells a token that starts with "sk" from the word "skip".
func following(program *syntax.Prog, word string) ([]byteSet, bool) {
	const places, spelledOut = 32, 4

	takes := func(pc uint32, b byte) bool {
		inst := &program.Inst[pc]
		return inst.MatchRune(rune(b)) || inst.MatchRune(unicode.ToUpper(rune(b)))
	}
	var states []uint32
	for pc := range uint32(len(program.Inst)) {
		// A wide class such as \w takes the first letter too, but by chance.
		if inst := &program.Inst[pc]; len(inst.Rune) <= 2*spelledOut && takes(pc, word[0]) && accepted(inst).size() <= spelledOut {
			states = append(states, pc)
		}
	}
	mayEnd := false
	for _, b := range []byte(word) {
		states = slices.DeleteFunc(states, func(pc uint32) bool { return !takes(pc, b) })
		if len(states) == 0 {
			return nil, false
		}
		states, mayEnd = step(program, states)
	}

	var follow []byteSet
	sets := map[uint32]byteSet{}
	for ; !mayEnd && len(follow) < places; states, mayEnd = step(program, states) {
		var all byteSet
		for _, pc := range states {
			set, known := sets[pc]
			if !known {
				set = accepted(&program.Inst[pc])
				sets[pc] = set
			}
			all = byteSet{all[0] | set[0], all[1] | set[1]}
		}
		follow = append(follow, all)
	}
	return follow, true
}

// step returns the instructions that consume the character after those of
// states, and whether a match may end before it. It takes \b and $ to hold.
func step(program *syntax.Prog, states []uint32) (next []uint32, mayEnd bool) {
	seen := make([]bool, len(program.Inst))
	var visit func(pc uint32)
	visit = func(pc uint32) {
		if seen[pc] {
			return
		}
		seen[pc] = true
		switch inst := &program.Inst[pc]; inst.Op {
		case syntax.InstAlt, syntax.InstAltMatch:
			visit(inst.Out)
			visit(inst.Arg)
		case syntax.InstCapture, syntax.InstEmptyWidth, syntax.InstNop:
			visit(inst.Out)
		case syntax.InstMatch:
			mayEnd = true
		case syntax.InstFail:
		default:
			next = append(next, pc)
		}
	}
	for _, pc := range states {
		visit(program.Inst[pc].Out)
	}
	return next, mayEnd
}
