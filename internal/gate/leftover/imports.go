package leftover

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"flightroom/internal/domain/change"
	"flightroom/internal/gate/symbols"
)

// broken is an import that led to a file, and may lead nowhere now.
type broken struct {
	symbols.Import
	from, place string
	// warning is completed by the places.
	warning string
}

// brokenImports warns of imports that the change has cut: those of a moved or deleted
// file, and the relative ones in a moved file.
func brokenImports(ctx context.Context, tree Tree, files []change.File) ([]string, error) {
	gone := slices.DeleteFunc(slices.Clone(files), func(f change.File) bool { return f.From == "" && f.New.Exists() })
	if len(gone) == 0 {
		return nil, nil
	}
	suspects, err := importsOf(ctx, tree, gone)
	if err != nil {
		return nil, err
	}
	byStem := map[string][]string{}
	for file, err := range tree.Paths() {
		if err != nil {
			return nil, err
		}
		byStem[stem(file)] = append(byStem[stem(file)], file)
	}
	resolves := func(i symbols.Import, from string) bool {
		candidates := slices.Concat(byStem[stem(i.Path)], byStem[stem(path.Join(path.Dir(from), i.Path))], byStem[stem(path.Dir(i.Path))])
		return slices.ContainsFunc(candidates, func(to string) bool { return i.Leads(from, to) })
	}
	for _, f := range gone {
		suspects = append(suspects, importsIn(f, resolves)...)
	}
	var order []string
	places := map[string][]string{}
	for _, s := range suspects {
		if resolves(s.Import, s.from) || slices.Contains(places[s.warning], s.place) {
			continue
		}
		if places[s.warning] == nil {
			order = append(order, s.warning)
		}
		places[s.warning] = append(places[s.warning], s.place)
	}
	for i, warning := range order {
		order[i] = warning + " " + List(places[warning]) + "."
	}
	return order, nil
}

// stem is the word that any import of a file holds.
func stem(file string) string {
	name := path.Base(symbols.Module(file))
	return strings.ToLower(cmp.Or(strings.TrimSuffix(name, path.Ext(name)), name))
}

// importsOf finds the imports that led to files which are gone.
func importsOf(ctx context.Context, tree Tree, gone []change.File) ([]broken, error) {
	var words []string
	byStem := map[string][]change.File{}
	for _, f := range gone {
		was := cmp.Or(f.From, f.Path)
		words = append(words, path.Base(symbols.Module(was)))
		byStem[stem(was)] = append(byStem[stem(was)], f)
	}
	var found []broken
	for match, err := range tree.Search(ctx, anyOf(words, ""), func(path string) bool { return symbols.LanguageOf(path) != nil }) {
		if err != nil {
			return nil, err
		}
		file := &source{path: match.Path, text: match.Content, language: symbols.LanguageOf(match.Path)}
		for _, statement := range file.allImports() {
			for _, i := range append(statement.Submodules(file.path), statement) {
				for _, f := range byStem[stem(i.Path)] {
					if i.Leads(file.path, cmp.Or(f.From, f.Path)) {
						found = append(found, broken{i, file.path, place(file.path, file.text, i.Offset), stillImported(f)})
					}
				}
			}
		}
	}
	return found, nil
}

func stillImported(f change.File) string {
	if f.From == "" {
		return fmt.Sprintf("%s was deleted, but is still imported in", f.Path)
	}
	return fmt.Sprintf("%s was moved to %s, but is still imported from its old place in", f.From, f.Path)
}

// importsIn finds the imports of a moved file that would work only from its old place.
func importsIn(f change.File, resolves func(i symbols.Import, from string) bool) []broken {
	file := &source{path: f.Path, text: f.New.Content, language: symbols.LanguageOf(f.Path)}
	if f.From == "" || file.language == nil {
		return nil
	}
	var found []broken
	for _, i := range file.allImports() {
		if strings.HasPrefix(i.Path, ".") && strings.Trim(i.Path, "./") != "" && resolves(i, f.From) {
			warning := fmt.Sprintf("%s was moved, and its own relative imports no longer lead anywhere in", f.From)
			found = append(found, broken{i, f.Path, place(f.Path, file.text, i.Offset), warning})
		}
	}
	return found
}
