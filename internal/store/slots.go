package store

import (
	"context"
	"time"

	"flightroom/internal/domain/change"
)

// Slots are how many of a project's jobs may run at once.
type Slots struct {
	// Bulk is how many of All may be a campaign's. Where there are several, one stays free for people's own jobs.
	All, Bulk int
}

// Slots returns a project's.
func (q Queries) Slots(ctx context.Context, projectID string) (Slots, error) {
	rules, err := q.Policy(ctx, projectID, "")
	return Slots{All: rules.MaxRunningJobs, Bulk: max(rules.MaxRunningJobs-1, 1)}, err
}

// Load is how many of a project's jobs are in one state.
type Load struct{ Own, Bulk int }

// Load counts a project's jobs in one state, by whether a campaign made their latest request.
func (q Queries) Load(ctx context.Context, projectID string, state change.State) (Load, error) {
	return one(ctx, q, nil, func(l *Load) []any { return []any{&l.Own, &l.Bulk} },
		`SELECT count(*) FILTER (WHERE NOT bulk), count(*) FILTER (WHERE bulk) FROM jobs WHERE state = $1 AND project_id = $2`, state, projectID)
}

// NextQueued returns the id of the project's job to run next, or "" if none may.
// People's own come first, and then the oldest request, so a run that was interrupted keeps its place.
func (q Queries) NextQueued(ctx context.Context, projectID string) (string, error) {
	slots, err := q.Slots(ctx, projectID)
	if err != nil {
		return "", err
	}
	running, err := q.Load(ctx, projectID, change.Running)
	if err != nil || running.Own+running.Bulk >= slots.All {
		return "", err
	}
	type queued struct{ id, user string }
	waiting, err := all(ctx, q, func(j *queued) []any { return []any{&j.id, &j.user} },
		`SELECT id, user_id FROM jobs WHERE state = 'queued' AND project_id = $1 AND (NOT bulk OR $2) ORDER BY bulk, asked_at, id`,
		projectID, running.Bulk < slots.Bulk)
	if err != nil {
		return "", err
	}
	for _, job := range waiting {
		fits, err := q.fitsOwnLimit(ctx, projectID, job.user)
		if err != nil || fits {
			return job.id, err
		}
	}
	return "", nil
}

// fitsOwnLimit reports whether a member, whose own policy may set fewer slots, can have another job running.
func (q Queries) fitsOwnLimit(ctx context.Context, projectID, userID string) (bool, error) {
	rules, err := q.Policy(ctx, projectID, userID)
	if err != nil {
		return false, err
	}
	running, err := value[int](ctx, q, `SELECT count(*) FROM jobs WHERE state = 'running' AND project_id = $1 AND user_id = $2`, projectID, userID)
	return running < rules.MaxRunningJobs, err
}

// StalledProjects lists the projects with a free slot and a job queued since before the given time.
func (q Queries) StalledProjects(ctx context.Context, since time.Time) ([]string, error) {
	waiting, err := all(ctx, q, column[string], `SELECT DISTINCT project_id FROM jobs WHERE state = 'queued' AND active_at < $1`, since)
	if err != nil {
		return nil, err
	}
	stalled := []string{}
	for _, projectID := range waiting {
		next, err := q.NextQueued(ctx, projectID)
		if err != nil {
			return nil, err
		}
		if next != "" {
			stalled = append(stalled, projectID)
		}
	}
	return stalled, nil
}
