package gate

import (
	"cmp"
	"errors"
	"path"
	"slices"
	"strings"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/policy"
	"flightroom/internal/pathguard"
)

// untouched is a source's commit as it was before any run of the job, so that
// editing .gitignore or deleting a link lifts nothing in a follow-up either.
type untouched Source

func (u untouched) Stat(path string) (change.Entry, error) {
	if f, changed := u.Pushed.Find(path); changed {
		return change.Entry{Path: path, Mode: f.Old.Mode, Hash: f.Old.Hash}, nil
	}
	return u.Base.Stat(path)
}

func (u untouched) Read(path string) ([]byte, error) {
	if f, changed := u.Pushed.Find(path); changed {
		return f.Old.Content, nil
	}
	return u.Base.Read(path)
}

// learnLinks finds every name that links give a path now, or gave it before the job.
func (r *Repository) learnLinks() error {
	committed, committedErr := r.source.Base.Links()
	present, presentErr := r.source.Work.Links()
	if err := cmp.Or(committedErr, presentErr); err != nil {
		return err
	}
	err := cmp.Or(r.aliases.Add(r.source.Base, committed), r.aliases.Add(r.source.Work, present))
	var removed []change.Entry
	for _, f := range r.source.Pushed {
		if f.Old.Mode == change.Link {
			removed = append(removed, change.Entry{Path: f.Path, Mode: change.Link})
		}
	}
	if err != nil || len(removed) == 0 {
		return err
	}
	return r.aliases.Add(untouched(r.source), append(removed, committed...))
}

// judgeBehind tightens the verdict on a link to a folder by every path that
// passes through it, since taking the link away removes all of those.
func (r *Repository) judgeBehind(link *location) error {
	target, err := pathguard.Resolve(r.source.Work, link.Path, true)
	if _, outside := errors.AsType[*pathguard.OutsideError](err); outside {
		return nil
	} else if err != nil || target.Mode != change.Folder {
		return err
	}
	for entry, err := range r.source.Work.Walk(target.Path) {
		if err != nil {
			return err
		}
		names, err := r.aliases.Of(path.Join(link.Path, strings.TrimPrefix(entry.Path, target.Path)))
		if err != nil {
			return guarded("%s is refused: %v", link.Path, err)
		}
		for _, name := range names {
			link.verdict.raise(Judge(r.rules(), policy.Edit, name))
		}
		if link.verdict.Action == policy.Deny {
			return guarded("%s is a link that a guarded path passes through", link.Path)
		}
	}
	return nil
}

// NewlyGuarded returns the changed paths to which the links of a later commit
// give a guarded name that they lacked when they were edited.
func NewlyGuarded(rules policy.Effective, tree pathguard.Tree, links []change.Entry, files change.Files) ([]string, error) {
	var aliases pathguard.Aliases
	if err := aliases.Add(tree, links); err != nil {
		return nil, err
	}
	var paths []string
	for _, f := range files {
		names, err := aliases.Of(f.Path)
		if err != nil || slices.ContainsFunc(names, func(name string) bool {
			return !slices.Contains(f.Names(), name) && Judge(rules, policy.Edit, name).Action != policy.Allow
		}) {
			paths = append(paths, f.Path) // with an error it has too many names to check
		}
	}
	return paths, nil
}
