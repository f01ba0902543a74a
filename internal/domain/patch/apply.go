package patch

import "bytes"

// passageChange is a hunk as the text that it takes out and the text that it puts in, context included.
type passageChange struct {
	// line counts the lines before it, in the text that it was made for.
	line     int
	from, to []byte
}

func (h Hunk) forward() passageChange {
	return passageChange{line: h.OldStart, from: h.without(Added), to: h.without(Removed)}
}

func (h Hunk) backward() passageChange {
	return passageChange{line: h.NewStart, from: h.without(Removed), to: h.without(Added)}
}

func (h Hunk) without(op Op) (text []byte) {
	for _, line := range h.Lines {
		if line.Op != op {
			text = append(text, line.Text...)
		}
	}
	return text
}

// Redo applies hunks to the very text that they were made from.
func Redo(before []byte, hunks []Hunk) (after []byte, fits bool) {
	return splice(before, hunks, Hunk.forward, byNumber(before))
}

// Undo takes hunks out of the very text that they led to.
func Undo(after []byte, hunks []Hunk) (before []byte, fits bool) {
	return splice(after, hunks, Hunk.backward, byNumber(after))
}

// UndoIn takes hunks out of a text that has changed since. It does not guess: each must stand there exactly once, with its context.
func UndoIn(later []byte, hunks []Hunk) (without []byte, fits bool) {
	return splice(later, hunks, Hunk.backward, func(c passageChange) int {
		found := -1
		for at := 0; at >= 0; at = nextLine(later, at) {
			if !c.fitsAt(later, at) {
				continue
			}
			if found >= 0 {
				return -1
			}
			found = at
		}
		return found
	})
}

// splice makes each change at the offset that place gives, which is negative for none.
func splice(text []byte, hunks []Hunk, way func(Hunk) passageChange, place func(passageChange) int) ([]byte, bool) {
	out := make([]byte, 0, len(text))
	done := 0
	for _, h := range hunks {
		c := way(h)
		at := place(c)
		if at < done || !c.fitsAt(text, at) {
			return nil, false
		}
		out = append(out, text[done:at]...)
		out = append(out, c.to...)
		done = at + len(c.from)
	}
	return append(out, text[done:]...), true
}

func (c passageChange) fitsAt(text []byte, at int) bool {
	rest, found := bytes.CutPrefix(text[at:], c.from)
	// A last line with no ending must not run into anything.
	endsInLine := bytes.HasSuffix(c.from, []byte("\n")) && (len(c.to) == 0 || bytes.HasSuffix(c.to, []byte("\n")))
	return found && (endsInLine || len(rest) == 0)
}

// byNumber places changes, which must come in order, by their line numbers.
func byNumber(text []byte) func(passageChange) int {
	at, line := 0, 0
	return func(c passageChange) int {
		for ; line < c.line && at >= 0; line++ {
			at = nextLine(text, at)
		}
		return at
	}
}

// nextLine returns where the line after the one at an offset starts, or -1.
func nextLine(text []byte, at int) int {
	end := bytes.IndexByte(text[at:], '\n')
	if end < 0 {
		return -1
	}
	return at + end + 1
}
