package gate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"flightroom/internal/change"
	"flightroom/internal/patch"
	"flightroom/internal/policy"
)

// Diff is a change as a model may see it.
type Diff struct {
	Text     string
	Excerpts []change.Excerpt
	// Partial reports that a file was withheld or did not fit.
	Partial bool
}

// Add appends one repository's files while the text stays within most bytes.
// Read rules and masking hold as they do for the agent; no person is asked.
func (d *Diff) Add(rules policy.Effective, repository string, files change.Files, most int) {
	if len(files) > 0 {
		d.Text += "Repository " + repository + "\n"
	}
	for _, f := range files.Joined() {
		if slices.ContainsFunc(f.Names(), func(name string) bool { return Judge(rules, policy.Read, name).Action != policy.Allow }) {
			d.Text, d.Partial = d.Text+"(Policy withholds the change to one file.)\n", true
			continue
		}
		text, excerpts := showFile(repository, f)
		if len(d.Text)+len(text) > most {
			d.Text, d.Partial = d.Text+fmt.Sprintf("=== %s: %s; too large to show here\n", f.Path, f.Kind()), true
			continue
		}
		d.Text, d.Excerpts = d.Text+text, append(d.Excerpts, excerpts...)
	}
}

func showFile(repository string, f change.File) (string, []change.Excerpt) {
	var out strings.Builder
	fmt.Fprintf(&out, "=== %s: %s", f.Path, f.Kind())
	if f.From != "" {
		out.WriteString(" from " + f.From)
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
	before := mask(cmp.Or(f.From, f.Path), f.Old.Content)
	for _, h := range patch.Hunks([]byte(before.text()), []byte(mask(f.Path, f.New.Content).numberedAs(before).text())) {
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
		d.Add(g.Terms.Policy, r.Name(), r.Whole(), most)
	}
	return d
}
