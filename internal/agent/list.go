package agent

import (
	"cmp"
	"context"
	"path"
	"strings"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/gate"
	"flightroom/internal/limits"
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
	a.Transcript.touch(r, folder.Entry)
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
		more = len(entries) == most
		if more {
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
		line := safetext.Visible(strings.ReplaceAll(entry.Path, "\n", "\\n")) + suffixes[entry.Mode] + "\n"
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
