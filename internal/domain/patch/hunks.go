// Package patch compares the versions of changed files, line by line.
package patch

import (
	"bytes"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
)

const context = 3

// Op says what happened to a line. It is the line's first character in a patch.
type Op byte

// The ops.
const (
	Kept    Op = ' '
	Removed Op = '-'
	Added   Op = '+'
)

// Line is one line of a hunk.
type Line struct {
	Op Op
	// Old and New are its numbers on each side, zero where it is missing.
	Old, New int
	// Text keeps its line ending, so one without is the end of a file that has none.
	Text string
}

// Hunk is a run of changes with the lines around them.
type Hunk struct {
	// OldStart and NewStart count the lines before the hunk.
	OldStart, OldLines int
	NewStart, NewLines int
	Lines              []Line
}

// IsBinary reports whether content is not text, by git's own test.
func IsBinary(content []byte) bool {
	return bytes.IndexByte(content[:min(len(content), 8000)], 0) >= 0
}

// Hunks compares two texts.
func Hunks(before, after []byte) []Hunk {
	var hunks []Hunk
	for rest := differences(before, after); len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].old.start.line-rest[n-1].old.end.line <= 2*context {
			n++
		}
		hunks = append(hunks, hunk(before, after, rest[:n]))
		rest = rest[n:]
	}
	return hunks
}

func hunk(before, after []byte, changed []difference) Hunk {
	first := changed[0]
	at, lead := first.old.start.offset, min(context, first.old.start.line)
	for range lead {
		at = bytes.LastIndexByte(before[:at-1], '\n') + 1
	}
	h := Hunk{OldStart: first.old.start.line - lead, NewStart: first.new.start.line - lead}
	for _, d := range changed {
		h.add(Kept, before[at:d.old.start.offset])
		h.add(Removed, before[d.old.start.offset:d.old.end.offset])
		h.add(Added, after[d.new.start.offset:d.new.end.offset])
		at = d.old.end.offset
	}
	rest := before[at:]
	for range context {
		_, rest, _ = bytes.Cut(rest, []byte("\n"))
	}
	h.add(Kept, before[at:len(before)-len(rest)])
	return h
}

func (h *Hunk) add(op Op, lines []byte) {
	for text := range strings.Lines(string(lines)) {
		line := Line{Op: op, Text: text}
		if op != Added {
			h.OldLines++
			line.Old = h.OldStart + h.OldLines
		}
		if op != Removed {
			h.NewLines++
			line.New = h.NewStart + h.NewLines
		}
		h.Lines = append(h.Lines, line)
	}
}

// Compare returns the runs of lines that differ. It splits both texts at the
// lines that occur once in each, because lcs gives up after about a hundred
// differences and calls all the rest changed.
func Compare(a, b []string) []lcs.Diff {
	var diffs []lcs.Diff
	i, j := 0, 0
	for _, anchor := range append(anchors(a, b), [2]int{len(a), len(b)}) {
		for _, d := range compareRun(a[i:anchor[0]], b[j:anchor[1]]) {
			diffs = append(diffs, lcs.Diff{Start: i + d.Start, End: i + d.End, ReplStart: j + d.ReplStart, ReplEnd: j + d.ReplEnd})
		}
		i = anchor[0] + 1
		j = anchor[1] + 1
	}
	return diffs
}

func compareRun(a, b []string) []lcs.Diff {
	switch {
	case slices.Equal(a, b):
		return nil
	case len(a) == 0 || len(b) == 0:
		return []lcs.Diff{{End: len(a), ReplEnd: len(b)}}
	}
	return lcs.DiffLines(a, b)
}

// anchors returns the longest ascending chain of lines that are unique on both sides.
func anchors(a, b []string) [][2]int {
	type place struct{ inA, inB, j int }
	places := make(map[string]place, len(a))
	for _, line := range a {
		places[line] = place{inA: places[line].inA + 1}
	}
	for j, line := range b {
		if p, ok := places[line]; ok {
			places[line] = place{p.inA, p.inB + 1, j}
		}
	}
	type link struct {
		pair     [2]int
		previous *link
	}
	var tails []*link
	for i, line := range a {
		if p := places[line]; p.inA == 1 && p.inB == 1 {
			n, _ := slices.BinarySearchFunc(tails, p.j, func(l *link, j int) int { return l.pair[1] - j })
			if n == len(tails) {
				tails = append(tails, nil)
			}
			tails[n] = &link{pair: [2]int{i, p.j}}
			if n > 0 {
				tails[n].previous = tails[n-1]
			}
		}
	}
	chain := make([][2]int, len(tails))
	if len(tails) > 0 {
		for n, l := len(tails)-1, tails[len(tails)-1]; l != nil; n, l = n-1, l.previous {
			chain[n] = l.pair
		}
	}
	return chain
}
