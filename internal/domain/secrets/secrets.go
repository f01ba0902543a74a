// Package secrets finds credentials in text: by their form, with the specific
// rules of gitleaks, and by their place, such as a literal under the name
// "password". Nothing in the text, such as an allow comment, turns a rule off.
// Every function is safe for concurrent use, and takes linear time.
package secrets

import (
	"bytes"
	"cmp"
	"slices"
	"sort"
	"strings"
	"sync"
)

// Masked stands where a secret was.
const Masked = maskedWords + "]"

const maskedWords = "[masked secret"

// Span is the place of one secret: text[Start:End].
type Span struct {
	Start, End int
	// Rule names what found it.
	Rule string
	// ByPlace reports that only its surroundings make it a secret. It could be an example.
	ByPlace bool
}

var loaded = sync.OnceValue(func() *index { return newIndex(loadRules()) })

// Warm loads the rules, which the first Find would otherwise wait for.
func Warm() { loaded() }

// Find returns the secrets in a file, in order and without overlap. Its path
// says whether a word without quotes is a literal or a variable; text that is no
// file has the path "".
func Find(path string, text []byte) []Span {
	return recent.recall(path, text, find)
}

func find(path string, text []byte) []Span {
	return onPlainView(text, func(view []byte) []Span {
		return slices.Concat(loaded().find(view), kubernetesValues(view), placedSecrets(path, view))
	})
}

// FindForms returns only the secrets that their own form gives away.
func FindForms(text []byte) []Span {
	return onPlainView(text, func(view []byte) []Span {
		return slices.DeleteFunc(loaded().find(view), func(span Span) bool { return span.ByPlace })
	})
}

// Mask returns text that is no file, such as a request or a log, with each secret replaced by Masked.
func Mask(text string) string { return replace(text, Find("", []byte(text))) }

// MaskForms is Mask for the secrets that FindForms returns.
func MaskForms(text string) string { return replace(text, FindForms([]byte(text))) }

func replace(text string, spans []Span) string {
	if len(spans) == 0 {
		return text
	}
	var masked strings.Builder
	from := 0
	for _, span := range spans {
		masked.WriteString(text[from:span.Start])
		masked.WriteString(Masked)
		from = span.End
	}
	return masked.String() + text[from:]
}

// onPlainView runs find on text without its BOM and with LF line endings, and
// returns the places in text itself.
func onPlainView(text []byte, find func([]byte) []Span) []Span {
	body := bytes.TrimPrefix(text, []byte("\uFEFF"))
	bom := len(text) - len(body)

	view := body
	var dropped []int // Where in the view a line feed lost its carriage return.
	if bytes.Contains(body, []byte("\r\n")) {
		view = make([]byte, 0, len(body))
		for line := range bytes.Lines(body) {
			if bare, ok := bytes.CutSuffix(line, []byte("\r\n")); ok {
				dropped = append(dropped, len(view)+len(bare))
				view = append(append(view, bare...), '\n')
			} else {
				view = append(view, line...)
			}
		}
	}

	spans := joined(find(view))
	for i := range spans {
		spans[i].Start += bom + sort.SearchInts(dropped, spans[i].Start)
		spans[i].End += bom + sort.SearchInts(dropped, spans[i].End)
	}
	return spans
}

// joined sorts spans and makes one of those that overlap.
func joined(spans []Span) []Span {
	slices.SortFunc(spans, func(a, b Span) int {
		return cmp.Or(a.Start-b.Start, b.End-a.End, strings.Compare(a.Rule, b.Rule))
	})
	whole := spans[:0]
	for _, span := range spans {
		if n := len(whole); n > 0 && span.Start < whole[n-1].End {
			whole[n-1].End = max(whole[n-1].End, span.End)
			whole[n-1].ByPlace = whole[n-1].ByPlace && span.ByPlace
		} else {
			whole = append(whole, span)
		}
	}
	return whole
}
