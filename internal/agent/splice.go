package agent

import (
	"cmp"
	"slices"
	"strings"

	"flightroom/internal/gate"
	"flightroom/internal/limits"
	"flightroom/internal/patch"
)

const bom = "\uFEFF"

// toLF is the view in which text is matched, as models neither see nor send CRLF reliably.
func toLF(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

type replacement struct {
	text  string
	count int
	// line is where the first match starts.
	line int
	// nearest is the range of lines that a miss quotes.
	nearest [2]int
}

// replace matches on the LF view and splices into the original bytes, so that
// nothing outside the match changes.
func replace(file gate.File, old, replacing string, all bool) (replacement, error) {
	text := file.Text
	body := strings.TrimPrefix(text, bom)
	if len(body) < len(text) && strings.HasPrefix(old, bom) {
		old, replacing = old[len(bom):], strings.TrimPrefix(replacing, bom)
	}
	view, old := toLF(body), toLF(old)
	m := newMatcher(view, old, file.Placeholder)
	first := m.next(0)
	switch {
	case old == "":
		return replacement{}, gate.Mistake("old_text is empty; quote the text to replace, or the line beside which to insert")
	case old == toLF(replacing):
		return replacement{}, gate.Mistake("old_text and new_text are the same")
	case first < 0:
		return missed(view, old)
	case !all && m.next(first+1) >= 0:
		return replacement{}, m.ambiguous()
	}
	r := replacement{line: 1 + strings.Count(view[:first], "\n")}
	for at := first; at >= 0; at = m.next(at + len(old)) {
		r.count++
	}
	if r.count*len(replacing) > limits.ContentPerRepo {
		return r, gate.Mistake("that would write %d bytes, past the limit of %d KiB in a repository", r.count*len(replacing), limits.ContentPerRepo/limits.KiB)
	}
	var out strings.Builder
	out.WriteString(text[:len(text)-len(body)])
	ending, lineEnd := firstEnding(body), 0
	for from, viewed, at := 0, 0, first; ; at = m.next(viewed) {
		if at < 0 {
			r.text = out.String() + body[from:]
			return r, nil
		}
		start := skip(body, from, at-viewed)
		end := skip(body, start, len(old))
		if start >= lineEnd {
			lineEnd = start + len(firstLine(body[start:]))
			ending = cmp.Or(firstEnding(body[start:lineEnd]), ending)
		}
		out.WriteString(body[from:start])
		out.WriteString(withEndings(body[start:end], replacing, ending))
		from, viewed = end, at+len(old)
	}
}

// skip returns the offset in text that lies n bytes of its LF view after from.
func skip(text string, from, n int) int {
	for ; n > 0; from, n = from+1, n-1 {
		if text[from] == '\r' && strings.HasPrefix(text[from:], "\r\n") {
			from++
		}
	}
	return from
}

func firstLine(text string) string {
	for line := range strings.Lines(text) {
		return line
	}
	return ""
}

// firstEnding is empty for text with no line ending.
func firstEnding(text string) string {
	switch line := firstLine(text); {
	case strings.HasSuffix(line, "\r\n"):
		return "\r\n"
	case strings.HasSuffix(line, "\n"):
		return "\n"
	}
	return ""
}

// overwrite returns content with the BOM and line endings of the file that it replaces.
func overwrite(text, content string) string {
	body, marked := strings.CutPrefix(text, bom)
	if marked {
		content = bom + strings.TrimPrefix(content, bom)
	}
	if strings.Contains(body, "\r") && !strings.Contains(body, "\n") {
		return strings.ReplaceAll(toLF(content), "\n", "\r")
	}
	mark := content[:len(content)-len(strings.TrimPrefix(content, bom))]
	return mark + withEndings(body, content[len(mark):], firstEnding(body))
}

// withEndings gives each new line the ending of the old line that it keeps,
// replaces or follows. With no ending to go by, the text stays as it came.
func withEndings(old, text, ending string) string {
	if ending == "" {
		return text
	}
	text = toLF(text)
	if crlf := strings.Count(old, "\r\n"); crlf == 0 || crlf == strings.Count(old, "\n") {
		return strings.ReplaceAll(text, "\n", ending)
	}
	oldLines, lines := slices.Collect(strings.Lines(old)), slices.Collect(strings.Lines(text))
	i, j := 0, 0
	follow := func(oldEnd, end int) {
		for ; j < end; j++ {
			if i < oldEnd {
				ending, i = cmp.Or(firstEnding(oldLines[i]), ending), i+1
			}
			lines[j] = strings.Replace(lines[j], "\n", ending, 1)
		}
		i = oldEnd
	}
	for _, d := range patch.Compare(slices.Collect(strings.Lines(toLF(old))), slices.Clone(lines)) {
		follow(d.Start, d.ReplStart)
		follow(d.End, d.ReplEnd)
	}
	follow(len(oldLines), len(lines))
	return strings.Join(lines, "")
}
