package patch

import (
	"slices"
	"strings"
)

// edit is lines[start:end] of the base, and the lines that one side has in their place.
type edit struct {
	start, end int
	lines      []string
	side       int
}

// Merge returns base with the changes of both sides, by git's rule: changes
// that overlap or touch conflict, unless they come to the same.
func Merge(base, one, other []byte) (merged []byte, clean bool) {
	return inPieces(mergeLines, base, one, other)
}

func mergeLines(base, one, other []byte) (merged []byte, clean bool) {
	lines := linesOf(base)
	edits := slices.Concat(editsOf(lines, linesOf(one), 0), editsOf(lines, linesOf(other), 1))
	slices.SortStableFunc(edits, func(a, b edit) int { return a.start - b.start })
	merged = []byte{}
	done := 0
	for len(edits) > 0 {
		n, end := touching(edits)
		text, agreed := resolve(lines, edits[:n], end)
		if !agreed {
			return nil, false
		}
		merged = append(merged, strings.Join(lines[done:edits[0].start], "")...)
		merged = append(merged, text...)
		done = end
		edits = edits[n:]
	}
	return append(merged, strings.Join(lines[done:], "")...), true
}

// touching counts the edits that form one run with the first, and returns where that run ends.
func touching(edits []edit) (n, end int) {
	end = edits[0].end
	for n = 1; n < len(edits) && edits[n].start <= end; n++ {
		end = max(end, edits[n].end)
	}
	return n, end
}

// resolve returns what a run of edits makes of its lines, if only one side has any or both agree.
func resolve(lines []string, run []edit, end int) (text string, agreed bool) {
	var texts []string
	for side := range 2 {
		if !slices.ContainsFunc(run, func(e edit) bool { return e.side == side }) {
			continue
		}
		var out []string
		at := run[0].start
		for _, e := range run {
			if e.side == side {
				out = append(append(out, lines[at:e.start]...), e.lines...)
				at = e.end
			}
		}
		texts = append(texts, strings.Join(append(out, lines[at:end]...), ""))
	}
	return texts[0], texts[0] == texts[len(texts)-1]
}

// editsOf compares two texts. Among repeated lines a change could stand in
// several places, and where it is put decides what it touches; so it goes where git puts it.
func editsOf(a, b []string, side int) []edit {
	removed, added := make([]bool, len(a)), make([]bool, len(b))
	for _, d := range Compare(a, b) {
		for i := d.Start; i < d.End; i++ {
			removed[i] = true
		}
		for j := d.ReplStart; j < d.ReplEnd; j++ {
			added[j] = true
		}
	}
	slide(a, removed, added)
	slide(b, added, removed)

	var edits []edit
	for i, j := 0, 0; i < len(a) || j < len(b); {
		nextI, nextJ := runEnd(removed, i), runEnd(added, j)
		if nextI > i || nextJ > j {
			edits = append(edits, edit{start: i, end: nextI, lines: b[j:nextJ], side: side})
		}
		i = nextI + 1
		j = nextJ + 1
	}
	return edits
}

func runEnd(changed []bool, at int) int {
	for at < len(changed) && changed[at] {
		at++
	}
	return at
}

// slide moves each run of changed lines as far down as equal lines allow, joining
// the runs that it meets. A run that passes a change of the other text stays beside that.
func slide(lines []string, changed, opposite []bool) {
	// facing[k] reports that the other text has a change after k unchanged lines.
	facing := []bool{false}
	for _, is := range opposite {
		if is {
			facing[len(facing)-1] = true
		} else {
			facing = append(facing, false)
		}
	}
	r := run{lines: lines, changed: changed}
	for r.start < len(lines) {
		r.end = runEnd(changed, r.start)
		if r.end > r.start {
			r.settle(facing)
		}
		r.start = r.end + 1
		r.kept++
	}
}

// run is the changed lines[start:end], which follow kept unchanged ones.
type run struct {
	lines            []string
	changed          []bool
	start, end, kept int
}

func (r *run) settle(facing []bool) {
	best := -1
	for size := 0; size != r.end-r.start; {
		size = r.end - r.start
		for r.canRise() {
			r.rise()
		}
		best = -1
		for {
			if facing[r.kept] {
				best = r.end
			}
			if !r.canSink() {
				break
			}
			r.sink()
		}
	}
	for best >= 0 && r.end > best {
		r.rise()
	}
}

func (r *run) canRise() bool { return r.start > 0 && r.lines[r.start-1] == r.lines[r.end-1] }

func (r *run) canSink() bool { return r.end < len(r.lines) && r.lines[r.start] == r.lines[r.end] }

func (r *run) rise() {
	r.start--
	r.end--
	r.kept--
	r.changed[r.start] = true
	r.changed[r.end] = false
	for r.start > 0 && r.changed[r.start-1] {
		r.start--
	}
}

func (r *run) sink() {
	r.changed[r.start] = false
	r.changed[r.end] = true
	r.start++
	r.kept++
	r.end = runEnd(r.changed, r.end)
}
