package patch

import (
	"bytes"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/charset"
)

// Comparison is what a reader needs to know of a changed file without having its contents.
type Comparison struct {
	Binary bool `json:"binary,omitempty"`
	// Uncompared marks a file that differs over too long a stretch to compare until somebody opens it.
	Uncompared bool `json:"uncompared,omitempty"`
	OldBytes   int  `json:"old_bytes,omitempty"`
	NewBytes   int  `json:"new_bytes,omitempty"`
	NewLines   int  `json:"new_lines,omitempty"`
	Added      int  `json:"added,omitempty"`
	Removed    int  `json:"removed,omitempty"`
	// Lines and Bytes measure the hunks.
	Lines int `json:"lines,omitempty"`
	Bytes int `json:"bytes,omitempty"`
	// Hunks is nil where they were not worth keeping.
	Hunks []Hunk `json:"-"`
}

// Pair names the two contents that a file's comparison is of.
func Pair(f change.File) string { return f.Old.Hash + ".." + f.New.Hash }

// CompareFile compares a file whose contents are loaded, unless that would take
// in more than most bytes of them. It also returns how many it took in.
func CompareFile(f change.File, most int) (c Comparison, work int) {
	c = Comparison{OldBytes: len(f.Old.Content), NewBytes: len(f.New.Content)}
	if charset.Of(f.Old.Content) != charset.Bytes || charset.Of(f.New.Content) != charset.Bytes {
		work = c.OldBytes + c.NewBytes // decoding goes through all of it
	}
	if work > most {
		c.Uncompared = true
		return c, 0
	}
	f = charset.DecodeFile(f)
	before, after := f.Old.Content, f.New.Content
	c.Binary = IsBinary(before) || IsBinary(after)
	if c.Binary {
		return c, 0
	}
	c.NewLines = CountLines(after)
	work = max(work, differingBytes(before, after))
	if work > most {
		c.Uncompared = true
		return c, 0
	}
	c.Hunks = Of(f)
	for _, h := range c.Hunks {
		c.Lines += len(h.Lines)
		for _, line := range h.Lines {
			c.Bytes += len(line.Text)
			switch line.Op {
			case Added:
				c.Added++
			case Removed:
				c.Removed++
			}
		}
	}
	return c, work
}

// CountLines counts a last line that has no ending too.
func CountLines(text []byte) int {
	n := bytes.Count(text, []byte("\n"))
	if len(text) > 0 && text[len(text)-1] != '\n' {
		n++
	}
	return n
}

// differingBytes measures both texts from the first line that differs to the last.
func differingBytes(a, b []byte) int {
	head := SharedHead(a, b)
	return len(a) + len(b) - 2*(head+SharedTail(a[head:], b[head:]))
}
