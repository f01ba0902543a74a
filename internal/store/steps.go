package store

import (
	"context"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/limits"
)

// JobEdit changes a locked job, and may write whatever belongs with that change.
type JobEdit func(ctx context.Context, tx *Tx, j *change.Job) error

// UpdateJob is Tx.UpdateJob in a transaction of its own.
func (db *DB) UpdateJob(ctx context.Context, id string, edit JobEdit) (job *change.Job, err error) {
	err = db.Write(ctx, func(ctx context.Context, tx *Tx) error {
		job, err = tx.UpdateJob(ctx, id, func(j *change.Job) error { return edit(ctx, tx, j) })
		return err
	})
	return job, err
}

// Began records the start of a job's latest turn, in its timeline and in the audit log.
func (tx *Tx) Began(ctx context.Context, actor org.Actor, j *change.Job) error {
	if err := tx.takeKey(ctx, j.ID); err != nil {
		return err
	}
	if err := tx.noteCommand(ctx, j); err != nil {
		return err
	}
	turn := j.Turn()
	request := safetext.Line(turn.Request, limits.EventCharacters)
	if len(j.Turns) > 1 {
		if err := tx.AddEvents(ctx, j.ID, change.Event{Kind: change.EventRequest, Text: actor.Name + ": " + request}); err != nil {
			return err
		}
	}
	return tx.Audit(ctx, actor.Did("job."+string(turn.Kind), j.Project, j.ID, request))
}

// Observe takes what a host said into a job that is being updated. The news goes
// to its timeline, and a merge or a closing that people made on the host also to the audit log.
func (tx *Tx) Observe(ctx context.Context, j *change.Job, repository string, s change.Sighting) error {
	t, err := j.Target(repository)
	if err != nil || !t.Pending() {
		return err
	}
	news := j.Observe(t, s)
	for _, text := range news {
		if err := tx.AddEvents(ctx, j.ID, change.Event{Kind: change.EventHost, Text: text}); err != nil {
			return err
		}
	}
	if t.Pending() {
		return nil
	}
	j.ActiveAt = Now()
	return tx.Audit(ctx, org.Operator().Did("job."+string(t.Proposal.State), j.Project, j.ID, news[len(news)-1]))
}

// ProviderOf returns the kind of host that a repository is on.
func (q Queries) ProviderOf(ctx context.Context, repositoryID string) (org.HostKind, error) {
	return one(ctx, q, notFound("repository", repositoryID), column[org.HostKind],
		`SELECT provider FROM connections JOIN repositories ON connection_id = connections.id WHERE repositories.id = $1`, repositoryID)
}
