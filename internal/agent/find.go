package agent

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"regexp"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"flightroom/internal/change"
	"flightroom/internal/gate"
	"flightroom/internal/limits"
	"flightroom/internal/plain"
)

func (a *Agent) list(_ context.Context, r *gate.Repository, args arguments) (result, error) {
	folder, keep, err := scope(r, args)
	if err != nil {
		return result{}, err
	}
	listing, err := listFolder(folder, keep, args.Glob == "", limits.ListedFiles, a.resultBytes())
	if err != nil {
		return result{}, err
	}
	a.report(change.EventList, "Listed "+r.Label(cmp.Or(path.Join(folder.Path, args.Glob), "the files")))
	return result{text: listing}, nil
}

// listFolder lists every file if there are few. Otherwise, if it may fold, it
// lists the folder's own entries.
func listFolder(folder gate.Folder, keep func(string) bool, fold bool, most, room int) (string, error) {
	var entries []change.Entry
	heading, more := "Files:\n", false
	for entry, err := range folder.Files(keep) {
		if err != nil {
			return "", err
		}
		if more = len(entries) == most; more {
			break
		}
		entries = append(entries, entry)
	}
	if more && fold {
		var err error
		if entries, more, err = folder.Children(most); err != nil {
			return "", err
		}
		heading = "Top level only, as there are many files. List a folder, or use a glob, for more:\n"
	}
	if len(entries) == 0 {
		return "No files.\n", nil
	}
	var out strings.Builder
	out.WriteString(heading)
	suffixes := map[change.FileMode]string{change.Folder: "/", change.Link: " (link)", change.Submodule: " (submodule)"}
	for _, entry := range entries {
		line := plain.Visible(strings.ReplaceAll(entry.Path, "\n", "\\n")) + suffixes[entry.Mode] + "\n"
		if out.Len()+len(line) > room {
			more = true
			break
		}
		out.WriteString(line)
	}
	if more {
		out.WriteString("(There are more. Narrow the list with path or glob.)\n")
	}
	return out.String(), nil
}

// scope returns where to look. A glob with no slash matches a file's name at
// any depth; one with a slash matches from the root or from the folder.
func scope(r *gate.Repository, args arguments) (gate.Folder, func(string) bool, error) {
	folder, err := r.Folder(args.Path)
	glob := strings.TrimPrefix(strings.TrimPrefix(strings.TrimSpace(args.Glob), "./"), "/")
	if strings.HasSuffix(glob, "/") {
		glob += "**"
	}
	switch {
	case err != nil || glob == "":
		return folder, func(string) bool { return true }, err
	case len(glob) > limits.GlobBytes || strings.Count(glob, "*") > limits.GlobStars || strings.Count(glob, "{") > limits.GlobLists:
		return folder, nil, gate.Mistake("a glob has at most %d bytes, %d stars and %d {} lists", limits.GlobBytes, limits.GlobStars, limits.GlobLists)
	case !doublestar.ValidatePattern(glob):
		return folder, nil, gate.Mistake("the glob is not valid; check its brackets")
	case !strings.Contains(glob, "/"):
		return folder, func(name string) bool { return doublestar.MatchUnvalidated(glob, path.Base(name)) }, nil
	}
	return folder, func(name string) bool {
		return doublestar.MatchUnvalidated(glob, name) || doublestar.MatchUnvalidated(glob, strings.TrimPrefix(name, folder.Path+"/"))
	}, nil
}

func (a *Agent) search(ctx context.Context, r *gate.Repository, args arguments) (result, error) {
	pattern, err := compile(args)
	if err != nil {
		return result{}, err
	}
	folder, keep, err := scope(r, args)
	if err != nil {
		return result{}, err
	}
	limited, cancel := context.WithTimeout(ctx, limits.SearchTime)
	defer cancel()
	var (
		out      strings.Builder
		excerpts []change.Excerpt
		count    int
		footer   string
	)
	for hit, err := range folder.Search(limited, pattern, keep) {
		if err != nil && limited.Err() != nil {
			return result{}, gate.Mistake("the search took more than %s; simplify the pattern, or narrow it with path or glob", limits.SearchTime)
		} else if err != nil {
			return result{}, err
		}
		line := fmt.Sprintf("%s:%d: %s\n", hit.Path, hit.Line, around(strings.ToValidUTF8(hit.Text, "\uFFFD"), pattern))
		if count == limits.SearchHits || out.Len()+len(line) > a.resultBytes() {
			footer = "(There are more. Narrow the search with the pattern, path or glob.)\n"
			break
		}
		out.WriteString(line)
		excerpts, count = extend(excerpts, excerpt(r, hit.Entry, hit.Line, hit.Line)), count+1
	}
	found := fmt.Sprintf("%d matching lines", count)
	switch {
	case footer != "":
		found = "the first " + found
	case count == 1:
		found = "1 matching line"
	}
	a.report(change.EventSearch, fmt.Sprintf("Searched for %s: %s", r.Label(args.subject()), found))
	switch {
	case count == 0 && (strings.Contains(args.Pattern, `\n`) || strings.Contains(args.Pattern, "\n")):
		return result{text: "No matches. A pattern is tried on one line at a time, so it cannot span a line break."}, nil
	case count == 0:
		return result{text: "No matches."}, nil
	}
	return result{text: "Found " + found + ":\n" + out.String() + footer, excerpts: excerpts}, nil
}

func compile(args arguments) (*regexp.Regexp, error) {
	if args.Pattern == "" || len(args.Pattern) > limits.PatternBytes {
		return nil, gate.Mistake("the pattern must have 1 to %d bytes", limits.PatternBytes)
	}
	source := args.Pattern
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
		before, line = "…", line[len(plain.CutBytes(line, at[0]-width/4)):]
	}
	if len(line) > width {
		line = plain.CutBytes(line, width) + "… (line cut)"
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
