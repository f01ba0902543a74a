package agent

import (
	"context"
	"fmt"
	"strings"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/gate"
	"flightroom/internal/limits"
)

func (a *Agent) read(_ context.Context, r *gate.Repository, args arguments) (result, error) {
	file, err := r.Read(args.Path)
	if err != nil {
		return result{}, err
	}
	if file.Shape != "" {
		a.report(change.EventRead, "Was told only the size of "+r.Label(file.Path)+", which is classified")
		return result{text: fmt.Sprintf("File %s is classified, so its content is never shown, copied or changed. It has %s.", file.Path, file.Shape)}, nil
	}
	a.Transcript.touch(r, file.Entry)
	text := strings.TrimPrefix(file.Text, bom)
	total := countLines(text)
	if total == 0 {
		a.Transcript.setKnown(r.Name(), file.Entry, true)
		a.report(change.EventRead, "Read "+r.Label(file.Path))
		return result{text: fmt.Sprintf("File %s is empty.", file.Path)}, nil
	}
	if args.Outline {
		return a.outline(r, file.Entry, text, int(args.Offset))
	}
	want := window{first: max(int(args.Offset), 1), last: total, column: int(args.Column)}
	if want.first > total {
		return result{}, gate.Mistake("%s has only %d lines", file.Path, total)
	}
	if args.Limit > 0 {
		want.last = min(total, want.first+int(args.Limit)-1)
	}
	p := paginate(text, want, a.resultBytes())
	out := fmt.Sprintf("File %s, lines %d to %d of %d:\n%s", file.Path, want.first, p.last, total, p.text)
	if p.last < total {
		out += fmt.Sprintf("(Go on with offset %d.)\n", p.last+1)
	}
	a.Transcript.reading(r.Name(), file.Entry).add(p.shown, len(text))
	event := "Read " + r.Label(file.Path)
	if want.first > 1 || p.last < total {
		event += fmt.Sprintf(", lines %d to %d", want.first, p.last)
	}
	a.report(change.EventRead, event)
	return result{text: out, excerpts: []change.Excerpt{excerpt(r, file.Entry, want.first, p.last)}}, nil
}

func countLines(text string) int {
	lines := strings.Count(text, "\n")
	if text != "" && !strings.HasSuffix(text, "\n") {
		lines++
	}
	return lines
}

// window is the lines that are wanted. The first is wanted from a column, which counts bytes from 1.
type window struct{ first, last, column int }

type page struct {
	text string
	last int
	// shown holds the ranges of bytes that the page shows.
	shown [][2]int
}

// paginate numbers the lines of a window, or as many as fit in room bytes. Only
// a line that could fit on no page is cut, and the page says where it goes on.
func paginate(text string, want window, room int) page {
	const margin = 100 // for a line's number, and the note on a cut
	var (
		out       strings.Builder
		p         page
		n, offset int
	)
	for line := range strings.Lines(text) {
		n++
		start := offset
		offset += len(line)
		if n < want.first {
			continue
		}
		line = strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
		from, end, most := 0, offset, limits.LineBytes
		if n == want.first && want.column > 0 {
			from = len(safetext.CutBytes(line, want.column-1))
			most = room - margin
		}
		shown := strings.ToValidUTF8(line[from:], "\uFFFD")
		if len(shown) > room-margin {
			part := fitting(line[from:], most)
			end = start + from + len(part)
			shown = fmt.Sprintf("%s… (cut; %d more bytes: read on with offset %d and column %d)",
				strings.ToValidUTF8(part, "\uFFFD"), len(line)-from-len(part), n, from+len(part)+1)
		}
		if n > want.last || n > want.first && out.Len()+len(shown)+len("1234567890\t\n") > room {
			break
		}
		fmt.Fprintf(&out, "%d\t%s\n", n, shown)
		p.last = n
		p.shown = append(p.shown, [2]int{start + from, end})
	}
	p.text = out.String()
	return p
}

// fitting returns the start of a line that takes at most room bytes once its stray bytes are shown as U+FFFD.
func fitting(line string, room int) string {
	part := safetext.CutBytes(line, room)
	for len(strings.ToValidUTF8(part, "\uFFFD")) > room {
		part = safetext.CutBytes(part, len(part)/2)
	}
	return part
}
