package agent

import (
	"cmp"
	"sort"
	"strings"

	"flightroom/internal/domain/charset"
	"flightroom/internal/gate"
)

// editable is a file's text, with the view of it in which edits are matched.
type editable struct {
	path, bom, body string
	// view has no BOM, and LF line endings.
	view string
	// placeholders are where the masked secrets stand in the view.
	placeholders [][]int
	cuts         charset.Cuts
}

func newEditable(file gate.File) editable {
	e := editable{path: file.Path, body: strings.TrimPrefix(file.Text, bom)}
	e.bom = file.Text[:len(file.Text)-len(e.body)]
	e.view = toLF(e.body)
	e.cuts = charset.CutsOf(e.view)
	if file.Placeholder != nil {
		e.placeholders = file.Placeholder.FindAllStringIndex(e.view, -1)
	}
	return e
}

// next returns the offset of the first match of old from an offset on, or -1.
// The words of a placeholder are not in the file, so a match takes one whole or
// not at all: renaming "secret" must not cut up a key.
func (e editable) next(old string, from int) int {
	for ; from <= len(e.view); from++ {
		at := strings.Index(e.view[from:], old)
		if at < 0 {
			break
		}
		from += at
		if !e.touchesSecret(from, from) && !e.touchesSecret(from+len(old), from+len(old)) {
			return from
		}
	}
	return -1
}

// touchesSecret reports whether a range of the view overlaps a placeholder. An empty one does if it lies inside one.
func (e editable) touchesSecret(start, end int) bool {
	i := sort.Search(len(e.placeholders), func(i int) bool { return e.placeholders[i][1] > start })
	return i < len(e.placeholders) && e.placeholders[i][0] < end
}

// checkCuts refuses offsets at which an edit might cut a character in two.
func (e editable) checkCuts(offsets ...int) error {
	for _, at := range offsets {
		if e.cuts.MaySplit(at) {
			return gate.Mistake("%s is not UTF-8, and on line %d the match may begin or end inside a character of its encoding, such as Shift-JIS. "+
				"Match text that does not directly follow a character shown as \uFFFD", e.path, 1+strings.Count(e.view[:at], "\n"))
		}
	}
	return nil
}

// splice puts text in place of a range of the view.
type splice struct {
	start, end int
	text       string
}

// with applies splices, which are in order, to the original bytes, so that nothing outside them changes.
func (e editable) with(splices []splice) string {
	var out strings.Builder
	out.Grow(len(e.bom) + len(e.body))
	out.WriteString(e.bom)
	ending := firstEnding(e.body)
	// from is an offset in the body, and viewed the same place in the view.
	from, viewed, lineEnd := 0, 0, 0
	for _, s := range splices {
		start := e.skip(from, s.start-viewed)
		end := e.skip(start, s.end-s.start)
		if start >= lineEnd {
			lineEnd = start + len(firstLine(e.body[start:]))
			ending = cmp.Or(firstEnding(e.body[start:lineEnd]), ending)
		}
		out.WriteString(e.body[from:start])
		out.WriteString(withEndings(e.body[start:end], s.text, ending))
		from = end
		viewed = s.end
	}
	out.WriteString(e.body[from:])
	return out.String()
}

// skip returns the offset in the body that lies n bytes of the view after from.
func (e editable) skip(from, n int) int {
	if len(e.view) == len(e.body) {
		return from + n
	}
	for range n {
		if strings.HasPrefix(e.body[from:], "\r\n") {
			from++
		}
		from++
	}
	return from
}
