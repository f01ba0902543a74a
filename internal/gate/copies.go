package gate

import (
	"slices"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/charset"
	"flightroom/internal/domain/patch"
	"flightroom/internal/pathguard"
)

// Copying returns the paths of those files whose added lines share a phrase with one of the originals. A model
// that saw a file before a rule withheld it may have copied from it. If an original cannot be read, all of the files count.
func (g *Gate) Copying(originals []change.Place, files change.Files) (paths []string) {
	var lines, pathOf []string
	for _, f := range files.Joined() {
		for _, h := range patch.Of(charset.DecodeFile(f)) {
			for _, line := range h.Lines {
				if line.Op == '+' {
					lines = append(lines, line.Text)
					pathOf = append(pathOf, f.Path)
				}
			}
		}
	}
	quoting, err := quotingAny(lines, func(yield func([]byte, error) bool) {
		for _, place := range originals {
			if !yield(g.original(place)) {
				return
			}
		}
	})
	if err != nil {
		return files.Paths()
	}
	for i, path := range pathOf {
		if quoting[i] && !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	return paths
}

// original returns a file as it is now and, if the job has changed it, as it was before.
func (g *Gate) original(place change.Place) ([]byte, error) {
	r, err := g.Repository(place.Repository)
	if err != nil {
		return nil, err
	}
	if f, changed := r.Whole().Find(place.Path); changed {
		return slices.Concat(f.Old.Content, []byte("\n"), f.New.Content), nil
	}
	route, err := pathguard.Resolve(r.source.Base, place.Path, true)
	if err != nil {
		return nil, err
	}
	return r.content(r.source.Base, route.Path)
}

// WithholdCopies keeps files from every tool, whatever the rules say of their paths. It does not keep them from being pushed.
func (g *Gate) WithholdCopies(copies []change.Place) { g.copies = copies }

func (r *Repository) isCopy(path string) bool {
	return slices.Contains(r.gate.copies, change.Place{Repository: r.Name(), Path: path})
}
