package gate

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"regexp"
	"slices"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/charset"
	"flightroom/internal/domain/policy"
	"flightroom/internal/domain/secrets"
	"flightroom/internal/gate/leftover"
	"flightroom/internal/gate/syntax"
)

// Warnings returns what code can tell is wrong with the change as a whole. They
// come only from files that the model may read, so it can be shown them.
func (g *Gate) Warnings(ctx context.Context) ([]change.Warning, error) {
	var all []change.Warning
	for _, r := range g.repositories {
		if r.source.Decided {
			continue
		}
		left, err := r.leftovers(ctx)
		if err != nil {
			return nil, fmt.Errorf("check the change to %s: %w", r.Name(), err)
		}
		outrun, err := r.outrunLockfiles()
		if err != nil {
			return nil, fmt.Errorf("check the lockfiles of %s: %w", r.Name(), err)
		}
		for _, w := range slices.Concat(r.unmade(), r.syntaxErrors(), left, outrun) {
			w.Repository = r.Name()
			w.Text = secrets.MaskForms(r.Label(w.Text))
			all = append(all, w)
		}
	}
	return all, nil
}

func (r *Repository) unmade() []change.Warning {
	paths := slices.Sorted(maps.Keys(r.gate.ledger.Unmade[r.Name()]))
	if len(paths) == 0 {
		return nil
	}
	for i, path := range paths {
		if !r.allows(policy.Classify, path) {
			paths[i] = "a withheld file"
		}
	}
	return []change.Warning{{Kind: change.WarnIncomplete, Text: "A limit refused edits that were never made: " + leftover.List(paths) + "."}}
}

// standing returns the joined change, less the files that people have changed since.
func (r *Repository) standing() []change.File {
	return slices.DeleteFunc(r.Whole().Joined(), func(f change.File) bool {
		now, err := r.source.Work.Stat(f.Path)
		return err == nil && now.Hash != f.New.Hash
	})
}

func (r *Repository) syntaxErrors() (warnings []change.Warning) {
	for _, f := range r.standing() {
		if err := r.gate.syntaxOf(f); err != nil {
			warnings = append(warnings, change.Warning{Kind: change.WarnSyntaxError, Path: f.Path, Text: fmt.Sprintf("%s does not parse: %v", f.Path, err)})
		}
	}
	return warnings
}

func (r *Repository) syntaxOf(path string) error {
	if f, changed := r.changeTo(path); changed {
		return r.gate.syntaxOf(f)
	}
	return nil
}

// syntaxOf parses each version once, though it is asked after the edit and at finish.
func (g *Gate) syntaxOf(f change.File) error {
	key := f.Old.Hash + f.New.Hash + f.Path
	if _, known := g.parsed[key]; !known && f.New.Mode.IsFile() {
		g.parsed[key] = syntax.Check(f.Path, f.Old.Content, f.New.Content)
	}
	return g.parsed[key]
}

// leftovers searches once for each state of the change, though the agent and the runner both ask.
func (r *Repository) leftovers(ctx context.Context) ([]change.Warning, error) {
	files := slices.DeleteFunc(r.standing(), func(f change.File) bool {
		return f.Old.Mode == change.Link || !r.allows(policy.Allow, f.Path)
	})
	state := digest(append(r.gate.Terms.Policy.ReadRules(), describe(files))...)
	if state == r.checked.state {
		return r.checked.warnings, nil
	}
	warnings, err := leftover.Find(ctx, readable{r}, charset.DecodeFiles(files))
	if err == nil {
		r.checked = checked{state, warnings}
	}
	return warnings, err
}

// outrunLockfiles warns of those that were brought up to date earlier in the job, and that this run has left behind again.
func (r *Repository) outrunLockfiles() ([]change.Warning, error) {
	if len(r.source.Pushed) == 0 {
		return nil, nil
	}
	files := slices.DeleteFunc(r.Draft().Joined(), func(f change.File) bool { return !r.allows(policy.Allow, f.Path) })
	warnings, err := leftover.StaleLockfiles(readable{r}, charset.DecodeFiles(files))
	return slices.DeleteFunc(warnings, func(w change.Warning) bool {
		_, wasUpdated := r.source.Pushed.Find(w.Path)
		return !wasUpdated
	}), err
}

// checked is what leftovers found in one state.
type checked struct {
	state    string
	warnings []change.Warning
}

// readable is the part of a work copy that the model may read without a question.
type readable struct{ *Repository }

func (r readable) Search(ctx context.Context, pattern *regexp.Regexp, keep func(path string) bool) iter.Seq2[change.Match, error] {
	return r.search(ctx, pattern, "", keep)
}

func (r readable) Paths() iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		for entry, err := range r.source.Work.Walk("") {
			if !yield(entry.Path, err) {
				return
			}
		}
	}
}

func (r readable) Text(path string) ([]byte, error) {
	entry, err := r.source.Work.Stat(path)
	if err != nil || !entry.Mode.IsFile() || !r.allows(policy.Allow, path) {
		return nil, err
	}
	content, err := r.content(r.source.Work, path)
	if _, tooLarge := errors.AsType[*Refusal](err); tooLarge {
		return []byte{}, nil
	}
	return append([]byte{}, content...), err
}
