package agent

import (
	"slices"

	"flightroom/internal/change"
)

// Reading is how much of one version of a file the model has seen. Only a file
// that it has seen whole may be overwritten.
type Reading struct {
	Hash  string `json:"hash"`
	Whole bool   `json:"whole,omitempty"`
	// Pages are ranges of lines, first and last.
	Pages [][2]int `json:"pages,omitempty"`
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

// add counts a page of a file that has total lines.
func (r *Reading) add(first, last, total int) {
	r.Pages = append(r.Pages, [2]int{first, last})
	slices.SortFunc(r.Pages, func(a, b [2]int) int { return a[0] - b[0] })
	seen := 0
	for _, page := range r.Pages {
		if page[0] <= seen+1 {
			seen = max(seen, page[1])
		}
	}
	if r.Whole = r.Whole || seen >= total; r.Whole {
		r.Pages = nil
	}
}
