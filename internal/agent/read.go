package agent

import (
	"context"
	"fmt"
	"strings"

	"flightroom/internal/change"
	"flightroom/internal/gate"
	"flightroom/internal/limits"
	"flightroom/internal/plain"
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
	text := strings.TrimPrefix(file.Text, bom)
	total := countLines(text)
	reading := a.Transcript.reading(r.Name(), file.Entry)
	if total == 0 {
		reading.Whole = true
		a.report(change.EventRead, "Read "+r.Label(file.Path))
		return result{text: fmt.Sprintf("File %s is empty.", file.Path)}, nil
	}
	first := max(int(args.Offset), 1)
	if first > total {
		return result{}, gate.Mistake("%s has only %d lines", file.Path, total)
	}
	wanted := total
	if args.Limit > 0 {
		wanted = min(total, first+int(args.Limit)-1)
	}
	p := paginate(text, first, wanted, a.resultBytes())
	out := fmt.Sprintf("File %s, lines %d to %d of %d:\n%s", file.Path, first, p.last, total, p.text)
	if p.last < total {
		out += fmt.Sprintf("(Go on with offset %d.)\n", p.last+1)
	}
	if p.cut {
		out += "(Long lines were cut; search_files shows the part around a match. Change this file with edit_file.)\n"
	} else {
		reading.add(first, p.last, total)
	}
	event := "Read " + r.Label(file.Path)
	if first > 1 || p.last < total {
		event += fmt.Sprintf(", lines %d to %d", first, p.last)
	}
	a.report(change.EventRead, event)
	return result{text: out, excerpts: []change.Excerpt{excerpt(r, file.Entry, first, p.last)}}, nil
}

func countLines(text string) int {
	lines := strings.Count(text, "\n")
	if text != "" && !strings.HasSuffix(text, "\n") {
		lines++
	}
	return lines
}

type page struct {
	text string
	last int
	// cut reports that a line was too long to show whole.
	cut bool
}

// paginate numbers the lines from first to last, or as many as fit in room bytes.
func paginate(text string, first, last, room int) page {
	var (
		out strings.Builder
		p   page
		n   int
	)
	for line := range strings.Lines(text) {
		if n++; n < first {
			continue
		}
		line = strings.ToValidUTF8(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"), "\uFFFD")
		shown := plain.CutBytes(line, limits.LineBytes)
		cut := len(shown) < len(line)
		if cut {
			shown += fmt.Sprintf("… (cut; %d more bytes)", len(line)-len(shown))
		}
		if n > last || n > first && out.Len()+len(shown)+len("1234567890\t\n") > room {
			break
		}
		fmt.Fprintf(&out, "%d\t%s\n", n, shown)
		p.last, p.cut = n, p.cut || cut
	}
	p.text = out.String()
	return p
}
