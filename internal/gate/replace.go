package gate

import (
	"context"
	"errors"
	"fmt"
	"regexp"

	"flightroom/internal/domain/change"
	"flightroom/internal/limits"
)

// ErrNoMatch is what an edit returns to ReplaceAll for a file that it leaves alone.
var ErrNoMatch = errors.New("nothing in the file matches")

// ReplaceAll edits each file in which a search finds a pattern: all of them, or
// none. It returns their new entries.
func (f Folder) ReplaceAll(ctx context.Context, label string, pattern *regexp.Regexp, keep func(path string) bool, replace func(File) (Rewrite, error)) ([]change.Entry, error) {
	r := f.repository
	var (
		edits []edit
		paths []string
		bytes int
		// past is a limit's refusal. The search goes on, to say how many files it concerns.
		past error
	)
	for found, err := range f.matches(ctx, pattern, keep) {
		if err != nil {
			return nil, err
		}
		e, err := r.replaceIn(found, replace, past != nil)
		switch refusal, isRefused := errors.AsType[*Refusal](err); {
		case errors.Is(err, ErrNoMatch):
			continue
		case isRefused && refusal.Cause == ByLimit:
			past = err
		case isRefused:
			reason := fmt.Sprintf("nothing was changed, because of %s, which matches; leave it out with path or glob. The reason: %s", found.Path, refusal.Reason)
			return nil, &Refusal{Reason: reason, Cause: refusal.Cause}
		case err != nil:
			return nil, err
		}
		paths = append(paths, found.Path)
		bytes += len(e.Old.Content) + len(e.New.Content)
		switch {
		case past != nil:
		case bytes > limits.TouchedBytes:
			past = tooManyBytes()
		case len(paths) > r.gate.Terms.Policy.MaxFiles:
			past = r.tooManyFiles()
		default:
			edits = append(edits, e)
		}
	}
	if len(paths) == 0 {
		return nil, nil
	}
	if past == nil {
		past = r.carryOut(fmt.Sprintf("%s in %s", label, countFiles(len(paths))), edits...)
	}
	if refusal, ok := errors.AsType[*Refusal](past); ok && refusal.Cause == ByLimit {
		return nil, r.noteUnmade(PastLimit("the pattern is in %s, and nothing was changed: %s", countFiles(len(paths)), refusal.Reason), paths...)
	}
	if past != nil {
		return nil, past
	}
	entries := make([]change.Entry, len(edits))
	for i, e := range edits {
		entries[i] = e.entry()
	}
	return entries, nil
}

func countFiles(n int) string {
	if n == 1 {
		return "1 file"
	}
	return fmt.Sprintf("%d files", n)
}

// replaceIn prepares the edit of one file, or only finds out whether there is one.
func (r *Repository) replaceIn(found match, replace func(File) (Rewrite, error), onlyCount bool) (edit, error) {
	file := File{Entry: found.Entry, Text: found.masked.text(), Placeholder: found.masked.placeholder()}
	rewrite, err := replace(file)
	if err != nil || onlyCount {
		return edit{}, err
	}
	at, err := r.locateEdit(found.Path, false)
	if err != nil {
		return edit{}, err
	}
	content, err := r.content(r.source.Work, at.Path)
	if err != nil {
		return edit{}, err
	}
	old := change.Version{Mode: at.Mode, Hash: at.Hash, Content: content}
	return r.prepare(opened{File: file, at: at, old: old, masked: found.masked, model: old}, rewrite)
}
