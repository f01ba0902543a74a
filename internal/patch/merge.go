package patch

import (
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// Merge returns base with the changes of both sides, unless two of them concern the same lines.
func Merge(base, one, other []byte) (merged []byte, clean bool) {
	if IsBinary(base) || IsBinary(one) || IsBinary(other) {
		return nil, false
	}
	type edit struct {
		lcs.Diff
		text string
	}
	var edits []edit
	lines := linesOf(base)
	for _, side := range [][]string{linesOf(one), linesOf(other)} {
		for _, d := range Compare(lines, side) {
			edits = append(edits, edit{d, strings.Join(side[d.ReplStart:d.ReplEnd], "")})
		}
	}
	slices.SortStableFunc(edits, func(a, b edit) int { return a.Start - b.Start })
	merged, last := []byte{}, edit{Diff: lcs.Diff{Start: -1}}
	for _, e := range edits {
		switch {
		case e.Start == last.Start && e.End == last.End && e.text == last.text:
			continue
		case e.Start == last.Start || e.Start < last.End:
			return nil, false
		}
		merged = append(merged, strings.Join(lines[last.End:e.Start], "")...)
		if len(merged) > 0 && merged[len(merged)-1] != '\n' {
			return nil, false // one side's last line would run into the other's
		}
		merged, last = append(merged, e.text...), e
	}
	return append(merged, strings.Join(lines[last.End:], "")...), true
}

func linesOf(text []byte) []string { return slices.Collect(strings.Lines(string(text))) }
