package agent

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"flightroom/internal/domain/patch"
	"flightroom/internal/gate"
	"flightroom/internal/limits"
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

// replace does what edit_file is asked to.
func replace(file gate.File, old, replacing string, all bool) (replacement, error) {
	text := newEditable(file)
	if text.bom != "" && strings.HasPrefix(old, bom) {
		old = old[len(bom):]
		replacing = strings.TrimPrefix(replacing, bom)
	}
	old = toLF(old)
	first := text.next(old, 0)
	switch {
	case old == "":
		return replacement{}, gate.Mistake("old_text is empty; quote the text to replace, or the line beside which to insert")
	case old == toLF(replacing):
		return replacement{}, gate.Mistake("old_text and new_text are the same")
	case first < 0:
		return missed(text.view, old)
	case !all && text.next(old, first+1) >= 0:
		return replacement{}, ambiguous(text, old)
	}
	var splices []splice
	for at := first; at >= 0; at = text.next(old, at+len(old)) {
		if err := text.checkCuts(at, at+len(old)); err != nil {
			return replacement{}, err
		}
		splices = append(splices, splice{at, at + len(old), replacing})
	}
	if written := len(splices) * len(replacing); written > limits.ContentPerRepo {
		return replacement{}, gate.PastLimit("that would write %d bytes, past the limit of %d KiB in a repository", written, limits.ContentPerRepo/limits.KiB)
	}
	return replacement{text: text.with(splices), count: len(splices), line: 1 + strings.Count(text.view[:first], "\n")}, nil
}

func ambiguous(text editable, old string) error {
	const shown, most = 10, 1000
	var lines []string
	count := 0
	for at := text.next(old, 0); at >= 0 && count < most; at = text.next(old, at+1) {
		count++
		if count <= shown {
			lines = append(lines, strconv.Itoa(1+strings.Count(text.view[:at], "\n")))
		}
	}
	times := strconv.Itoa(count)
	if count == most {
		times += " or more"
	}
	return gate.Mistake("old_text matches %s times, starting at lines %s; quote more around the one you mean, or set replace_all", times, strings.Join(lines, ", "))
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
				ending = cmp.Or(firstEnding(oldLines[i]), ending)
				i++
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
