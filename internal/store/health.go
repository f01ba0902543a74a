package store

import (
	"context"
	"maps"
	"slices"
	"time"
)

// Health is how the latest call to a connection or an AI went.
type Health struct {
	ID string
	// Failure is empty if it went well.
	Failure string
	// Since is when calls began to go that way, and At when the latest was made.
	Since, At time.Time
}

// SaveHealth stores verdicts by id, unless another replica has a later one. It forgets those on what has been removed.
func (tx *Tx) SaveHealth(ctx context.Context, verdicts map[string]Health) error {
	// In one order, so that replicas cannot deadlock.
	for _, id := range slices.Sorted(maps.Keys(verdicts)) {
		err := tx.exec(ctx, `
			INSERT INTO health (id, failure, since, at) VALUES ($1, $2, $3, $3)
			ON CONFLICT (id) DO UPDATE SET failure = $2, at = $3, since = CASE WHEN health.failure = $2 THEN health.since ELSE $3 END
			WHERE health.at <= $3`, id, verdicts[id].Failure, verdicts[id].At)
		if err != nil {
			return err
		}
	}
	return tx.exec(ctx, `DELETE FROM health WHERE id NOT IN (SELECT id FROM connections UNION SELECT id FROM ais)`)
}

// Health returns the stored verdicts by id.
func (q Queries) Health(ctx context.Context) (map[string]Health, error) {
	rows, err := all(ctx, q, func(h *Health) []any { return []any{&h.ID, &h.Failure, timeInto(&h.Since), timeInto(&h.At)} }, `SELECT id, failure, since, at FROM health`)
	verdicts := map[string]Health{}
	for _, row := range rows {
		verdicts[row.ID] = row
	}
	return verdicts, err
}
