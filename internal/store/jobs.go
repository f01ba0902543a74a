package store

import (
	"context"
	"fmt"
	"slices"
	"time"

	"flightroom/internal/domain/change"
	"flightroom/internal/limits"
)

const selectJobs = `
	SELECT jobs.id, project_id, projects.name, automation, state, attempt, lease_until, jobs.created_at, active_at, document
	FROM jobs JOIN projects ON projects.id = project_id`

func jobFields(j *change.Job) []any {
	return []any{
		&j.ID, &j.ProjectID, &j.Project, &j.Automation, &j.State, &j.Attempt,
		timeInto(&j.LeaseUntil), timeInto(&j.CreatedAt), timeInto(&j.ActiveAt), jsonInto(j),
	}
}

// Job finds a job. Its files' contents are not loaded.
func (q Queries) Job(ctx context.Context, id string) (*change.Job, error) {
	found, err := q.jobs(ctx, selectJobs+` WHERE jobs.id = $1`, id)
	if err != nil {
		return nil, err
	}
	if len(found) == 0 {
		return nil, NoJob(id)
	}
	return &found[0], nil
}

// NoJob is the answer for a job that is missing, and for one that must seem so.
func NoJob(id string) error { return notFound("job", id) }

// CreateJob stores a new, queued job and dispatches it.
func (tx *Tx) CreateJob(ctx context.Context, j *change.Job) error {
	j.CreatedAt = Now()
	j.ActiveAt = j.CreatedAt
	if err := tx.exec(ctx, `
		INSERT INTO jobs (id, project_id, user_id, automation, state, attempt, lease_until, expires_at, created_at, active_at, asked_at, words, document, bulk)
		VALUES ($1, $2, $3, $4, $5, 0, 0, 0, $6, $6, $7, '', $8, $9)`,
		j.ID, j.ProjectID, j.Asker().ID, j.Automation, j.State, j.CreatedAt, j.Turn().At, asJSON{j}, isBulk(j)); err != nil {
		return err
	}
	if err := tx.index(ctx, j, jobText{}); err != nil {
		return err
	}
	if err := tx.saveContents(ctx, j); err != nil {
		return err
	}
	if err := tx.trackOutcomes(ctx, j, ""); err != nil {
		return err
	}
	if err := tx.trackInCampaign(ctx, j, change.Progress{}); err != nil {
		return err
	}
	return tx.entered(ctx, j, "")
}

// isBulk reports whether the job's run is one of a campaign's many, and not one that a person asked for by itself.
func isBulk(j *change.Job) bool {
	return j.Campaign != "" && j.Turn().Origin != change.ByPerson
}

// UpdateJob locks a job, lets edit change it, and stores the result. It is the
// only way in which a job changes, and refuses a move that the table of states lacks.
func (tx *Tx) UpdateJob(ctx context.Context, id string, edit func(*change.Job) error) (*change.Job, error) {
	if err := tx.lock(ctx, "jobs", "id", id); err != nil {
		return nil, err
	}
	j, err := tx.Job(ctx, id)
	if err != nil {
		return nil, err
	}
	was := j.State
	watched := j.Watch
	said := textOf(j)
	progress := j.Progress()
	marks := outcomeMarks(j)
	milestones := j.Milestones()
	if err := edit(j); err != nil {
		return nil, err
	}
	if !was.CanBecome(j.State) {
		return nil, fmt.Errorf("job %s cannot go from %s to %s", id, was, j.State)
	}
	if was != j.State {
		j.ActiveAt = Now()
	}
	if j.Watch != watched {
		if err := tx.Enqueue(ctx, Look{Job: id, Watch: j.Watch}); err != nil {
			return nil, err
		}
	}
	if err := tx.exec(ctx, `
		UPDATE jobs SET state = $2, attempt = $3, lease_until = $4, expires_at = $5, active_at = $6, asked_at = $7, document = $8, bulk = $9
		WHERE id = $1`, id, j.State, j.Attempt, j.LeaseUntil, expiry(j), j.ActiveAt, j.Turn().At, asJSON{j}, isBulk(j)); err != nil {
		return nil, err
	}
	if err := tx.index(ctx, j, said); err != nil {
		return nil, err
	}
	if err := tx.trackOutcomes(ctx, j, marks); err != nil {
		return nil, err
	}
	if err := tx.trackInCampaign(ctx, j, progress); err != nil {
		return nil, err
	}
	if err := tx.saveComparisons(ctx, j); err != nil {
		return nil, err
	}
	if err := tx.tellMilestones(ctx, j, milestones); err != nil {
		return nil, err
	}
	tx.wake(id)
	if err := tx.saveContents(ctx, j); err != nil || was == j.State {
		return j, err
	}
	return j, tx.entered(ctx, j, was)
}

// Observer is told, inside the transaction, that a job has changed state. Was is empty for a new job.
type Observer func(ctx context.Context, tx *Tx, job *change.Job, was change.State) error

// Observe adds an observer. Call it before any job is written.
func (db *DB) Observe(o Observer) { db.observers = append(db.observers, o) }

// entered does what every change of state entails.
func (tx *Tx) entered(ctx context.Context, j *change.Job, was change.State) error {
	event := change.Event{Kind: change.EventState, State: j.State, Text: j.Status()}
	if err := tx.AddEvents(ctx, j.ID, event); err != nil {
		return err
	}
	for _, observe := range tx.db.observers {
		if err := observe(ctx, tx, j, was); err != nil {
			return err
		}
	}
	if j.State == change.Closed {
		if err := tx.markClosed(ctx, j); err != nil {
			return err
		}
		// Nobody can follow up any more, and the transcript holds the repository's text.
		if err := tx.exec(ctx, `DELETE FROM job_checkpoints WHERE job_id = $1`, j.ID); err != nil {
			return err
		}
		if err := tx.exec(ctx, `DELETE FROM job_visits WHERE job_id = $1`, j.ID); err != nil {
			return err
		}
	}
	if j.State == change.Queued {
		return tx.Dispatch(ctx, j.ProjectID)
	}
	if was != change.Running {
		return nil
	}
	// A slot is free.
	if queued, err := tx.Load(ctx, j.ProjectID, change.Queued); err != nil || queued == (Load{}) {
		return err
	}
	return tx.Dispatch(ctx, j.ProjectID)
}

// expiry is zero for a job that must stay: one that somebody acted on, or that
// holds the only copy of some work.
func expiry(j *change.Job) time.Time {
	actedOn := func(t change.Target) bool { return t.Proposal != nil && t.Proposal.State != change.Open }
	if j.State != change.Proposed || j.HasDraft() || j.HasLooseEnds() || slices.ContainsFunc(j.Targets, actedOn) {
		return time.Time{}
	}
	return j.ActiveAt.Add(limits.ProposalLife)
}

// ExpireJobs removes the proposals that nobody answered by now, and returns them.
func (tx *Tx) ExpireJobs(ctx context.Context, now time.Time) ([]change.Job, error) {
	due, err := tx.jobs(ctx, selectJobs+` WHERE expires_at > 0 AND expires_at <= $1 LIMIT 100`, now)
	if err != nil {
		return nil, err
	}
	var removed []change.Job
	for _, j := range due {
		gone, err := tx.changed(ctx, `DELETE FROM jobs WHERE id = $1 AND expires_at > 0 AND expires_at <= $2 AND lease_until <= $2`, j.ID, now)
		if err != nil {
			return nil, err
		}
		if !gone {
			continue
		}
		removed = append(removed, j)
		if err := tx.expireInCampaign(ctx, &j); err != nil {
			return nil, err
		}
	}
	return removed, nil
}
