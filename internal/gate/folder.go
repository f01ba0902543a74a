package gate

import (
	"iter"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/policy"
	"flightroom/internal/pathguard"
)

// Folder is a place to list or search: a folder, or a single file.
type Folder struct {
	repository *Repository
	location
}

// Folder resolves a typed path; empty is the root.
func (r *Repository) Folder(typed string) (Folder, error) {
	at, err := r.locate(typed, policy.Read, true)
	folder := Folder{r, at}
	switch {
	case err == nil && at.Mode == change.Absent:
		err = Mistake("there is no %s; list its parent to see what there is", at.Path)
	case at.Mode == change.Folder && at.verdict.Ruling.Action == policy.Deny && (at.Path == "" || folder.showsAnything()):
		err = nil // a later line allows some of what is in it, and each file is judged for itself
	}
	return folder, err
}

func (f Folder) showsAnything() bool {
	for _, err := range f.Files(func(string) bool { return true }) {
		return err == nil
	}
	return false
}

// Files yields the entries below the folder that keep accepts and the model may know of.
func (f Folder) Files(keep func(path string) bool) iter.Seq2[change.Entry, error] {
	return func(yield func(change.Entry, error) bool) {
		if f.Mode != change.Folder {
			yield(f.Entry, nil)
			return
		}
		for entry, err := range f.repository.source.Work.Walk(f.Path) {
			if (err != nil || keep(entry.Path) && f.repository.allows(policy.Classify, entry.Path)) && !yield(entry, err) {
				return
			}
		}
	}
}

// Children returns the folder's own entries, less those with nothing that the model may know of.
func (f Folder) Children(most int) (children []change.Entry, more bool, err error) {
	entries, err := f.repository.source.Work.Children(f.Path)
	if err != nil {
		return nil, false, err
	}
	for _, entry := range entries {
		known := entry.Mode != change.Folder && f.repository.allows(policy.Classify, entry.Path)
		if entry.Mode == change.Folder {
			known = Folder{f.repository, location{Route: pathguard.Route{Entry: entry}}}.showsAnything()
		}
		if known && len(children) == most {
			return children, true, nil
		} else if known {
			children = append(children, entry)
		}
	}
	return children, false, nil
}
