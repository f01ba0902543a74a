package store

import (
	"context"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/org"
)

// HookDelivery returns the last that a connection's webhook was heard from. It is zero if that is never.
func (q Queries) HookDelivery(ctx context.Context, connectionID string) (org.HookDelivery, error) {
	fields := func(d *org.HookDelivery) []any {
		return []any{timeInto(&d.At), &d.Event, &d.Outcome, timeInto(&d.RefusedAt)}
	}
	return one(ctx, q, nil, fields, `SELECT at, event, outcome, refused_at FROM hook_deliveries WHERE connection_id = $1`, connectionID)
}

// NoteHookDelivery records a delivery that was rightly signed.
func (tx *Tx) NoteHookDelivery(ctx context.Context, connectionID, event, outcome string) error {
	return tx.exec(ctx, `
		INSERT INTO hook_deliveries (connection_id, at, event, outcome, refused_at) VALUES ($1, $2, $3, $4, 0)
		ON CONFLICT (connection_id) DO UPDATE SET at = $2, event = $3, outcome = $4`, connectionID, Now(), event, outcome)
}

// NoteHookRefusal records one that was not.
func (tx *Tx) NoteHookRefusal(ctx context.Context, connectionID string) error {
	return tx.exec(ctx, `
		INSERT INTO hook_deliveries (connection_id, at, event, outcome, refused_at) VALUES ($1, 0, '', '', $2)
		ON CONFLICT (connection_id) DO UPDATE SET refused_at = $2`, connectionID, Now())
}

// HookComment is how far a comment on the host has been dealt with.
type HookComment struct {
	// JobID is empty until the comment has started a turn.
	JobID string
	// Answered is set just before the reply leaves.
	Answered bool
}

// TakeComment reports whether a comment is seen for the first time.
func (tx *Tx) TakeComment(ctx context.Context, id string) (bool, error) {
	return tx.changed(ctx, `INSERT INTO hook_comments (id, job_id, answered, at) VALUES ($1, '', FALSE, $2) ON CONFLICT DO NOTHING`, id, Now())
}

// HookComment finds a comment that has been taken.
func (q Queries) HookComment(ctx context.Context, id string) (HookComment, error) {
	fields := func(c *HookComment) []any { return []any{&c.JobID, &c.Answered} }
	return one(ctx, q, notFound("comment", id), fields, `SELECT job_id, answered FROM hook_comments WHERE id = $1`, id)
}

// SetCommentAnswered sets HookComment.Answered.
func (tx *Tx) SetCommentAnswered(ctx context.Context, id string, answered bool) error {
	return tx.exec(ctx, `UPDATE hook_comments SET answered = $2 WHERE id = $1`, id, answered)
}

// noteCommand ties a comment to its job in the transaction that starts its turn, so that a crash cannot start a second.
func (tx *Tx) noteCommand(ctx context.Context, j *change.Job) error {
	if j.Turn().Command == "" {
		return nil
	}
	return tx.exec(ctx, `UPDATE hook_comments SET job_id = $2 WHERE id = $1`, j.Turn().Command, j.ID)
}

// UnclosedJobsIn lists the jobs that have a repository among theirs and may have a pending proposal, newest first.
func (q Queries) UnclosedJobsIn(ctx context.Context, r org.Repository) ([]change.Job, error) {
	return q.jobs(ctx, selectJobs+`
		WHERE state IN ('queued', 'running', 'waiting', 'proposed', 'failed', 'stopped') AND project_id = $1 AND document LIKE $2
		ORDER BY jobs.created_at DESC`, r.ProjectID, `%"`+r.ID+`"%`)
}
