package patch

import (
	"bytes"
	"slices"
	"strings"

	"flightroom/internal/limits"
)

// position is the start of a line: its offset, and how many lines come before it.
type position struct{ offset, line int }

// span is the lines from start up to end.
type span struct{ start, end position }

// difference is a run of lines of one text, and those that another has in their place.
type difference struct{ old, new span }

// differences compares two texts. What they share is only skipped over, and the
// rest is taken a window at a time, so the cost follows the change and not the texts.
func differences(a, b []byte) (found []difference) {
	head := SharedHead(a, b)
	tail := SharedTail(a[head:], b[head:])
	a = a[:len(a)-tail]
	b = b[:len(b)-tail]
	var inA, inB position
	for {
		shared := a[inA.offset:][:SharedHead(a[inA.offset:], b[inB.offset:])]
		inA = inA.past(shared)
		inB = inB.past(shared)
		if inA.offset == len(a) && inB.offset == len(b) {
			return found
		}
		found = append(found, compareWindows(windowAt(a, inA), windowAt(b, inB))...)
		inA = found[len(found)-1].old.end
		inB = found[len(found)-1].new.end
	}
}

func (p position) past(lines []byte) position {
	return position{p.offset + len(lines), p.line + bytes.Count(lines, []byte("\n"))}
}

// SharedHead returns the length of the whole lines that both texts begin with.
func SharedHead(a, b []byte) int {
	n := 0
	for most := min(len(a), len(b)); n < most && a[n] == b[n]; {
		n++
	}
	if n == len(a) && n == len(b) {
		return n
	}
	return bytes.LastIndexByte(a[:n], '\n') + 1
}

// SharedTail returns the length of the whole lines that both texts end with.
func SharedTail(a, b []byte) int {
	n := 0
	for most := min(len(a), len(b)); n < most && a[len(a)-1-n] == b[len(b)-1-n]; {
		n++
	}
	startsLine := func(text []byte) bool { return n == len(text) || text[len(text)-n-1] == '\n' }
	if startsLine(a) && startsLine(b) {
		return n
	}
	_, whole, _ := bytes.Cut(a[len(a)-n:], []byte("\n"))
	return len(whole)
}

// window is the next lines of a text.
type window struct {
	lines []string
	// starts has the position of each line, and then that of the window's end.
	starts []position
	// last reports that the text ends with it.
	last bool
}

func windowAt(text []byte, start position) window {
	w := window{starts: []position{start}}
	end := start
	for line := range bytes.Lines(text[start.offset:]) {
		if len(w.starts) > limits.ComparedLines {
			break
		}
		end = position{end.offset + len(line), end.line + 1}
		w.starts = append(w.starts, end)
	}
	w.lines = slices.AppendSeq(make([]string, 0, len(w.starts)), strings.Lines(string(text[start.offset:end.offset])))
	w.last = end.offset == len(text)
	return w
}

// compareWindows returns at least one difference. It leaves those in the second
// halves for the next windows, since they may only come from where these were cut.
func compareWindows(a, b window) (found []difference) {
	for i, d := range Compare(a.lines, b.lines) {
		nearCut := max(d.End, d.ReplEnd) > limits.ComparedLines/2
		if i > 0 && nearCut && (!a.last || !b.last) {
			break
		}
		found = append(found, difference{span{a.starts[d.Start], a.starts[d.End]}, span{b.starts[d.ReplStart], b.starts[d.ReplEnd]}})
	}
	return found
}
