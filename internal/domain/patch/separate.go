package patch

import (
	"slices"
	"strings"
)

// passage is lines[start:end] of a text, and what one side has in their place.
type passage struct {
	start, end int
	text       string
}

// Separate takes the change from before to after out of a later text, and keeps
// all else that has changed in it. It gives up sooner than Merge, as a wrong
// guess would undo somebody's line with nobody asked.
func Separate(before, after, later []byte) (without []byte, clean bool) {
	return inPieces(mergePassages, after, before, later)
}

// mergePassages returns base with the changes of both sides, unless two of them concern the same passage.
func mergePassages(base, one, other []byte) (merged []byte, clean bool) {
	lines := linesOf(base)
	changed := slices.Concat(changedPassages(lines, linesOf(one)), changedPassages(lines, linesOf(other)))
	slices.SortStableFunc(changed, func(a, b passage) int { return a.start - b.start })
	merged, last := []byte{}, passage{start: -1}
	for _, p := range changed {
		switch {
		case p == last:
			continue
		case p.start == last.start || p.start < last.end:
			return nil, false
		}
		merged = append(merged, strings.Join(lines[last.end:p.start], "")...)
		if len(merged) > 0 && merged[len(merged)-1] != '\n' {
			return nil, false // one side's last line would run into the other's
		}
		merged = append(merged, p.text...)
		last = p
	}
	return append(merged, strings.Join(lines[last.end:], "")...), true
}

// changedPassages reach from one unique line to the next. Among repeated lines a
// diff can only guess where a change lies, and a wrong guess would move the other side's.
func changedPassages(a, b []string) (changed []passage) {
	i, j := 0, 0
	for _, anchor := range append(anchors(a, b), [2]int{len(a), len(b)}) {
		if now := b[j:anchor[1]]; !slices.Equal(a[i:anchor[0]], now) {
			changed = append(changed, passage{i, anchor[0], strings.Join(now, "")})
		}
		i = anchor[0] + 1
		j = anchor[1] + 1
	}
	return changed
}

func linesOf(text []byte) []string { return slices.Collect(strings.Lines(string(text))) }

// Similarity is the part of the longer text, from 0 to 1, that lies in lines which both have.
func Similarity(a, b []byte) float64 {
	unmatched := map[string]int{}
	for line := range strings.Lines(string(a)) {
		unmatched[line]++
	}
	shared := 0
	for line := range strings.Lines(string(b)) {
		if unmatched[line] > 0 {
			unmatched[line]--
			shared += len(line)
		}
	}
	return float64(shared) / float64(max(len(a), len(b), 1))
}
