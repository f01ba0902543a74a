package linematch

import (
	"context"
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode/utf8"

	"flightroom/internal/limits"
)

// state is the offset of a row of 256 transitions in the table, or one of the
// two values below the first row.
type state uint32

const (
	unknown   state = 0
	matched   state = 1
	rowLength       = 256
	lineStart state = rowLength

	// edge stands for the missing character before and after a line.
	edge rune = -1
)

// threads is what a state stands for: the instructions that wait for the next
// character, and the kind of character before it.
type threads struct {
	waiting  string // four bytes each
	previous rune
}

type wideStep struct {
	from state
	r    rune
}

// automaton is a deterministic automaton that is built as the text demands it,
// so that most bytes cost one table lookup.
type automaton struct {
	program *syntax.Prog
	table   []state
	rows    []threads
	known   map[threads]state
	wide    map[wideStep]state
	bytes   int

	visited []bool
	stack   []uint32
	next    []uint32
}

func newAutomaton(program *syntax.Prog) *automaton {
	a := &automaton{program: program, visited: make([]bool, len(program.Inst))}
	a.forget()
	return a
}

func (a *automaton) forget() {
	a.table, a.rows = append(a.table[:0], make([]state, rowLength)...), append(a.rows[:0], threads{})
	a.known = map[threads]state{}
	a.wide = map[wideStep]state{}
	a.bytes = 0
	a.intern(threads{previous: edge})
}

func (a *automaton) intern(t threads) state {
	s, ok := a.known[t]
	if !ok {
		s = state(len(a.table))
		a.table, a.rows = append(a.table, make([]state, rowLength)...), append(a.rows, t)
		a.known[t] = s
		a.bytes += 4*rowLength + len(t.waiting)
	}
	return s
}

// first returns an offset in the first matching line of text, which is whole
// lines. It returns -1 if none matches, or once ctx is done.
func (a *automaton) first(ctx context.Context, text []byte) int {
	s := lineStart
	for at := 0; at < len(text); {
		var skipped int
		s, skipped = run(a.table, s, text[at:])
		at += skipped
		if at == len(text) {
			break
		}
		if ctx.Err() != nil {
			return -1
		}
		var width int
		if s, width = a.cross(s, text[at:]); s == matched {
			return at
		}
		at += width
	}
	if last := len(text) - 1; last >= 0 && text[last] != '\n' {
		if s, _ = a.cross(s, []byte{'\n'}); s == matched {
			return last
		}
	}
	return -1
}

// run follows the table for as long as it leads to a row.
func run(table []state, s state, text []byte) (state, int) {
	for i, b := range text {
		next := table[int(s)+int(b)]
		if next < lineStart {
			return s, i
		}
		s = next
	}
	return s, len(text)
}

// cross takes the step over the character that begins text, and remembers it.
func (a *automaton) cross(s state, text []byte) (state, int) {
	if a.bytes > limits.MatcherBytes {
		current := a.rows[s/rowLength]
		a.forget()
		s = a.intern(current)
	}
	r, width := utf8.DecodeRune(text)
	if r == '\r' && len(text) > 1 && text[1] == '\n' {
		return s, 1
	}
	// What these mean depends on the bytes after them, so the table has no entry.
	if r == '\r' || r >= utf8.RuneSelf {
		next, ok := a.wide[wideStep{s, r}]
		if !ok {
			next = a.step(s, r)
			a.wide[wideStep{s, r}] = next
			a.bytes += 32
		}
		return next, width
	}
	cell := s + state(r)
	if a.table[cell] == unknown {
		next := a.step(s, r)
		a.table[cell] = next
	}
	return a.table[cell], width
}

func (a *automaton) step(s state, r rune) state {
	if r == '\n' {
		r = edge
	}
	switch {
	case a.advance(a.rows[s/rowLength], r):
		return matched
	case r == edge:
		return lineStart
	}
	slices.Sort(a.next)
	waiting := make([]byte, 0, 4*len(a.next))
	for _, pc := range slices.Compact(a.next) {
		waiting = binary.LittleEndian.AppendUint32(waiting, pc)
	}
	previous := ' '
	if syntax.IsWordChar(r) {
		previous = 'w'
	}
	return a.intern(threads{string(waiting), previous})
}

// advance reports whether a match ends before r. Otherwise it leaves in a.next
// the instructions that wait after r.
func (a *automaton) advance(t threads, r rune) bool {
	clear(a.visited)
	a.next, a.stack = a.next[:0], append(a.stack[:0], uint32(a.program.Start))
	for pc := range slices.Chunk([]byte(t.waiting), 4) {
		a.stack = append(a.stack, binary.LittleEndian.Uint32(pc))
	}
	between := syntax.EmptyOpContext(t.previous, r)
	for len(a.stack) > 0 {
		pc := a.stack[len(a.stack)-1]
		a.stack = a.stack[:len(a.stack)-1]
		if a.visited[pc] {
			continue
		}
		a.visited[pc] = true
		switch inst := &a.program.Inst[pc]; inst.Op {
		case syntax.InstMatch:
			return true
		case syntax.InstAlt, syntax.InstAltMatch:
			a.stack = append(a.stack, inst.Out, inst.Arg)
		case syntax.InstCapture, syntax.InstNop:
			a.stack = append(a.stack, inst.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^between == 0 {
				a.stack = append(a.stack, inst.Out)
			}
		case syntax.InstRune, syntax.InstRune1, syntax.InstRuneAny, syntax.InstRuneAnyNotNL:
			if inst.MatchRune(r) {
				a.next = append(a.next, inst.Out)
			}
		}
	}
	return false
}
