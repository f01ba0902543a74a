package agent

import (
	"slices"

	"flightroom/internal/domain/change"
)

// Reading is how much of one version of a file the model has seen. Only a file
// that it has seen whole may be overwritten.
type Reading struct {
	Hash  string `json:"hash"`
	Whole bool   `json:"whole,omitempty"`
	// Seen holds ranges of bytes, in order and apart.
	Seen [][2]int `json:"seen,omitempty"`
}

func readingKey(repository, path string) string { return repository + "/" + path }

func (t *Transcript) reading(repository string, file change.Entry) *Reading {
	if t.Readings == nil {
		t.Readings = map[string]*Reading{}
	}
	key := readingKey(repository, file.Path)
	if r := t.Readings[key]; r == nil || r.Hash != file.Hash {
		t.Readings[key] = &Reading{Hash: file.Hash}
	}
	return t.Readings[key]
}

// knows reports whether the model has seen all of this version of a file.
func (t *Transcript) knows(repository string, file change.Entry) bool {
	r := t.Readings[readingKey(repository, file.Path)]
	return r != nil && r.Hash == file.Hash && r.Whole
}

// setKnown records whether the model knows all of a version that it has just made.
func (t *Transcript) setKnown(repository string, file change.Entry, known bool) {
	if known {
		t.reading(repository, file).Whole = true
	} else {
		delete(t.Readings, readingKey(repository, file.Path))
	}
}

// add counts some ranges of a text of the given size.
func (r *Reading) add(shown [][2]int, size int) {
	all := slices.Concat(r.Seen, shown)
	slices.SortFunc(all, func(a, b [2]int) int { return a[0] - b[0] })
	r.Seen = nil
	for _, next := range all {
		if n := len(r.Seen) - 1; n >= 0 && next[0] <= r.Seen[n][1] {
			r.Seen[n][1] = max(r.Seen[n][1], next[1])
		} else {
			r.Seen = append(r.Seen, next)
		}
	}
	r.Whole = r.Whole || slices.Equal(r.Seen, [][2]int{{0, size}})
	if r.Whole {
		r.Seen = nil
	}
}
