package store

import (
	"context"
	"maps"
	"slices"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/limits"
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
func (q Queries) addPresent(ctx context.Context, jobs []change.Job) error {
	targets := map[string][]*change.Target{}
	for _, j := range jobs {
		for i := range j.Targets {
			t := &j.Targets[i]
			targets[t.RepositoryID] = append(targets[t.RepositoryID], t)
			if err := q.addRevert(ctx, t); err != nil {
				return err
			}
		}
	}
	names, err := q.presentNames(ctx, slices.Collect(maps.Keys(targets)))
	for id, name := range names {
		for _, t := range targets[id] {
			if name != t.Repository {
				t.RenamedTo = name
			}
		}
	}
	return err
}

// presentNames goes by repository id, and leaves out those that have been removed.
func (q Queries) presentNames(ctx context.Context, ids []string) (map[string]string, error) {
	names := map[string]string{}
	for some := range slices.Chunk(ids, limits.LargestPage) {
		var f filter
		f.among("id", some)
		found, err := all(ctx, q, func(n *borneName) []any { return []any{&n.id, &n.name} }, `SELECT id, name FROM repositories`+f.where(), f.args...)
		if err != nil {
			return nil, err
		}
		for _, n := range found {
			names[n.id] = n.name
		}
	}
	return names, nil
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
