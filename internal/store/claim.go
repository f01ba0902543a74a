package store

import (
	"context"

	"flightroom/internal/domain/change"
	"flightroom/internal/memory"
)

// JobWithContents first waits for the memory that the contents take. A
// transaction's does not, as those who have memory may be waiting for its lock.
func (db *DB) JobWithContents(ctx context.Context, id string) (*change.Job, error) {
	if err := db.claimContents(ctx, id); err != nil {
		return nil, err
	}
	return db.Queries.JobWithContents(ctx, id)
}

func (db *DB) claimContents(ctx context.Context, id string) error {
	bytes, err := value[int64](ctx, db.Queries, `SELECT coalesce(sum(length(content)), 0) FROM job_contents WHERE job_id = $1`, id)
	if err != nil {
		return err
	}
	claim := memory.Of(ctx)
	if err := claim.Need(memory.Use("job "+id), bytes); err != nil {
		return err
	}
	// The database's driver makes copies of its own.
	return claim.Need(memory.Passing, bytes)
}
