package store

import (
	"context"

	"flightroom/internal/domain/change"
)

// AddEvents appends to a job's timeline. The transaction must hold the job, as UpdateJob does.
func (tx *Tx) AddEvents(ctx context.Context, jobID string, events ...change.Event) error {
	if len(events) == 0 {
		return nil
	}
	last, err := value[int](ctx, tx.Queries, `SELECT coalesce(max(number), 0) FROM job_events WHERE job_id = $1`, jobID)
	if err != nil {
		return err
	}
	now, rows := Now(), make([][]any, len(events))
	for i, e := range events {
		rows[i] = []any{jobID, last + 1 + i, now, e.Kind, e.State, e.Text}
	}
	tx.wake(jobID)
	return tx.insert(ctx, `job_events (job_id, number, at, kind, state, text)`, rows)
}

// Events returns up to most events that follow the given number.
func (q Queries) Events(ctx context.Context, jobID string, after, most int) ([]change.Event, error) {
	return all(ctx, q, func(e *change.Event) []any { return []any{&e.Number, timeInto(&e.At), &e.Kind, &e.State, &e.Text} },
		`SELECT number, at, kind, state, text FROM job_events WHERE job_id = $1 AND number > $2 ORDER BY number LIMIT $3`, jobID, after, most)
}
