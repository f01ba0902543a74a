// Package diffview turns a changed file into the rows of a table: coloured,
// with changed words marked and hidden characters spelled out. The text always
// comes from the file itself, so a lexer's mistake can only miscolour it.
package diffview

import (
	"cmp"
	"context"
	"fmt"
	"html/template"
	"math"
	"slices"
	"strings"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/charset"
	"flightroom/internal/domain/patch"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/limits"
)

// Diff is one joined file, and what is known of how it changed.
type Diff struct {
	change.File
	patch.Comparison
}

// Compare compares a file whose contents are loaded, unless it differs over a huge stretch.
func Compare(f change.File) *Diff {
	c, _ := patch.CompareFile(f, limits.ComparedBytes)
	return &Diff{f, c}
}

// HasRows reports whether there are lines to show, or may be.
func (d *Diff) HasRows() bool { return d.Lines > 0 || d.Uncompared }

// NeedsContents reports whether the file has to be loaded before its Table can be drawn with the options.
func (d *Diff) NeedsContents(o Options) bool {
	return d.HasRows() && !d.Loaded() && (d.Hunks == nil || len(o.Revealed) > 0)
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
		notes = append(notes, fmt.Sprintf("A binary file: %d bytes before, %d after.", d.OldBytes, d.NewBytes))
	case !d.HasRows():
		notes = append(notes, "The file is empty.")
	case d.Reduced():
		notes = append(notes, "Only the patch of this closed job is kept, so no more of the file can be shown.")
	}
	return notes
}

// Options say how a file is drawn.
type Options struct {
	// ID starts the id of each line: ID-R12 is the new side's twelfth, and ID-L12 a removed one.
	ID                 string
	Split, IgnoreSpace bool
	// Revealed are unchanged lines to show besides those around each hunk.
	Revealed Ranges
	// Reveal returns the address that shows more of them. If it is nil, none are offered.
	Reveal func(Range) string
}

// Table is a file's rows.
type Table struct {
	Rows template.HTML
	// Cut reports that the rows stop short of the end.
	Cut bool
	// OnlySpace reports that all the changes are of white space, which is being ignored.
	OnlySpace bool
	// Whole is the address that shows all of the file, if there is more and it would fit.
	Whole string
}

// Table renders the rows. What has not been coloured when ctx ends stays plain.
func (d *Diff) Table(ctx context.Context, o Options) Table {
	if !d.HasRows() {
		return Table{}
	}
	if d.Reduced() {
		o.Revealed = nil
		o.Reveal = nil
	}
	if d.Hunks == nil {
		d.Comparison, _ = patch.CompareFile(d.File, math.MaxInt)
	}
	hunks := d.Hunks
	if len(o.Revealed) > 0 {
		hunks = reveal(hunks, charset.Decode(d.New.Content), o.Revealed)
	}
	var table Table
	hunks, table.Cut = shorten(hunks)
	if o.IgnoreSpace && len(hunks) > 0 {
		hunks = ignoreSpace(hunks, len(o.Revealed) > 0)
		table.OnlySpace = !table.Cut && !slices.ContainsFunc(hunks, hasChanges)
	}
	styles := colour(ctx, d.Path, hunks)
	w := writer{Options: o, allCRLF: allCRLF(hunks)}
	w.out.Grow(min(d.Bytes, limits.OpenedBytes) * 4)
	shown := 0
	for i, h := range hunks {
		w.gap(Range{shown + 1, h.NewStart}, h.Header())
		markWords(h.Lines, styles[i])
		w.hunk(h, styles[i])
		shown = h.NewStart + h.NewLines
	}
	if len(hunks) > 0 && !table.Cut {
		w.gap(Range{shown + 1, d.NewLines}, "")
	}
	if w.offered && d.NewLines+d.Lines <= limits.OpenedLines && d.NewBytes+d.Bytes <= limits.OpenedBytes {
		table.Whole = o.Reveal(Range{1, d.NewLines})
	}
	table.Rows = template.HTML(w.out.String()) //nolint:gosec // The writer escapes.
	return table
}

func shorten(hunks []patch.Hunk) (_ []patch.Hunk, cut bool) {
	lines := 0
	room := limits.OpenedBytes
	for i, h := range hunks {
		for j, line := range h.Lines {
			lines++
			if lines > limits.OpenedLines || len(line.Text) > room {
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
