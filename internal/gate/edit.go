package gate

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"flightroom/internal/change"
	"flightroom/internal/pathguard"
	"flightroom/internal/plain"
	"flightroom/internal/policy"
	"flightroom/internal/secrets"
)

// Rewrite is a file's new text, with its secrets still masked.
type Rewrite struct {
	Text string
	// Supplied counts the bytes that came from the model. If Whole, they
	// replace the file's count instead of adding to it.
	Supplied int
	Whole    bool
}

// Written is the outcome of a rewrite.
type Written struct {
	change.Entry
	// Syntax is the parse error that the change to this file has brought in, if any.
	Syntax error
}

// Edit changes part of an existing text file, following links.
func (r *Repository) Edit(typed string, edit func(File) (Rewrite, error)) (Written, error) {
	at, err := r.locateEdit(typed, true)
	if err != nil {
		return Written{}, err
	}
	// Whether the text matches says something about the file.
	if err := cmp.Or(r.needFile(at), r.askToRead(at, "edit")); err != nil {
		return Written{}, err
	}
	return r.rewrite(at, edit)
}

// Write creates or replaces a text file, following links. A new file reaches
// write with the mode Absent.
func (r *Repository) Write(typed string, write func(File) (Rewrite, error)) (Written, error) {
	at, err := r.locateEdit(typed, true)
	if err != nil {
		return Written{}, err
	}
	if at.Mode == change.Absent {
		err = r.needFree(at.Path, "")
	} else {
		err = r.needFile(at)
	}
	if err != nil {
		return Written{}, err
	}
	return r.rewrite(at, write)
}

func (r *Repository) rewrite(at place, edit func(File) (Rewrite, error)) (Written, error) {
	old := change.Version{Mode: at.Mode, Hash: at.Hash}
	mode, removed := at.Mode, ""
	if old.Exists() {
		var err error
		if old.Content, err = r.text(r.source.Work, at.Path); err != nil {
			return Written{}, err
		}
	} else if deleted, ok := r.Whole().Find(at.Path); ok && deleted.Old.Mode.IsFile() {
		mode, removed = deleted.Old.Mode, mask(at.Path, deleted.Old.Content).text()
	}
	before := r.mask(at.Path, old.Content)
	rewrite, err := edit(File{Entry: at.Entry, Text: before.text(), Placeholder: before.placeholder(), Deleted: removed})
	if err != nil {
		return Written{}, err
	}
	written := r.gate.ledger.Written
	count := rewrite.Supplied
	if !rewrite.Whole {
		count += written[r.Name()][at.Path]
	}
	if err := written.Check(r.Name(), at.Path, count); err != nil {
		return Written{}, guarded("%v", err)
	}
	after, err := before.restore(rewrite.Text)
	if err != nil {
		return Written{}, err
	}
	version := change.NewVersion(cmp.Or(mode, change.Regular), after.content)
	verb := map[bool]string{true: "change", false: "create"}[old.Exists()]
	if err := r.permit(verb+" "+at.Path, change.Files{{Path: at.Path, Old: old, New: version}}, at); err != nil {
		return Written{}, err
	}
	if err := r.source.Work.Put(at.Path, version); err != nil {
		return Written{}, err
	}
	written.Set(r.Name(), at.Path, count)
	r.gate.ledger.setNumbers(r.key(at.Path), after.numbers)
	return Written{change.Entry{Path: at.Path, Mode: version.Mode, Hash: version.Hash}, r.syntaxOf(at.Path)}, nil
}

// Delete removes one file, or a link and not its target. It returns the path.
func (r *Repository) Delete(typed string) (string, error) {
	at, old, err := r.locateWhole(typed)
	if err != nil {
		return "", err
	}
	if err := r.permit("delete "+at.Path, change.Files{{Path: at.Path, Old: old}}, at); err != nil {
		return "", err
	}
	r.gate.ledger.Written.Set(r.Name(), at.Path, 0)
	return at.Path, r.source.Work.Remove(at.Path)
}

// Move renames one file or link, keeping its mode. It returns both paths.
func (r *Repository) Move(typed, typedTo string) (from, to string, err error) {
	source, version, err := r.locateWhole(typed)
	if err != nil {
		return "", "", err
	}
	target, err := r.locateEdit(typedTo, false)
	if err != nil {
		return "", "", err
	}
	from, to = source.Path, target.Path
	switch {
	case target.Mode != change.Absent:
		return "", "", Mistake("%q exists already; give the file's whole new path, and delete what is in the way first", to)
	case source.Mode == change.Link && pathguard.Shelters(to):
		return "", "", guarded("a link at %s could put files in guarded places", to)
	}
	if err := cmp.Or(r.needFree(to, from), r.askToRead(source, "move")); err != nil {
		return "", "", err
	}
	moving := r.mask(from, version.Content)
	if !moving.staysMaskedAs(to) {
		return "", "", guarded("%s holds a masked secret that would not be known for one under the name %s", from, to)
	}
	step := change.Files{}.Then(change.Files{{Path: from, Old: version}, {Path: to, From: from, New: version}})
	if err := r.permit(fmt.Sprintf("move %s to %s", from, to), step, source, target); err != nil {
		return "", "", err
	}
	if err := r.source.Work.Move(from, to); err != nil {
		return "", "", err
	}
	r.learnOrigins()
	r.gate.ledger.setNumbers(r.key(to), moving.numbers)
	r.gate.ledger.Moves = append(r.gate.ledger.Moves, change.Move{Repository: r.Name(), From: from, To: to})
	written := r.gate.ledger.Written
	written.Set(r.Name(), to, written[r.Name()][from])
	written.Set(r.Name(), from, 0)
	if source.Mode == change.Link {
		err = r.aliases.Add(r.source.Work, []change.Entry{{Path: to, Mode: change.Link}})
	}
	return from, to, err
}

func (r *Repository) learnOrigins() {
	r.origins = map[string]string{}
	for _, f := range r.Whole() {
		if f.From != "" {
			r.origins[f.Path] = f.From
		}
	}
}

func (r *Repository) locateEdit(typed string, follow bool) (place, error) {
	if r.source.Decided {
		return place{}, Mistake("the proposal for %s has been applied or discarded, so this job cannot change it any more", r.Name())
	}
	at, err := r.locate(typed, policy.Edit, follow)
	if err == nil && at.Mode == change.Absent && strings.HasSuffix(typed, "/") {
		err = Mistake("%s ends in a slash, like a folder; give the file's whole path", typed)
	}
	return at, err
}

// locateWhole finds a file or link that is to be moved or deleted.
func (r *Repository) locateWhole(typed string) (place, change.Version, error) {
	at, err := r.locateEdit(typed, false)
	if err == nil {
		err = r.needFile(at)
	}
	if err == nil && at.Mode == change.Link {
		err = r.judgeBehind(&at)
	}
	if err != nil {
		return place{}, change.Version{}, err
	}
	content, err := r.content(r.source.Work, at.Path)
	return at, change.Version{Mode: at.Mode, Hash: at.Hash, Content: content}, err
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
	folded := plain.Fold(name)
	if i := slices.IndexFunc(siblings, func(e change.Entry) bool { return plain.Fold(e.Path) == folded }); i >= 0 {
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
