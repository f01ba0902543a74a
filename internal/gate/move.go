package gate

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/charset"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/domain/secrets"
	"flightroom/internal/pathguard"
)

// Move renames one file or link, keeping its mode. It returns both paths.
func (r *Repository) Move(typed, typedTo string) (from, to string, err error) {
	source, old, err := r.locateWhole(typed)
	if err != nil {
		return "", "", err
	}
	target, err := r.locateEdit(typedTo, false)
	if err != nil {
		return "", "", err
	}
	from = source.Path
	to = target.Path
	if err := r.needMovable(source, target); err != nil {
		return "", "", err
	}
	moving := r.mask(from, charset.Decode(old.Content))
	if !moving.staysMaskedAs(to) {
		return "", "", guarded("%s holds a masked secret that would not be known for one under the name %s", from, to)
	}
	moved, err := r.movedVersion(to, old)
	if err != nil {
		return "", "", err
	}
	step := change.Files{}.Then(change.Files{{Path: from, Old: old}, {Path: to, From: from, New: moved}})
	if err := r.permit(fmt.Sprintf("move %s to %s", from, to), step, source, target); err != nil {
		return "", "", r.noteUnmade(err, from)
	}
	if err := r.source.Work.Move(from, to); err != nil {
		return "", "", refusedByGit(err)
	}
	if err := r.source.Work.Put(to, moved); err != nil {
		return "", "", err
	}
	r.learnOrigins()
	r.gate.ledger.recordMove(change.Move{Repository: r.Name(), From: from, To: to})
	r.gate.ledger.setNumbers(r.key(to), moving.numbers)
	if source.Mode == change.Link {
		err = r.aliases.Add(r.source.Work, []change.Entry{{Path: to, Mode: change.Link}})
	}
	return from, to, err
}

func (r *Repository) needMovable(source, target location) error {
	switch {
	case target.Mode != change.Absent:
		return Mistake("%q exists already; give the file's whole new path, and delete what is in the way first", target.Path)
	case source.Mode == change.Link && pathguard.Shelters(target.Path):
		return guarded("a link at %s could put files in guarded places", target.Path)
	}
	if err := r.needFree(target.Path, source.Path); err != nil {
		return err
	}
	return r.askToRead(source, "move")
}

// movedVersion keeps a file's bytes, unless .gitattributes wants other line endings at its new path.
func (r *Repository) movedVersion(to string, old change.Version) (change.Version, error) {
	if !old.Mode.IsFile() {
		return old, nil
	}
	content, err := r.asGitStores(to, old.Content, old.Content)
	return change.NewVersion(old.Mode, content), err
}

func (r *Repository) learnOrigins() {
	r.origins = map[string]string{}
	for _, f := range r.Whole() {
		if f.From != "" {
			r.origins[f.Path] = f.From
		}
	}
}

// needFree checks that a file can be created at a path, once leaving has moved away.
func (r *Repository) needFree(name, leaving string) error {
	if secrets.MaskForms(name) != name || strings.Contains(name, maskWords) {
		return guarded("the path holds what looks like a secret, and a proposal never adds one")
	}
	for ; name != ""; name = pathguard.Parent(name) {
		entry, err := r.source.Work.Stat(name)
		switch {
		case err != nil || entry.Mode == change.Folder:
			return err
		case entry.Mode != change.Absent && name != leaving:
			return Mistake("%s is a file, so nothing can be created below it", name)
		}
		if err := pathguard.CheckNewName(path.Base(name)); err != nil {
			return guarded("%v", err)
		}
		twin, err := r.twin(name)
		if err != nil {
			return err
		}
		if twin != "" && twin != leaving && !r.holdsOnly(twin, leaving) {
			return guarded("%s differs from the existing %s only in letter case or Unicode form; use that name", name, twin)
		}
	}
	return nil
}

// twin returns a sibling that some file systems would take for the same name.
func (r *Repository) twin(name string) (string, error) {
	parent, err := r.source.Work.Stat(pathguard.Parent(name))
	if err != nil || parent.Mode != change.Folder {
		return "", err
	}
	siblings, err := r.source.Work.Children(pathguard.Parent(name))
	folded := safetext.Fold(name)
	if i := slices.IndexFunc(siblings, func(e change.Entry) bool { return safetext.Fold(e.Path) == folded }); i >= 0 {
		return siblings[i].Path, err
	}
	return "", err
}

func (r *Repository) holdsOnly(folder, file string) bool {
	if !strings.HasPrefix(file, folder+"/") {
		return false
	}
	for entry, err := range r.source.Work.Walk(folder) {
		if err != nil || entry.Path != file {
			return false
		}
	}
	return true
}
