package diffview

import (
	"slices"
	"strings"

	"flightroom/internal/domain/patch"
)

// withoutSpace takes out only ASCII's white space. Any other could hide something, and stays a change.
var withoutSpace = strings.NewReplacer(" ", "", "\t", "", "\r", "", "\n", "")

// ignoreSpace counts lines that differ only in white space as kept. A hunk with no change left goes, unless all are to stay.
func ignoreSpace(hunks []patch.Hunk, keepAll bool) (left []patch.Hunk) {
	for _, h := range hunks {
		h.Lines = compareWithoutSpace(h.Lines)
		if keepAll || hasChanges(h) {
			left = append(left, h)
		}
	}
	return left
}

func hasChanges(h patch.Hunk) bool {
	return slices.ContainsFunc(h.Lines, func(l patch.Line) bool { return l.Op != patch.Kept })
}

func compareWithoutSpace(lines []patch.Line) (compared []patch.Line) {
	before, beforeKeys := sideOf(lines, patch.Added)
	after, afterKeys := sideOf(lines, patch.Removed)
	var i, j int
	keep := func(until int) {
		for ; i < until; i++ {
			compared = append(compared, patch.Line{Op: patch.Kept, Old: before[i].Old, New: after[j].New, Text: after[j].Text})
			j++
		}
	}
	for _, d := range patch.Compare(beforeKeys, afterKeys) {
		keep(d.Start)
		for ; i < d.End; i++ {
			compared = append(compared, patch.Line{Op: patch.Removed, Old: before[i].Old, Text: before[i].Text})
		}
		for ; j < d.ReplEnd; j++ {
			compared = append(compared, patch.Line{Op: patch.Added, New: after[j].New, Text: after[j].Text})
		}
	}
	keep(len(before))
	return compared
}

// sideOf returns one side of a hunk, and each of its lines with no white space.
func sideOf(lines []patch.Line, without patch.Op) (side []patch.Line, keys []string) {
	for _, line := range lines {
		if line.Op != without {
			side = append(side, line)
			keys = append(keys, withoutSpace.Replace(line.Text))
		}
	}
	return side, keys
}
