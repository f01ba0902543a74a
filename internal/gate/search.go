package gate

import (
	"bytes"
	"context"
	"iter"
	"path"
	"regexp"
	"regexp/syntax"
	"slices"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/policy"
	"flightroom/internal/pathguard"
)

// Found is a file with lines that match.
type Found struct {
	change.Entry
	match match
}

// Line is one line of a file that a search has found.
type Line struct {
	Number int
	// Text has its secrets masked and no line ending.
	Text string
	// Matches is false for a line of context.
	Matches bool
}

// Search yields the matching files that the model may read without a question.
// Whether a line matches never depends on a secret in it. Each Found is valid
// only until the search moves on.
func (f Folder) Search(ctx context.Context, pattern *regexp.Regexp, keep func(path string) bool) iter.Seq2[Found, error] {
	return func(yield func(Found, error) bool) {
		for m, err := range f.matches(ctx, pattern, keep) {
			if !yield(Found{m.Entry, m}, err) {
				return
			}
		}
	}
}

// match is a masked file with the offsets at which its first matching lines start.
type match struct {
	change.Entry
	masked masked
	starts []int
}

func (f Folder) matches(ctx context.Context, pattern *regexp.Regexp, keep func(path string) bool) iter.Seq2[match, error] {
	return func(yield func(match, error) bool) {
		if f.Mode.IsFile() && f.verdict.Action != policy.Allow {
			yield(match{}, guarded("%s is not searched, because %s; read_file gives what policy allows", f.Path, f.verdict.Reason))
			return
		}
		for found, err := range f.repository.search(ctx, pattern, f.Path, keep) {
			if err != nil {
				yield(match{}, err)
				return
			}
			m := match{found.Entry, f.repository.mask(found.Path, found.Content), found.Lines}
			if len(m.masked.pieces) > 0 {
				m.starts = m.masked.matchingLines(pattern)
			}
			if len(m.starts) > 0 && !yield(m, nil) {
				return
			}
		}
	}
}

// search yields the files that match and may be read without a question, unmasked.
func (r *Repository) search(ctx context.Context, pattern *regexp.Regexp, folder string, keep func(path string) bool) iter.Seq2[change.Match, error] {
	return func(yield func(change.Match, error) bool) {
		for found, err := range r.source.Work.Search(ctx, pattern, folder, keep) {
			if (err != nil || r.allows(policy.Allow, found.Path)) && !yield(found, err) {
				return
			}
		}
	}
}

// Lines yields the matching lines, each with up to context lines on either side. None comes twice.
func (f Found) Lines(context int) iter.Seq[Line] {
	return func(yield func(Line) bool) {
		m, starts := f.match.masked, f.match.starts
		// next is where the line of that number starts.
		next, number := len(m.content)-len(bytes.TrimPrefix(m.content, []byte("\uFEFF"))), 1
		for len(starts) > 0 {
			first := starts[0]
			for i := 0; i < context && first > next; i++ {
				first = bytes.LastIndexByte(m.content[:first-1], '\n') + 1
			}
			first = max(first, next)
			number += bytes.Count(m.content[next:first], []byte("\n"))
			next = first
			for left := context + 1; left > 0 && next < len(m.content); left-- {
				line, _, _ := bytes.Cut(m.content[next:], []byte("\n"))
				matches := len(starts) > 0 && starts[0] <= next
				if matches {
					starts = starts[1:]
					left = context + 1
				} else if next == first || left == context+1 {
					left++ // The match is still to come.
				}
				if !yield(Line{number, m.render(next, next+len(bytes.TrimSuffix(line, []byte("\r")))), matches}) {
					return
				}
				next = min(next+len(line)+1, len(m.content))
				number++
			}
			if next == len(m.content) {
				return
			}
		}
	}
}

// HoldsGuarded reports whether a search of the folder leaves files out. It
// takes no glob, by which the model could spell out their names.
func (f Folder) HoldsGuarded() (bool, error) {
	r := f.repository
	if example, known := r.guardedIn[f.Path]; known && !r.allows(policy.Allow, example) {
		return true, nil
	}
	// Judging every file costs more than a search. Without rules or links, names alone decide.
	suspects := slices.Values([]string{f.Path})
	if len(r.gate.Terms.Policy.ReadRules()) == 0 && r.aliases.None() && !pathguard.MaySeal(path.Base(f.Path)) {
		suspects = r.source.Work.Named(f.Path, pathguard.MaySeal)
	}
	for suspect := range suspects {
		for entry, err := range r.source.Work.Walk(suspect) {
			if err != nil {
				return false, err
			}
			if entry.Mode.IsFile() && !r.allows(policy.Allow, entry.Path) {
				r.guardedIn[f.Path] = entry.Path
				return true, nil
			}
		}
	}
	return false, nil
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
