package store

import (
	"cmp"
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"

	"flightroom/internal/domain/change"
	"flightroom/internal/limits"
)

// A stem is the first three, or the first six, characters of a word. Jobs are
// indexed by their stems, so that finding a rare word reads few jobs. Shorter
// words, and scripts that are written without spaces, are found by reading.
var (
	stemmable = regexp.MustCompile(`[\p{Latin}\p{Greek}\p{Cyrillic}0-9]{3,}`)
	hump      = regexp.MustCompile(`(\p{Ll})(\p{Lu})`)
)

// stemsOf returns the short stem of a stemmable word, and the long one if it has that.
func stemsOf(word string) []string {
	letters := []rune(word)
	if len(letters) < 6 {
		return []string{string(letters[:3])}
	}
	return []string{string(letters[:3]), string(letters[:6])}
}

func searchable(j *change.Job) string {
	parts := []string{j.ID, j.Title, j.Turns[0].Request}
	for _, t := range j.Targets {
		parts = append(parts, t.Repository)
	}
	if len(j.Turns) > 1 {
		parts = append(parts, j.Turn().Request)
	}
	return strings.Join(parts, "\n")
}

func words(j *change.Job) string { return strings.ToLower(searchable(j)) }

// saveStems adds the stems that a job has gained since its text was said. One
// that it has lost can stay, as the words column has the last word.
func (tx *Tx) saveStems(ctx context.Context, j *change.Job, said string) error {
	text := searchable(j)
	if text == said {
		return nil
	}
	gained := map[string][]any{}
	for _, word := range stemmable.FindAllString(strings.ToLower(text+"\n"+hump.ReplaceAllString(text, "$1 $2")), -1) {
		for _, stem := range stemsOf(word) {
			gained[stem] = []any{j.ID, stem, j.ProjectID, j.CreatedAt}
		}
	}
	stored, err := all(ctx, tx.Queries, column[string], `SELECT stem FROM job_stems WHERE job_id = $1`, j.ID)
	if err != nil {
		return err
	}
	for _, stem := range stored {
		delete(gained, stem)
	}
	return tx.insert(ctx, `job_stems (job_id, stem, project, at)`, slices.Collect(maps.Values(gained)))
}

// stemsToFind returns the stems of a search, the rarest first.
func (q Queries) stemsToFind(ctx context.Context, projectID, search string) ([]string, error) {
	var stems []string
	for _, word := range stemmable.FindAllString(strings.ToLower(search), limits.SearchWords) {
		stems = append(stems, slices.Max(stemsOf(word)))
	}
	if len(stems) < 2 {
		return stems, nil
	}
	// The further back that a few pages of a stem's jobs reach, the rarer it is.
	reach := map[string]int64{}
	for _, stem := range stems {
		at, err := value[int64](ctx, q, `SELECT at FROM job_stems WHERE project = $1 AND stem = $2 ORDER BY at DESC LIMIT 1 OFFSET 200`, projectID, stem)
		if err != nil {
			return nil, err
		}
		reach[stem] = at
	}
	slices.SortFunc(stems, func(a, b string) int { return cmp.Compare(reach[a], reach[b]) })
	return stems, nil
}
