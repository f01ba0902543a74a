package agent

import (
	"context"
	"errors"
	"iter"
	"strings"

	"flightroom/internal/domain/change"
	"flightroom/internal/gate"
)

// The tools of this file are the agent's own, for callers that need no model.

// Hit is a matching line, with any secret masked.
type Hit struct {
	Path   string `json:"path"`
	Number int    `json:"line"`
	Text   string `json:"text"`
}

// CheckSearch refuses a pattern or a glob that search_files would.
func CheckSearch(pattern, glob string) error {
	if _, err := compile(pattern, arguments{Pattern: pattern}); err != nil {
		return err
	}
	_, err := globFilter(glob, "")
	return err
}

// Search yields the lines that search_files would find.
func Search(ctx context.Context, r *gate.Repository, pattern, glob string) iter.Seq2[Hit, error] {
	return func(yield func(Hit, error) bool) {
		args := arguments{Pattern: pattern, Glob: glob}
		compiled, err := compile(pattern, args)
		if err != nil {
			yield(Hit{}, err)
			return
		}
		folder, keep, err := scope(r, args)
		if err != nil {
			yield(Hit{}, err)
			return
		}
		for found, err := range folder.Search(ctx, compiled, keep) {
			if err != nil {
				yield(Hit{}, err)
				return
			}
			for line := range found.Lines(0) {
				text := around(strings.ToValidUTF8(line.Text, "\uFFFD"), compiled)
				if !yield(Hit{found.Path, line.Number, text}, nil) {
					return
				}
			}
		}
	}
}

func argumentsOf(r change.Replacement) arguments {
	return arguments{Pattern: r.Pattern, Replacement: r.Replacement, Regex: flag(r.Regex), Path: r.Path, Glob: r.Glob}
}

// CheckReplacement refuses what replace_in_files would refuse in every repository.
func CheckReplacement(r change.Replacement) error {
	if _, err := newSubstitution(argumentsOf(r)); err != nil {
		return err
	}
	_, err := globFilter(r.Glob, "")
	return err
}

// Replace makes one call of replace_in_files in the job's only repository. One
// that lacks the path, or has no match, is left as it is.
func (a *Agent) Replace(ctx context.Context, replacement change.Replacement) error {
	r := a.Gate.Repositories()[0]
	_, err := r.Folder(replacement.Path)
	if refusal, refused := errors.AsType[*gate.Refusal](err); refused && refusal.Cause == gate.ByMistake {
		return nil
	}
	_, err = a.replaceInFiles(ctx, r, argumentsOf(replacement))
	if _, none := errors.AsType[noMatch](err); none {
		return nil
	}
	return err
}
