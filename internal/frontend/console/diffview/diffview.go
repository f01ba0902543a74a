// Package diffview turns a changed file into the rows of a table: coloured,
// with changed words marked and hidden characters spelled out. The text always
// comes from the file itself, so a lexer's mistake can only miscolour it.
package diffview

import (
	"cmp"
	"context"
	"fmt"
	"html/template"
	"slices"
	"strings"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/charset"
	"flightroom/internal/domain/patch"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/limits"
)

// Diff is one compared file.
type Diff struct {
	change.File
	Added, Removed int
	// Bytes and Lines measure the rows.
	Bytes, Lines int
	Binary       bool
	// Uncompared marks a file that is too large to compare until somebody opens it.
	Uncompared bool

	hunks []patch.Hunk
}

// Compare compares a file whose contents are loaded, unless it is huge.
func Compare(f change.File) *Diff {
	f = charset.DecodeFile(f)
	d := &Diff{File: f, Binary: patch.IsBinary(f.Old.Content) || patch.IsBinary(f.New.Content)}
	if d.Binary || f.Old.Hash == f.New.Hash {
		return d
	}
	if d.Uncompared = true; len(f.Old.Content)+len(f.New.Content) <= limits.ComparedBytes {
		d.compare()
	}
	return d
}

func (d *Diff) compare() {
	d.hunks, d.Uncompared = patch.Of(d.File), false
	for _, h := range d.hunks {
		for _, line := range h.Lines {
			d.Lines, d.Bytes = d.Lines+1, d.Bytes+len(line.Text)
			switch line.Op {
			case patch.Added:
				d.Added++
			case patch.Removed:
				d.Removed++
			}
		}
	}
}

// Large reports whether the file is shown only when somebody asks for it.
func (d *Diff) Large() bool {
	return d.Uncompared || d.Lines > limits.FoldedLines || d.Bytes > limits.FoldedBytes
}

// Notes say what the rows cannot.
func (d *Diff) Notes() (notes []string) {
	kinds := map[change.FileMode]string{change.Regular: "a plain file", change.Executable: "an executable file", change.Link: "a symbolic link"}
	switch mode := cmp.Or(d.New.Mode, d.Old.Mode); {
	case d.Old.Exists() && d.Old.Mode != mode:
		notes = append(notes, fmt.Sprintf("It was %s and becomes %s.", kinds[d.Old.Mode], kinds[mode]))
	case mode == change.Link || mode == change.Executable && !d.Old.Exists():
		notes = append(notes, fmt.Sprintf("This is %s.", kinds[mode]))
	}
	switch {
	case d.Old.Hash == d.New.Hash:
		notes = append(notes, "The content is unchanged.")
	case d.Binary:
		notes = append(notes, fmt.Sprintf("A binary file: %d bytes before, %d after.", len(d.Old.Content), len(d.New.Content)))
	case d.Lines == 0 && !d.Uncompared:
		notes = append(notes, "The file is empty.")
	}
	return notes
}

// Table is a file's rows.
type Table struct {
	Rows template.HTML
	// Cut reports that the rows stop short of the end.
	Cut bool
}

// Table renders the rows, side by side or in one column. What has not been coloured when ctx ends stays plain.
func (d *Diff) Table(ctx context.Context, split bool) Table {
	if d.Uncompared {
		d.compare()
	}
	hunks, cut := shorten(d.hunks)
	styles := colour(ctx, d.Path, hunks)
	w := writer{allCRLF: allCRLF(hunks)}
	w.out.Grow(min(d.Bytes, limits.OpenedBytes) * 4)
	for i, h := range hunks {
		markWords(h.Lines, styles[i])
		w.hunk(h, styles[i], split)
	}
	return Table{template.HTML(w.out.String()), cut} //nolint:gosec // The writer escapes.
}

func shorten(hunks []patch.Hunk) (_ []patch.Hunk, cut bool) {
	lines, room := 0, limits.OpenedBytes
	for i, h := range hunks {
		for j, line := range h.Lines {
			if lines++; lines > limits.OpenedLines || len(line.Text) > room {
				line.Text = safetext.CutBytes(line.Text, room) + "…\n"
				h.Lines = append(slices.Clip(h.Lines[:j]), line)
				return append(slices.Clip(hunks[:i]), h), true
			}
			room -= len(line.Text)
		}
	}
	return hunks, false
}

// allCRLF reports whether carriage returns are simply this file's way to end a line.
func allCRLF(hunks []patch.Hunk) bool {
	return !slices.ContainsFunc(hunks, func(h patch.Hunk) bool {
		return slices.ContainsFunc(h.Lines, func(l patch.Line) bool { return strings.HasSuffix(l.Text, "\n") && !strings.HasSuffix(l.Text, "\r\n") })
	})
}

// replacement measures the removed lines at the start of lines, and the added ones after them.
func replacement(lines []patch.Line) (removed, added int) {
	for removed < len(lines) && lines[removed].Op == patch.Removed {
		removed++
	}
	for removed+added < len(lines) && lines[removed+added].Op == patch.Added {
		added++
	}
	return removed, added
}
