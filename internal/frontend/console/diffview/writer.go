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
)

// spelledPerLine keeps a line of nothing but hidden characters from swelling the page.
const spelledPerLine = 16

// writer writes rows by hand, because a template takes many times as long.
type writer struct {
	out     strings.Builder
	allCRLF bool
}

func (w *writer) put(parts ...string) {
	for _, part := range parts {
		w.out.WriteString(part)
	}
}

func (w *writer) hunk(h patch.Hunk, styles hunkStyles, split bool) {
	w.put(`<tr class="hunk"><td colspan="`, map[bool]string{true: "4", false: "3"}[split], `">`, h.Header(), "</td></tr>\n")
	if !split {
		for i, line := range h.Lines {
			w.put("<tr>")
			w.number(line.Op, line.Old, false)
			w.number(line.Op, line.New, true)
			w.code(line, styles[i])
			w.put("</tr>\n")
		}
		return
	}
	half := func(i int, there, isNew bool) {
		if !there {
			w.put(`<td class="n gap"></td><td class="gap"></td>`)
			return
		}
		line := h.Lines[i]
		number := line.Old
		if isNew {
			number = line.New
		}
		w.number(line.Op, number, isNew)
		w.code(line, styles[i])
	}
	for i := 0; i < len(h.Lines); {
		removed, added := replacement(h.Lines[i:])
		kept := removed+added == 0
		for j := range max(removed, added, 1) {
			w.put("<tr>")
			half(i+j, kept || j < removed, false)
			half(i+removed+j, kept || j < added, true)
			w.put("</tr>\n")
		}
		i += max(removed+added, 1)
	}
}

var opClasses = map[patch.Op]string{patch.Added: " add", patch.Removed: " del"}

// number writes a line's number. One of the new side can be commented on.
func (w *writer) number(op patch.Op, n int, isNew bool) {
	w.put(`<td class="n`, opClasses[op])
	if n > 0 && isNew {
		w.put(" new")
	}
	if w.put(`">`); n > 0 {
		w.put(strconv.Itoa(n))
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
		end, s := len(text), style(0)
		if styles != nil {
			for s, end = styles[at], at+1; end < len(text) && (styles[end] == s || !utf8.RuneStart(text[end])); {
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
		switch *spelled++; {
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
