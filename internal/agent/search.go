package agent

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/gate"
	"flightroom/internal/limits"
)

// hits is a search's result as it is being written.
type hits struct {
	text     strings.Builder
	excerpts []change.Excerpt
	// count is of matching lines, or of files if only those are wanted.
	count int
	more  bool
}

func (a *Agent) search(ctx context.Context, r *gate.Repository, args arguments) (result, error) {
	pattern, err := compile(args.Pattern, args)
	if err != nil {
		return result{}, err
	}
	if args.Context > limits.ContextLines {
		return result{}, gate.Mistake("context is at most %d lines; use read_file for more", limits.ContextLines)
	}
	folder, keep, err := scope(r, args)
	if err != nil {
		return result{}, err
	}
	limited, cancel := context.WithTimeout(ctx, limits.SearchTime)
	defer cancel()
	var h hits
	for found, err := range folder.Search(limited, pattern, keep) {
		if err != nil {
			return result{}, tooSlow(err)
		}
		if args.FilesOnly {
			h.addFile(found, a.resultBytes())
		} else {
			h.addLines(r, found, pattern, int(args.Context), a.resultBytes())
		}
		if h.more {
			break
		}
	}
	skipped, err := skippedNote(folder)
	if err != nil {
		return result{}, err
	}
	a.Transcript.touch(r, folder.Entry)
	a.report(change.EventSearch, fmt.Sprintf("Searched for %s: %s", r.Label(args.subject()), h.summary(args)))
	return result{text: h.written(args) + skipped, excerpts: h.excerpts}, nil
}

func tooSlow(err error) error {
	if errors.Is(err, context.DeadlineExceeded) {
		return gate.Mistake("the search took more than %s; simplify the pattern, or narrow it with path or glob", limits.SearchTime)
	}
	return err
}

// skippedNote is the same whatever was searched for, so it tells nothing of what guarded files hold.
func skippedNote(folder gate.Folder) (string, error) {
	holds, err := folder.HoldsGuarded()
	if !holds {
		return "", err
	}
	return "\n(Guarded files were not searched: credential files, or ones that policy keeps from you.)", nil
}

func (h *hits) addFile(found gate.Found, room int) {
	h.more = h.count == limits.ListedFiles || h.text.Len()+len(found.Path) >= room
	if !h.more {
		h.text.WriteString(found.Path + "\n")
		h.count++
	}
}

// addLines writes as grep does: colons mark a match, and dashes its context.
func (h *hits) addLines(r *gate.Repository, found gate.Found, pattern *regexp.Regexp, context, room int) {
	last := -1
	for line := range found.Lines(context) {
		mark := "-"
		if line.Matches {
			mark = ":"
		}
		text := fmt.Sprintf("%s%s%d%[2]s %[4]s\n", found.Path, mark, line.Number, around(strings.ToValidUTF8(line.Text, "\uFFFD"), pattern))
		if context > 0 && h.text.Len() > 0 && line.Number != last+1 {
			text = "--\n" + text
		}
		h.more = line.Matches && h.count == limits.SearchHits || h.text.Len()+len(text) > room
		if h.more {
			return
		}
		if line.Matches {
			h.count++
		}
		h.text.WriteString(text)
		h.excerpts = extend(h.excerpts, excerpt(r, found.Entry, line.Number, line.Number))
		last = line.Number
	}
}

func (h *hits) summary(args arguments) string {
	found := counted(h.count, "matching line")
	if args.FilesOnly {
		found = counted(h.count, "matching file")
	}
	if h.more {
		return "the first " + found
	}
	return found
}

func (h *hits) written(args arguments) string {
	switch {
	case h.more:
		return "Found " + h.summary(args) + ":\n" + h.text.String() + "(There are more. Narrow the search with the pattern, path or glob.)\n"
	case h.count > 0:
		return "Found " + h.summary(args) + ":\n" + h.text.String()
	case spansLines(args.Pattern):
		return "No matches. A pattern is tried on one line at a time, so it cannot span a line break."
	}
	return "No matches."
}

func spansLines(pattern string) bool {
	return strings.Contains(pattern, `\n`) || strings.Contains(pattern, "\n")
}

func counted(n int, thing string) string {
	if n == 1 {
		return "1 " + thing
	}
	return fmt.Sprintf("%d %ss", n, thing)
}

// compile compiles source, which is made from the call's pattern.
func compile(source string, args arguments) (*regexp.Regexp, error) {
	if args.Pattern == "" || len(args.Pattern) > limits.PatternBytes {
		return nil, gate.Mistake("the pattern must have 1 to %d bytes", limits.PatternBytes)
	}
	if args.IgnoreCase {
		source = "(?i)" + source
	}
	pattern, err := regexp.Compile(source)
	if err != nil {
		return nil, gate.Mistake("the pattern is not valid RE2 (%v); put a backslash before ( [ { * + ? to find them as they are", err)
	}
	return pattern, nil
}

// around returns the part of a long line that holds the match.
func around(line string, pattern *regexp.Regexp) string {
	const width = 400
	if len(line) <= width {
		return line
	}
	before := ""
	if at := pattern.FindStringIndex(line); at != nil && at[0] > width/2 {
		before = "…"
		line = line[len(safetext.CutBytes(line, at[0]-width/4)):]
	}
	if len(line) > width {
		line = safetext.CutBytes(line, width) + "… (line cut)"
	}
	return before + line
}

func excerpt(r *gate.Repository, file change.Entry, first, last int) change.Excerpt {
	return change.Excerpt{Repository: r.Name(), Path: file.Path, Hash: file.Hash, FirstLine: first, LastLine: last}
}

// extend appends an excerpt, joining it to the last if it follows on.
func extend(excerpts []change.Excerpt, next change.Excerpt) []change.Excerpt {
	if n := len(excerpts) - 1; n >= 0 && excerpts[n].Path == next.Path && excerpts[n].LastLine+1 == next.FirstLine {
		excerpts[n].LastLine = next.LastLine
		return excerpts
	}
	return append(excerpts, next)
}
