package store

import (
	"context"
	"slices"

	"flightroom/internal/domain/change"
)

// MilestoneObserver is told, inside the transaction, that one of a job's proposals has reached a milestone.
type MilestoneObserver func(ctx context.Context, tx *Tx, job *change.Job, reached change.Milestone) error

// ObserveMilestones adds an observer. Call it before any job is written.
func (db *DB) ObserveMilestones(o MilestoneObserver) {
	db.milestoneObservers = append(db.milestoneObservers, o)
}

func (tx *Tx) tellMilestones(ctx context.Context, j *change.Job, before []change.Milestone) error {
	for _, reached := range j.Milestones() {
		if slices.Contains(before, reached) {
			continue
		}
		for _, observe := range tx.db.milestoneObservers {
			if err := observe(ctx, tx, j, reached); err != nil {
				return err
			}
		}
	}
	return nil
}
