package gate

import (
	"bytes"
	"fmt"
	"iter"
	"path"
	"regexp"
	"strings"

	"flightroom/internal/change"
	"flightroom/internal/limits"
	"flightroom/internal/patch"
	"flightroom/internal/pathguard"
	"flightroom/internal/policy"
)

// File is a text file as the model may see it.
type File struct {
	change.Entry
	// Text has its secrets masked.
	Text string
	// Placeholder matches what stands for a secret in Text. It is nil if there is none.
	Placeholder *regexp.Regexp
	// Deleted is the text of a file that the job has removed from this path.
	Deleted string
	// Shape stands in for the text of a classified file.
	Shape string
}

// Read returns a text file, following links.
func (r *Repository) Read(typed string) (File, error) {
	at, err := r.locate(typed, policy.Read, true)
	if err != nil {
		return File{}, err
	}
	if err := r.needFile(at); err != nil {
		return File{}, err
	}
	if at.verdict.Action == policy.Classify {
		shape, err := r.shape(at.Path)
		return File{Entry: at.Entry, Shape: shape}, err
	}
	if err := r.askToRead(at, "read"); err != nil {
		return File{}, err
	}
	content, err := r.text(r.source.Work, at.Path)
	return File{Entry: at.Entry, Text: r.mask(at.Path, content).text()}, err
}

// Instructions returns the commit's root AGENTS.md or CLAUDE.md, if the rules
// let the model read it without a question.
func (r *Repository) Instructions() (File, bool) {
	for _, name := range []string{"AGENTS.md", "CLAUDE.md"} {
		route, err := pathguard.Resolve(r.source.Base, name, true)
		if err != nil || !route.Mode.IsFile() {
			continue
		}
		if verdict, err := r.judge(policy.Read, route.Names...); err != nil || verdict.Action != policy.Allow {
			continue
		}
		if content, err := r.text(r.source.Base, route.Path); err == nil {
			return File{Entry: route.Entry, Text: mask(route.Path, content).text()}, true
		}
	}
	return File{}, false
}

func (r *Repository) askToRead(at place, verb string) error {
	verdict, err := r.judge(policy.Read, at.Names...)
	if err != nil || verdict.Action != policy.Ask {
		return err
	}
	text := fmt.Sprintf("The agent wants to %s %s in %s, which lets the AI see what is in it. Policy asks first: %s.", verb, at.Path, r.Name(), verdict.Reason)
	return r.gate.ask(&change.Question{Kind: change.AboutRead, Text: text})
}

func (r *Repository) needFile(at place) error {
	switch at.Mode {
	case change.Absent:
		if twin, _ := r.twin(at.Path); twin != "" && r.allows(policy.Classify, twin) {
			return Mistake("there is no %s; paths are exact, and there is %s", at.Path, twin)
		}
		return Mistake("there is no file %s; find it with list_files", at.Path)
	case change.Folder:
		return Mistake("%q is a folder; name one file in it", at.Path)
	}
	return nil
}

func (r *Repository) content(files Files, name string) ([]byte, error) {
	size, err := files.Size(name)
	if err != nil {
		return nil, err
	}
	if size > limits.FileBytes {
		return nil, Mistake("%s has %d bytes; files above %d MiB are not read or changed", name, size, limits.FileBytes/limits.MiB)
	}
	return files.Read(name)
}

func (r *Repository) text(files Files, name string) ([]byte, error) {
	content, err := r.content(files, name)
	switch {
	case err != nil:
		return nil, err
	case bytes.HasPrefix(content, []byte("\xff\xfe")) || bytes.HasPrefix(content, []byte("\xfe\xff")):
		return nil, Mistake("%s is UTF-16 text, which cannot be read or edited safely; it can be moved or deleted", name)
	case patch.IsBinary(content):
		return nil, Mistake("%s is a binary file of %d bytes, which cannot be read or edited; it can be moved or deleted", name, len(content))
	}
	return content, nil
}

// shape tells a file's size and layout, and not one character of it.
func (r *Repository) shape(name string) (string, error) {
	size, err := r.source.Work.Size(name)
	shape := fmt.Sprintf("%d bytes", size)
	if err != nil || size > limits.FileBytes {
		return shape, err
	}
	content, err := r.source.Work.Read(name)
	if err != nil || patch.IsBinary(content) {
		return shape + " of binary data", err
	}
	lines := 0
	for range bytes.Lines(content) {
		lines++
	}
	shape += fmt.Sprintf(" in %d lines", lines)
	if extension := strings.ToLower(path.Ext(name)); extension == ".csv" || extension == ".tsv" {
		first, _, _ := bytes.Cut(content, []byte("\n"))
		separators := max(bytes.Count(first, []byte(",")), bytes.Count(first, []byte(";")), bytes.Count(first, []byte("\t")))
		shape += fmt.Sprintf(", about %d columns", separators+1)
	}
	return shape, nil
}

// Folder is a place to list or search: a folder, or a single file.
type Folder struct {
	repository *Repository
	place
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
			known = Folder{f.repository, place{Route: pathguard.Route{Entry: entry}}}.showsAnything()
		}
		if known && len(children) == most {
			return children, true, nil
		} else if known {
			children = append(children, entry)
		}
	}
	return children, false, nil
}
