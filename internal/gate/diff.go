package gate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/charset"
	"flightroom/internal/domain/patch"
	"flightroom/internal/domain/policy"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/pathguard"
)

// Diff is a change as a model may see it.
type Diff struct {
	Text     string
	Excerpts []change.Excerpt
	// Partial reports that a file was withheld or did not fit.
	Partial bool
}

// Add appends one repository's files while the text stays within most bytes.
// Read rules and masking hold as they do for the agent; no person is asked. The paths among copies are withheld too.
func (d *Diff) Add(rules policy.Effective, repository string, files change.Files, copies []string, most int) {
	d.add(func(name string) bool {
		return Judge(rules.In(repository), policy.Read, name).Action != policy.Allow || slices.Contains(copies, name)
	}, repository, files, most, maskByValue)
}

// maskNew masks the new side of a decoded file, given its old side.
type maskNew func(f change.File, before masked) masked

func (d *Diff) add(withholds func(name string) bool, repository string, files change.Files, most int, after maskNew) {
	if len(files) > 0 {
		d.Text += "Repository " + repository + "\n"
	}
	joined := files.Joined()
	for _, f := range joined {
		if slices.ContainsFunc(f.Names(), withholds) {
			d.Text += "(Policy withholds the change to one file.)\n"
			d.Partial = true
			continue
		}
		text, excerpts := showFile(repository, charset.DecodeFile(f), after)
		switch room := most - len(d.Text); {
		case len(text) <= room:
		case len(joined) == 1 && room > 0:
			text = safetext.CutBytes(text, room) + "\n(The rest is too large to show here.)\n"
			d.Partial = true
		default:
			text = fmt.Sprintf("=== %s: %s; too large to show here\n", f.Path, f.Kind())
			excerpts = nil
			d.Partial = true
		}
		d.Text += text
		d.Excerpts = append(d.Excerpts, excerpts...)
	}
}

func showFile(repository string, f change.File, after maskNew) (string, []change.Excerpt) {
	var out strings.Builder
	fmt.Fprintf(&out, "=== %s: %s", f.Path, f.Kind())
	if f.From != "" {
		out.WriteString(" from " + f.From)
	}
	if f.New.Mode == change.Executable && f.Old.Mode != change.Executable {
		out.WriteString("; now executable")
	}
	if f.New.Mode == change.Regular && f.Old.Mode == change.Executable {
		out.WriteString("; no longer executable")
	}
	if patch.IsBinary(f.Old.Content) || patch.IsBinary(f.New.Content) {
		return out.String() + "; binary\n", nil
	}
	out.WriteString("\n")
	var excerpts []change.Excerpt
	note := func(path, hash string, start, lines int) {
		if lines > 0 {
			excerpts = append(excerpts, change.Excerpt{Repository: repository, Path: path, Hash: hash, FirstLine: start + 1, LastLine: start + lines})
		}
	}
	for _, h := range maskedHunks(f, after) {
		fmt.Fprintln(&out, h.Header())
		for _, line := range h.Lines {
			fmt.Fprintf(&out, "%c%s\n", line.Op, strings.TrimRight(line.Text, "\r\n"))
		}
		note(cmp.Or(f.From, f.Path), f.Old.Hash, h.OldStart, h.OldLines)
		note(f.Path, f.New.Hash, h.NewStart, h.NewLines)
	}
	return strings.ToValidUTF8(out.String(), "\uFFFD"), excerpts
}

// Diff returns everything that the job has changed, within most bytes.
func (g *Gate) Diff(most int) Diff {
	var d Diff
	for _, r := range g.repositories {
		r.addTo(&d, r.Whole(), most)
	}
	return d
}

// Diff returns what the job has changed at or below a typed path, within most bytes.
func (r *Repository) Diff(typed string, most int) (Diff, error) {
	clean, err := pathguard.Clean(typed)
	if err != nil {
		return Diff{}, guarded("%v", err)
	}
	files := r.Whole()
	if clean != "" {
		files, _ = files.Split(slices.DeleteFunc(files.Paths(), func(path string) bool {
			return path != clean && !strings.HasPrefix(path, clean+"/")
		}))
	}
	var d Diff
	r.addTo(&d, files, most)
	return d, nil
}

// addTo gives the placeholders the numbers that a read would show.
func (r *Repository) addTo(d *Diff, files change.Files, most int) {
	withholds := func(name string) bool {
		return Judge(r.rules(), policy.Read, name).Action != policy.Allow || r.isCopy(name)
	}
	d.add(withholds, r.Name(), files, most, func(f change.File, _ masked) masked { return r.mask(f.Path, f.New.Content) })
}
