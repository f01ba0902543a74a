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

// jobText is what a job can be found by.
type jobText struct {
	// asked is what people wrote, with the title. Changed is the summary and the files' paths.
	asked, changed string
}

func textOf(j *change.Job) jobText {
	asked := []string{j.ID, j.Title}
	for _, turn := range j.Turns {
		asked = append(asked, turn.Request)
	}
	changed := []string{j.Summary}
	for _, t := range j.Targets {
		asked = append(asked, t.Repository)
		if t.Proposal != nil {
			changed = append(changed, t.Proposal.Files.Paths()...)
		}
		// A draft that is being edited changes with every checkpoint.
		if t.Draft != nil && !j.State.Busy() {
			changed = append(changed, t.Draft.Files.Paths()...)
		}
	}
	return jobText{asked: strings.Join(asked, "\n"), changed: strings.Join(changed, "\n")}
}

// repositoryStem indexes the jobs of one repository. No word has such a stem.
func repositoryStem(id string) string { return "/" + id }

// index makes a stored job findable by what it says now, unless that is what it said before.
// A stem that it has lost can stay, as the words themselves are compared too.
func (tx *Tx) index(ctx context.Context, j *change.Job, before jobText) error {
	now := textOf(j)
	if now == before {
		return nil
	}
	if err := tx.exec(ctx, `UPDATE jobs SET words = $2, change_words = $3 WHERE id = $1`, j.ID, fold(now.asked), fold(now.changed)); err != nil {
		return err
	}
	gained := map[string][]any{}
	gain := func(stems ...string) {
		for _, stem := range stems {
			gained[stem] = []any{j.ID, stem, j.ProjectID, j.CreatedAt}
		}
	}
	for _, t := range j.Targets {
		gain(repositoryStem(t.RepositoryID))
	}
	text := now.asked + "\n" + now.changed
	for _, word := range stemmable.FindAllString(fold(text+"\n"+hump.ReplaceAllString(text, "$1 $2")), -1) {
		gain(stemsOf(word)...)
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

// stemsToFind returns the stems of a search, the rarest first. The repository's id may be empty.
func (q Queries) stemsToFind(ctx context.Context, projectID, repositoryID, search string) ([]string, error) {
	var stems []string
	if repositoryID != "" {
		stems = append(stems, repositoryStem(repositoryID))
	}
	for _, word := range stemmable.FindAllString(fold(search), limits.SearchWords) {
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
