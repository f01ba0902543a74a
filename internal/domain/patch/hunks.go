// Package patch compares the versions of changed files, line by line.
package patch

import (
	"bytes"
	"slices"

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
	a, b := linesOf(before), linesOf(after)
	diffs := Compare(a, b)
	var hunks []Hunk
	for len(diffs) > 0 {
		n := 1
		for n < len(diffs) && diffs[n].Start-diffs[n-1].End <= 2*context {
			n++
		}
		hunks, diffs = append(hunks, hunk(a, b, diffs[:n])), diffs[n:]
	}
	return hunks
}

func hunk(a, b []string, diffs []lcs.Diff) Hunk {
	lead := min(context, diffs[0].Start)
	i, j := diffs[0].Start-lead, diffs[0].ReplStart-lead
	h := Hunk{OldStart: i, NewStart: j}
	keep := func(until int) {
		for ; i < until; i, j = i+1, j+1 {
			h.Lines = append(h.Lines, Line{Kept, i + 1, j + 1, a[i]})
		}
	}
	for _, d := range diffs {
		keep(d.Start)
		for ; i < d.End; i++ {
			h.Lines = append(h.Lines, Line{Removed, i + 1, 0, a[i]})
		}
		for ; j < d.ReplEnd; j++ {
			h.Lines = append(h.Lines, Line{Added, 0, j + 1, b[j]})
		}
	}
	keep(min(i+context, len(a)))
	h.OldLines, h.NewLines = i-h.OldStart, j-h.NewStart
	return h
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
		i, j = anchor[0]+1, anchor[1]+1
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
