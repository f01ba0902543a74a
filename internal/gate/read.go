package gate

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"regexp"
	"strings"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/charset"
	"flightroom/internal/domain/patch"
	"flightroom/internal/domain/policy"
	"flightroom/internal/limits"
	"flightroom/internal/pathguard"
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

// Instructions returns the commit's AGENTS.md or CLAUDE.md in a folder, if the
// rules let the model read it without a question. Otherwise its mode is Absent.
func (r *Repository) Instructions(folder string) (File, error) {
	for _, name := range []string{"AGENTS.md", "CLAUDE.md"} {
		file, err := r.committed(path.Join(folder, name))
		_, isRefused := errors.AsType[*Refusal](err)
		_, isOutside := errors.AsType[*pathguard.OutsideError](err)
		if !isRefused && !isOutside {
			return file, err
		}
	}
	return File{}, nil
}

// committed reads a file as the run found it, so that the model cannot instruct itself.
func (r *Repository) committed(name string) (File, error) {
	route, err := pathguard.Resolve(r.source.Base, name, true)
	if err != nil {
		return File{}, err
	}
	if !route.Mode.IsFile() {
		return File{}, Mistake("there is no %s", name)
	}
	verdict, err := r.judge(policy.Read, route.Names...)
	if err != nil {
		return File{}, err
	}
	if verdict.Action != policy.Allow {
		return File{}, guarded("%s", verdict.Reason)
	}
	content, err := r.text(r.source.Base, route.Path)
	return File{Entry: route.Entry, Text: mask(route.Path, content).text()}, err
}

func (r *Repository) askToRead(at location, verb string) error {
	verdict, err := r.judge(policy.Read, at.Names...)
	if err != nil || verdict.Action != policy.Ask {
		return err
	}
	text := fmt.Sprintf("The agent wants to %s %s in %s, which lets the AI see what is in it. Policy asks first: %s.", verb, at.Path, r.Name(), verdict.Reason)
	return r.gate.ask(&change.Question{Kind: change.AboutRead, Text: text})
}

func (r *Repository) needFile(at location) error {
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
	if err != nil {
		return nil, err
	}
	return asText(name, content)
}

// asText decodes a file, and refuses one that is no text.
func asText(name string, content []byte) ([]byte, error) {
	text := charset.Decode(content)
	switch {
	case charset.Of(text) != charset.Bytes:
		return nil, Mistake("%s starts like UTF-16 but is not valid UTF-16, so it cannot be read or edited safely; it can be moved or deleted", name)
	case patch.IsBinary(text):
		return nil, Mistake("%s is a binary file of %d bytes, or UTF-16 with no byte order mark, which cannot be read or edited; it can be moved or deleted", name, len(content))
	}
	return text, nil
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
