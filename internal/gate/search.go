package gate

import (
	"bytes"
	"context"
	"iter"
	"regexp"
	"regexp/syntax"
	"slices"

	"flightroom/internal/change"
	"flightroom/internal/policy"
)

// Hit is one matching line.
type Hit struct {
	change.Entry
	Line int
	// Text has its secrets masked and no line ending.
	Text string
}

// Search yields the matching lines in files that the model may read without a
// question. Whether a line is a hit never depends on a secret in it.
func (f Folder) Search(ctx context.Context, pattern *regexp.Regexp, keep func(path string) bool) iter.Seq2[Hit, error] {
	return func(yield func(Hit, error) bool) {
		if f.Mode.IsFile() && f.verdict.Action != policy.Allow {
			yield(Hit{}, guarded("%s is not searched, because %s; read_file gives what policy allows", f.Path, f.verdict.Reason))
			return
		}
		for match, err := range f.repository.source.Work.Search(ctx, pattern, f.Path, keep) {
			if err != nil {
				yield(Hit{}, err)
				return
			}
			if !f.repository.allows(policy.Allow, match.Path) {
				continue
			}
			for hit := range f.repository.hits(match, pattern) {
				if !yield(hit, nil) {
					return
				}
			}
		}
	}
}

func (r *Repository) hits(match change.Match, pattern *regexp.Regexp) iter.Seq[Hit] {
	return func(yield func(Hit) bool) {
		m, starts := r.mask(match.Path, match.Content), match.Lines
		if len(m.pieces) > 0 {
			starts = m.matchingLines(pattern)
		}
		number, counted := 1, 0
		for _, start := range starts {
			number, counted = number+bytes.Count(match.Content[counted:start], []byte("\n")), start
			line, _, _ := bytes.Cut(match.Content[start:], []byte("\n"))
			if !yield(Hit{match.Entry, number, m.render(start, start+len(bytes.TrimSuffix(line, []byte("\r"))))}) {
				return
			}
		}
	}
}

// matchingLines searches the text between secrets. A match there is one in the
// real line too, whatever the secret is, so the file was bound to be found and
// its being found tells nothing. That fails for an anchor at a secret's edge,
// which is why such a match does not count.
func (m masked) matchingLines(pattern *regexp.Regexp) []int {
	anchored := hasAnchor(pattern)
	between := func(text []byte, afterSecret, beforeSecret bool) bool {
		return slices.ContainsFunc(pattern.FindAllIndex(text, -1), func(at []int) bool {
			return !anchored || (!afterSecret || at[0] > 0) && (!beforeSecret || at[1] < len(text))
		})
	}
	var starts []int
	next := len(m.content) - len(bytes.TrimPrefix(m.content, []byte("\uFEFF")))
	for line := range bytes.Lines(m.content[next:]) {
		start, end := next, next+len(bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r")))
		next += len(line)
		from, found := start, false
		for i := m.firstPieceAt(start); i < len(m.pieces) && m.pieces[i].start < end; i++ {
			found = found || between(m.content[from:m.pieces[i].start], from > start, true)
			from = m.pieces[i].end
		}
		if found || between(m.content[from:end], from > start, false) {
			starts = append(starts, start)
		}
	}
	return starts
}

func hasAnchor(pattern *regexp.Regexp) bool {
	var within func(*syntax.Regexp) bool
	within = func(re *syntax.Regexp) bool {
		return syntax.OpBeginLine <= re.Op && re.Op <= syntax.OpNoWordBoundary || slices.ContainsFunc(re.Sub, within)
	}
	parsed, err := syntax.Parse(pattern.String(), syntax.Perl)
	return err != nil || within(parsed)
}
