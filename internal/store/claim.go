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

// LoadFiles first waits for the memory that just those files take.
func (db *DB) LoadFiles(ctx context.Context, jobID string, files ...*change.File) error {
	var bytes int64
	var use memory.Use
	for _, f := range files {
		stored := f.Stored()
		size, err := value[int64](ctx, db.Queries, `SELECT coalesce(sum(length(content)), 0) FROM job_contents WHERE job_id = $1 AND hash IN ($2, $3)`,
			jobID, stored[0].Hash, stored[1].Hash)
		if err != nil {
			return err
		}
		bytes += size
		use += memory.Use(stored[0].Hash + stored[1].Hash)
	}
	if err := claimBytes(ctx, use, bytes); err != nil {
		return err
	}
	return db.Queries.LoadFiles(ctx, jobID, files...)
}

func (db *DB) claimContents(ctx context.Context, id string) error {
	bytes, err := value[int64](ctx, db.Queries, `SELECT coalesce(sum(length(content)), 0) FROM job_contents WHERE job_id = $1`, id)
	if err != nil {
		return err
	}
	return claimBytes(ctx, memory.Use("job "+id), bytes)
}

func claimBytes(ctx context.Context, use memory.Use, bytes int64) error {
	claim := memory.Of(ctx)
	if err := claim.Need(use, bytes); err != nil {
		return err
	}
	// The database's driver makes copies of its own.
	return claim.Need(memory.Passing, bytes)
}
