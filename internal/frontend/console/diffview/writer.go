package diffview

import (
	"fmt"
	"html/template"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"flightroom/internal/domain/patch"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/limits"
)

// spelledPerLine keeps a line of nothing but hidden characters from swelling the page.
const spelledPerLine = 16

// writer writes rows by hand, because a template takes many times as long.
type writer struct {
	Options
	out     strings.Builder
	allCRLF bool
	// offered reports that some gap has offered its lines.
	offered bool
}

func (w *writer) put(parts ...string) {
	for _, part := range parts {
		w.out.WriteString(part)
	}
}

// gap writes the row between two hunks, with the ways to show the lines that it stands for.
// Header is that of the hunk below, or empty at the end of the file.
func (w *writer) gap(hidden Range, header string) {
	offers := w.Reveal != nil && hidden.Len() > 0
	if header == "" && !offers {
		return
	}
	columns := "3"
	if w.Split {
		columns = "4"
	}
	w.put(`<tr class="hunk"><td colspan="`, columns, `">`)
	if offers {
		w.offer(hidden, header == "")
	}
	w.put("<span>", header, "</span></td></tr>\n")
}

func (w *writer) offer(hidden Range, atEnd bool) {
	w.offered = true
	link := func(r Range, words string, args ...any) {
		w.put(`<a href="`, template.HTMLEscapeString(w.Reveal(r)), `" data-reveals="`, strconv.Itoa(r.First), `">`, fmt.Sprintf(words, args...), "</a>")
	}
	const step = limits.RevealedLines
	switch {
	case hidden.Len() == 1:
		link(hidden, "Show 1 more line")
		return
	case hidden.Len() <= step:
		link(hidden, "Show %d more lines", hidden.Len())
		return
	}
	if hidden.First > 1 {
		link(Range{hidden.First, hidden.First + step - 1}, "↓ %d lines below", step)
	}
	if !atEnd {
		link(Range{hidden.Last - step + 1, hidden.Last}, "↑ %d lines above", step)
	}
	if hidden.Len() <= limits.FoldedLines {
		link(hidden, "All %d lines", hidden.Len())
	}
}

// side is one of the two columns of numbers. It is the letter in a line's id.
type side string

const (
	oldSide side = "L"
	newSide side = "R"
)

func (w *writer) hunk(h patch.Hunk, styles hunkStyles) {
	if !w.Split {
		for i, line := range h.Lines {
			w.put("<tr>")
			w.number(line, oldSide)
			w.number(line, newSide)
			w.code(line, styles[i])
			w.put("</tr>\n")
		}
		return
	}
	half := func(i int, there bool, s side) {
		if !there {
			w.put(`<td class="n gap"></td><td class="gap"></td>`)
			return
		}
		w.number(h.Lines[i], s)
		w.code(h.Lines[i], styles[i])
	}
	for i := 0; i < len(h.Lines); {
		removed, added := replacement(h.Lines[i:])
		kept := removed+added == 0
		for j := range max(removed, added, 1) {
			w.put("<tr>")
			half(i+j, kept || j < removed, oldSide)
			half(i+removed+j, kept || j < added, newSide)
			w.put("</tr>\n")
		}
		i += max(removed+added, 1)
	}
}

var opClasses = map[patch.Op]string{patch.Added: " add", patch.Removed: " del"}

// number writes a line's number as a link to itself. A kept line has only one, on the new side.
// The links are left out of the tab order, which thousands of them would choke; the arrow keys reach them.
func (w *writer) number(line patch.Line, s side) {
	n := line.Old
	if s == newSide {
		n = line.New
	}
	digits := strconv.Itoa(n)
	w.put(`<td class="n`, opClasses[line.Op], `">`)
	switch {
	case n == 0:
	case s == oldSide && line.Op == patch.Kept:
		w.put(digits)
	default:
		id := w.ID + "-" + string(s) + digits
		w.put(`<a id="`, id, `" href="#`, id, `" tabindex="-1">`, digits, "</a>")
	}
	w.put("</td>")
}

func (w *writer) code(line patch.Line, styles []style) {
	text, ended := strings.CutSuffix(line.Text, "\n")
	if ended && w.allCRLF {
		text = strings.TrimSuffix(text, "\r")
	}
	w.put(`<td class="code`, opClasses[line.Op], `">`)
	spelled := 0
	for at := 0; at < len(text); {
		end := len(text)
		var s style
		if styles != nil {
			s = styles[at]
			end = at + 1
			for end < len(text) && (styles[end] == s || !utf8.RuneStart(text[end])) {
				end++
			}
		}
		w.styled(text[at:end], s, &spelled)
		at = end
	}
	if !ended {
		w.put(`<span class="eof">no newline at the end</span>`)
	}
	w.put("</td>")
}

func (w *writer) styled(text string, s style, spelled *int) {
	if s&changed != 0 {
		w.put("<mark>")
		defer w.put("</mark>")
	}
	if class := s &^ changed; class != 0 {
		w.put(`<span class="`, string(rune(class)), `">`)
		defer w.put("</span>")
	}
	for text != "" {
		at := strings.IndexFunc(text, hidden)
		if at < 0 {
			w.put(template.HTMLEscapeString(text))
			return
		}
		w.put(template.HTMLEscapeString(text[:at]))
		r, size := utf8.DecodeRuneInString(text[at:])
		*spelled++
		switch {
		case *spelled > spelledPerLine:
			w.put("\uFFFD")
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&w.out, `<span class="unseen">\x%02X</span>`, text[at])
		case r == '\r':
			w.put(`<span class="unseen">CR</span>`)
		default:
			fmt.Fprintf(&w.out, `<span class="unseen">U+%04X</span>`, r)
		}
		text = text[at+size:]
	}
}

// hidden adds to safetext.Hidden what matters in code: bytes that are not UTF-8,
// spaces that only look like one, and variation selectors, which can carry a payload.
func hidden(r rune) bool {
	return safetext.Hidden(r) || r >= utf8.RuneSelf && (r == utf8.RuneError || unicode.In(r, unicode.Zs, unicode.Variation_Selector))
}
