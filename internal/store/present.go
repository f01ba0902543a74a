package store

import (
	"context"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
)

// jobs runs a query that starts with selectJobs.
func (q Queries) jobs(ctx context.Context, query string, args ...any) ([]change.Job, error) {
	jobs, err := all(ctx, q, jobFields, query, args...)
	if err != nil {
		return nil, err
	}
	return jobs, q.addPresent(ctx, jobs)
}

// addPresent fills in what has happened outside the jobs since they were stored: renames and reverts.
func (q Queries) addPresent(ctx context.Context, jobs []change.Job) (err error) {
	names := map[string]string{}
	for _, j := range jobs {
		for i := range j.Targets {
			t := &j.Targets[i]
			if _, known := names[t.RepositoryID]; !known {
				names[t.RepositoryID], err = q.presentName(ctx, t.RepositoryID)
				if err != nil {
					return err
				}
			}
			if name := names[t.RepositoryID]; name != t.Repository {
				t.RenamedTo = name
			}
			if err := q.addRevert(ctx, t); err != nil {
				return err
			}
		}
	}
	return nil
}

// presentName is empty for a repository that has been removed.
func (q Queries) presentName(ctx context.Context, id string) (string, error) {
	return value[string](ctx, q, `SELECT name FROM repositories WHERE id = $1`, id)
}

func (q Queries) addRevert(ctx context.Context, t *change.Target) error {
	if t.Proposal == nil || t.Proposal.RevertedBy == "" {
		return nil
	}
	revert, err := q.Job(ctx, t.Proposal.RevertedBy)
	if fault.Is(err, fault.NotFound) {
		return nil // nobody answered it, and it has expired
	}
	if err != nil {
		return err
	}
	t.Proposal.Revert = revert.RevertOf(t.RepositoryID)
	return nil
}
