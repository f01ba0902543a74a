package gate

import (
	"bytes"
	"cmp"
	"errors"
	"strings"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/charset"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/policy"
	"flightroom/internal/limits"
	"flightroom/internal/pathguard"
)

// Rewrite is a file's new text, with its secrets still masked.
type Rewrite struct {
	Text string
	// Supplied counts the bytes that came from the model. If Whole, they
	// replace the file's count instead of adding to it.
	Supplied int
	Whole    bool
	// Mode is Absent to keep the file's own.
	Mode change.FileMode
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
	if err := r.needFile(at); err != nil {
		return Written{}, err
	}
	// Whether the text matches says something about the file.
	if err := r.askToRead(at, "edit"); err != nil {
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

func (r *Repository) rewrite(at location, edit func(File) (Rewrite, error)) (Written, error) {
	o, err := r.open(at)
	if err != nil {
		return Written{}, err
	}
	rewrite, err := edit(o.File)
	if err != nil {
		return Written{}, r.noteUnmade(err, at.Path)
	}
	e, err := r.prepare(o, rewrite)
	if err != nil {
		return Written{}, r.noteUnmade(err, at.Path)
	}
	verb := "create"
	if e.Old.Exists() {
		verb = "change"
	}
	if err := r.carryOut(verb+" "+at.Path, e); err != nil {
		return Written{}, err
	}
	return Written{e.entry(), r.syntaxOf(at.Path)}, nil
}

// opened is a file that is about to be rewritten.
type opened struct {
	File
	at     location
	old    change.Version
	masked masked
	// model is the version whose mode and encoding the new one takes.
	model change.Version
}

func (r *Repository) open(at location) (opened, error) {
	if at.Mode == change.Absent {
		o := opened{File: File{Entry: at.Entry}, at: at, masked: mask(at.Path, nil)}
		// A file that is deleted and written again stays the kind of file that it was.
		if deleted, ok := r.Whole().Find(at.Path); ok && deleted.Old.Mode.IsFile() {
			o.model.Mode = deleted.Old.Mode
			if text, err := asText(at.Path, deleted.Old.Content); err == nil {
				o.model = deleted.Old
				o.Deleted = mask(at.Path, text).text()
			}
		}
		return o, nil
	}
	content, err := r.content(r.source.Work, at.Path)
	if err != nil {
		return opened{}, err
	}
	text, err := asText(at.Path, content)
	if err != nil {
		return opened{}, err
	}
	old := change.Version{Mode: at.Mode, Hash: at.Hash, Content: content}
	m := r.mask(at.Path, text)
	return opened{File: File{Entry: at.Entry, Text: m.text(), Placeholder: m.placeholder()}, at: at, old: old, masked: m, model: old}, nil
}

// edit is a change to one path that is ready to be made.
type edit struct {
	change.File
	at location
	// count is what the file will count for in the budget, and numbers are its placeholders'.
	count   int
	numbers []int
}

func (e edit) entry() change.Entry {
	return change.Entry{Path: e.Path, Mode: e.New.Mode, Hash: e.New.Hash}
}

// prepare turns the model's text into the bytes that will be stored.
func (r *Repository) prepare(o opened, rewrite Rewrite) (edit, error) {
	e := edit{File: change.File{Path: o.Path, Old: o.old}, at: o.at, count: rewrite.Supplied}
	if !rewrite.Whole {
		e.count += r.gate.ledger.Written[r.Name()][o.Path]
	}
	if err := r.gate.ledger.Written.Check(r.Name(), map[string]int{o.Path: e.count}); err != nil {
		return edit{}, PastLimit("%v", err)
	}
	after, err := o.masked.restore(rewrite.Text)
	if err != nil {
		return edit{}, err
	}
	content, err := r.asGitStores(o.Path, charset.Of(o.model.Content).Encode(after.content), o.model.Content)
	if err != nil {
		return edit{}, err
	}
	if len(content) > limits.FileBytes {
		return edit{}, PastLimit("%s would be larger than %d MiB", o.Path, limits.FileBytes/limits.MiB)
	}
	e.New = change.NewVersion(cmp.Or(rewrite.Mode, o.model.Mode, change.Regular), content)
	e.numbers = after.numbers
	return e, nil
}

// asGitStores applies .gitattributes to line endings, so that a fresh clone has no changes.
func (r *Repository) asGitStores(path string, content, stored []byte) ([]byte, error) {
	if !bytes.Contains(content, []byte("\r\n")) || charset.Of(content) != charset.Bytes {
		return content, nil
	}
	return pathguard.AsStored(r.source.Work, path, content, stored)
}

// carryOut makes all of some edits, or none.
func (r *Repository) carryOut(label string, edits ...edit) error {
	var (
		step      change.Files
		locations []location
		counts    = map[string]int{}
	)
	for _, e := range edits {
		step = append(step, e.File)
		locations = append(locations, e.at)
		counts[e.Path] = e.count
	}
	ledger := r.gate.ledger
	if err := ledger.Written.Check(r.Name(), counts); err != nil {
		return r.noteUnmade(PastLimit("%v", err), step.Paths()...)
	}
	if err := r.permit(label, step, locations...); err != nil {
		return r.noteUnmade(err, step.Paths()...)
	}
	if err := r.put(step); err != nil {
		return err
	}
	for _, e := range edits {
		ledger.Written.Set(r.Name(), e.Path, e.count)
		ledger.setNumbers(r.key(e.Path), e.numbers)
		delete(ledger.Unmade[r.Name()], e.Path)
	}
	return nil
}

// put stores new versions. Only a new path can be refused, and such a step has no other.
func (r *Repository) put(step change.Files) error {
	for _, f := range step {
		if err := r.source.Work.Put(f.Path, f.New); err != nil {
			return refusedByGit(err)
		}
	}
	return nil
}

// refusedByGit makes a refusal of a path that git's trees cannot hold.
func refusedByGit(err error) error {
	if invalid, ok := errors.AsType[*fault.Error](err); ok && invalid.Code == fault.Invalid {
		return guarded("%s", strings.TrimSuffix(invalid.Message, "."))
	}
	return err
}

// Delete removes one file, or a link and not its target. It returns the path.
func (r *Repository) Delete(typed string) (string, error) {
	at, old, err := r.locateWhole(typed)
	if err != nil {
		return "", err
	}
	return at.Path, r.carryOut("delete "+at.Path, edit{File: change.File{Path: at.Path, Old: old}, at: at})
}

func (r *Repository) locateEdit(typed string, follow bool) (location, error) {
	if r.source.Decided {
		return location{}, Mistake("the proposal for %s has been applied or discarded, so this job cannot change it any more", r.Name())
	}
	at, err := r.locate(typed, policy.Edit, follow)
	if err == nil && at.Mode == change.Absent && strings.HasSuffix(typed, "/") {
		err = Mistake("%s ends in a slash, like a folder; give the file's whole path", typed)
	}
	return at, err
}

// locateWhole finds a file or link that is to be moved or deleted.
func (r *Repository) locateWhole(typed string) (location, change.Version, error) {
	at, err := r.locateEdit(typed, false)
	if err == nil {
		err = r.needFile(at)
	}
	if err == nil && at.Mode == change.Link {
		err = r.judgeBehind(&at)
	}
	if err != nil {
		return location{}, change.Version{}, err
	}
	content, err := r.content(r.source.Work, at.Path)
	return at, change.Version{Mode: at.Mode, Hash: at.Hash, Content: content}, err
}
