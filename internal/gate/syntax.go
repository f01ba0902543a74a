package gate

import (
	"fmt"

	"flightroom/internal/change"
	"flightroom/internal/syntax"
)

func (r *Repository) syntaxOf(name string) error {
	for _, f := range r.Whole().Joined() {
		if f.Path == name {
			return r.gate.syntaxOf(f)
		}
	}
	return nil
}

// syntaxOf parses each version once, though it is asked after the edit, at finish and for the reviewer.
func (g *Gate) syntaxOf(f change.File) error {
	key := f.Old.Hash + f.New.Hash + f.Path
	if _, known := g.parsed[key]; !known && f.New.Mode.IsFile() {
		g.parsed[key] = syntax.Check(f.Path, f.Old.Content, f.New.Content)
	}
	return g.parsed[key]
}

// SyntaxErrors lists the files that parsed before the change and do not now.
func (g *Gate) SyntaxErrors() []string {
	var found []string
	for _, r := range g.repositories {
		for _, f := range r.Whole().Joined() {
			if now, err := r.source.Work.Stat(f.Path); err == nil && now.Hash != f.New.Hash || r.source.Decided {
				continue // people have changed it since, or are done with it
			}
			if err := g.syntaxOf(f); err != nil {
				found = append(found, fmt.Sprintf("%s does not parse: %v", r.Label(f.Path), err))
			}
		}
	}
	return found
}
