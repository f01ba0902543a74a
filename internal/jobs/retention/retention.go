// Package retention bounds what the database keeps: it reduces closed jobs to their patches, and deletes old records.
package retention

import (
	"context"
	"errors"
	"time"

	"flightroom/internal/domain/org"
	"flightroom/internal/memory"
	"flightroom/internal/store"
)

// Keeper applies the settings. Every replica may run it at any time.
type Keeper struct {
	DB     *store.DB
	Memory *memory.Budget
	// WholeFilesDays is how long a closed job keeps the whole files of what it landed.
	WholeFilesDays int
	// RecordDays is how long each kind of record is kept. Zero is for ever.
	RecordDays map[store.Records]int
}

// ExpireRecords deletes the records that have had their time. It goes by whole days in UTC, and so finds work once a day.
func (k Keeper) ExpireRecords(ctx context.Context, now time.Time) (err error) {
	for records, days := range k.RecordDays {
		if days > 0 {
			err = errors.Join(err, k.DB.ExpireRecords(ctx, records, org.Day(now).AddDate(0, 0, -days)))
		}
	}
	return err
}
