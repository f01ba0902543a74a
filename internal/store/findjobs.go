package store

import (
	"context"
	"strconv"
	"strings"

	"flightroom/internal/domain/change"
	"flightroom/internal/limits"
)

// JobClues narrow the jobs of some projects. An empty field lets everything through.
type JobClues struct {
	ProjectIDs []string
	// IDPrefix holds only letters and digits.
	IDPrefix string
	UserID   string
	// Mentions are pieces of JSON, without spaces, that must all occur in the stored job.
	// No index serves them, and the caller checks that they stand in the right place.
	Mentions []string
}

// JobsLike returns the newest jobs that fit the clues.
func (q Queries) JobsLike(ctx context.Context, clues JobClues) ([]change.Job, error) {
	if len(clues.ProjectIDs) == 0 {
		return nil, nil
	}
	ids := make([]any, len(clues.ProjectIDs))
	for i, id := range clues.ProjectIDs {
		ids[i] = id
	}
	var f filter
	f.add("project_id IN (?"+strings.Repeat(", ?", len(ids)-1)+")", ids...)
	if prefix := clues.IDPrefix; prefix != "" {
		f.add("jobs.id IN (SELECT id FROM jobs WHERE id BETWEEN ? AND ?)", prefix, prefix+strings.Repeat("z", 32))
	}
	f.addIf("user_id = ?", clues.UserID)
	f.contains("lower(document)", strings.Join(clues.Mentions, " "))
	return q.jobs(ctx, selectJobs+f.where()+" ORDER BY jobs.created_at DESC LIMIT "+strconv.Itoa(limits.LargestPage), f.args...)
}
