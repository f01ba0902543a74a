package store

import (
	"context"
	"time"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/org"
)

// Tally is told what this replica has committed. Its methods must be quick.
type Tally interface {
	Used(change.Usage)
	Audited([]org.AuditEntry)
	WebhookFailed()
}

// TallyWith adds a tally. Call it before anything is written.
func (db *DB) TallyWith(t Tally) { db.tallies = append(db.tallies, t) }

func (tx *Tx) tally(tell func(Tally)) {
	for _, t := range tx.db.tallies {
		tx.AfterCommit(func() { tell(t) })
	}
}

// Backlog is the jobs of all projects in one state.
type Backlog struct {
	State change.State
	Jobs  int
	// Since is when the job that has been there longest got there.
	Since time.Time
}

// Backlogs describes the queued, running and waiting jobs. A state with none is left out.
func (q Queries) Backlogs(ctx context.Context) ([]Backlog, error) {
	return all(ctx, q, func(b *Backlog) []any { return []any{&b.State, &b.Jobs, timeInto(&b.Since)} },
		`SELECT state, count(*), min(active_at) FROM jobs WHERE state IN ('queued', 'running', 'waiting') GROUP BY state ORDER BY state`)
}

// StayedFor returns how long a job was in the state before its present one.
func (q Queries) StayedFor(ctx context.Context, jobID string) (time.Duration, error) {
	at, err := all(ctx, q, column[int64], `SELECT at FROM job_events WHERE job_id = $1 AND kind = 'state' ORDER BY number DESC LIMIT 2`, jobID)
	if err != nil || len(at) < 2 {
		return 0, err
	}
	// Two replicas' clocks may disagree.
	return time.Duration(max(at[0]-at[1], 0)) * time.Microsecond, nil
}
