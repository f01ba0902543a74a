package agent

import (
	"fmt"
	"slices"
	"strings"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/gate"
	"flightroom/internal/gate/symbols"
)

// outline shows the first line of each declaration, from a line on.
func (a *Agent) outline(r *gate.Repository, file change.Entry, text string, first int) (result, error) {
	const width = 160
	language := symbols.LanguageOf(file.Path)
	if language == nil {
		return result{}, gate.Mistake("there is no outline for this kind of file; read it, or use search_files")
	}
	lines := slices.Collect(strings.Lines(text))
	var (
		out      strings.Builder
		excerpts []change.Excerpt
	)
	for _, d := range language.Declarations(language.Code([]byte(text))) {
		if d.Kind == symbols.Field || d.Line < first {
			continue
		}
		if out.Len()+2*width > a.resultBytes() {
			fmt.Fprintf(&out, "(Go on with offset %d.)\n", d.Line)
			break
		}
		line := safetext.CutBytes(strings.TrimRight(lines[d.Line-1], " \t\r\n{"), width)
		fmt.Fprintf(&out, "%d\t%s\n", d.Line, line)
		excerpts = extend(excerpts, excerpt(r, file, d.Line, d.Line))
	}
	if out.Len() == 0 {
		out.WriteString("(No declarations were found.)\n")
	}
	a.report(change.EventRead, "Read the outline of "+r.Label(file.Path))
	return result{text: fmt.Sprintf("Outline of %s, which has %d lines:\n%s", file.Path, len(lines), out.String()), excerpts: excerpts}, nil
}
