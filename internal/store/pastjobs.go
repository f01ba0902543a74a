package store

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"flightroom/internal/domain/change"
	"flightroom/internal/limits"
)

// PastJob is what a job has shown to a model, and what it changed.
type PastJob struct {
	ID, ProjectID string
	Read          []change.Place
	// Changed is empty for a job that has been removed, as only its receipts are left.
	Changed []change.Place
}

// removedCursor starts the cursors of a list's second part.
const removedCursor = "removed:"

// PastJobs lists the jobs of some projects, newest first, and after them those that have been removed.
func (q Queries) PastJobs(ctx context.Context, projectIDs []string, cursor string) (past []PastJob, next string, err error) {
	if after, isRemoved := strings.CutPrefix(cursor, removedCursor); isRemoved {
		past, next, err = q.removedJobs(ctx, projectIDs, after)
	} else {
		past, next, err = q.keptJobs(ctx, projectIDs, cursor)
	}
	if err != nil {
		return nil, "", err
	}
	return past, next, q.addRead(ctx, past)
}

func (q Queries) keptJobs(ctx context.Context, projectIDs []string, cursor string) ([]PastJob, string, error) {
	jobs, next, err := q.JobsAcross(ctx, projectIDs, JobFilter{}, Page{Cursor: cursor, Limit: limits.LargestPage})
	past := make([]PastJob, len(jobs))
	for i, j := range jobs {
		past[i] = PastJob{ID: j.ID, ProjectID: j.ProjectID}
		for _, t := range j.Targets {
			for _, path := range changedPaths(t) {
				past[i].Changed = append(past[i].Changed, change.Place{Repository: t.Repository, Path: path})
			}
		}
	}
	if next == "" {
		next = removedCursor
	}
	return past, next, err
}

func changedPaths(t change.Target) []string {
	var paths []string
	if t.Proposal != nil {
		paths = t.Proposal.Files.Paths()
	}
	if t.Draft != nil {
		paths = append(paths, t.Draft.Files.Paths()...)
	}
	return paths
}

// removedJobs finds them through their usage, which knows its project by id where a receipt has only a name.
func (q Queries) removedJobs(ctx context.Context, projectIDs []string, after string) ([]PastJob, string, error) {
	var f filter
	f.among("project_id", projectIDs)
	f.add("job_id > ? AND NOT EXISTS (SELECT 1 FROM jobs WHERE id = job_id)", after)
	f.args = append(f.args, limits.LargestPage)
	past, err := all(ctx, q, func(j *PastJob) []any { return []any{&j.ID, &j.ProjectID} },
		`SELECT DISTINCT job_id, project_id FROM usage`+f.where()+` ORDER BY job_id LIMIT $`+strconv.Itoa(len(f.args)), f.args...)
	if err != nil || len(past) < limits.LargestPage {
		return past, "", err
	}
	return past, removedCursor + past[len(past)-1].ID, nil
}

func (q Queries) addRead(ctx context.Context, past []PastJob) error {
	ids := make([]string, len(past))
	for i, j := range past {
		ids[i] = j.ID
	}
	var f filter
	f.among("job_id", ids)
	receipts, err := all(ctx, q, func(r *change.Receipt) []any { return []any{&r.Job, &r.Repository, &r.Path} },
		`SELECT DISTINCT job_id, repository, path FROM receipts`+f.where()+` ORDER BY repository, path`, f.args...)
	for _, r := range receipts {
		job := &past[slices.Index(ids, r.Job)]
		job.Read = append(job.Read, change.Place{Repository: r.Repository, Path: r.Path})
	}
	return err
}
