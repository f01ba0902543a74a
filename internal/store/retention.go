package store

import (
	"context"
	"fmt"
	"time"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/org"
	"flightroom/internal/limits"
)

// ClosedTopic is what to Watch to hear that a job has closed.
const ClosedTopic = "closed"

// markClosed puts a job that has just closed among those to reduce.
func (tx *Tx) markClosed(ctx context.Context, j *change.Job) error {
	tx.wake(ClosedTopic)
	return tx.exec(ctx, `INSERT INTO jobs_to_reduce (job_id, closed_at) VALUES ($1, 0) ON CONFLICT DO NOTHING`, j.ID)
}

// JobsToReduce lists some of the jobs that may hold whole files, and that either have not been looked at or closed before a time.
func (q Queries) JobsToReduce(ctx context.Context, closedBefore time.Time, afterID string) ([]string, error) {
	return all(ctx, q, column[string], `SELECT job_id FROM jobs_to_reduce WHERE closed_at <= $1 AND job_id > $2 ORDER BY job_id LIMIT $3`,
		closedBefore, afterID, limits.TidiedAtOnce)
}

// ReduceLater leaves a job out of JobsToReduce until its whole files are due.
func (tx *Tx) ReduceLater(ctx context.Context, j *change.Job) error {
	return tx.exec(ctx, `UPDATE jobs_to_reduce SET closed_at = $2 WHERE job_id = $1`, j.ID, j.ActiveAt)
}

// MarkReduced takes a job out of JobsToReduce for good.
func (tx *Tx) MarkReduced(ctx context.Context, j *change.Job) error {
	return tx.exec(ctx, `DELETE FROM jobs_to_reduce WHERE job_id = $1`, j.ID)
}

// ExpiringJobs lists some of the jobs that ExpireJobs would remove now.
func (q Queries) ExpiringJobs(ctx context.Context, now time.Time) ([]change.Job, error) {
	return q.jobs(ctx, selectJobs+` WHERE expires_at > 0 AND expires_at <= $1 LIMIT $2`, now, limits.TidiedAtOnce)
}

// Records is a kind of record that can be given an age limit.
type Records struct {
	name, table, timeColumn string
	// salvage, if any, keeps what is still needed of the rows up to the time $1.
	salvage string
}

// The kinds of record. A conversation's age is that of its latest exchange.
var (
	AuditEntries  = Records{name: "audit entries", table: "audit", timeColumn: "at"}
	Conversations = Records{name: "conversations", table: "conversations", timeColumn: "active_at"}
	Receipts      = Records{name: "receipts", table: "receipts", timeColumn: "at", salvage: `
		INSERT INTO job_reads (job_id, repository, path, hash)
		SELECT DISTINCT job_id, repository, path, hash FROM receipts WHERE at <= $1 AND EXISTS (SELECT 1 FROM jobs WHERE jobs.id = job_id)`}
)

// ExpireRecords deletes the records from before a time, and says in the audit log that it has.
func (db *DB) ExpireRecords(ctx context.Context, r Records, before time.Time) error {
	oldest := fmt.Sprintf(`SELECT coalesce(max(at), 0) FROM (SELECT %[2]s AS at FROM %[1]s WHERE %[2]s < $1 ORDER BY %[2]s LIMIT $2) oldest`, r.table, r.timeColumn)
	for first := true; ; first = false {
		upTo, err := value[int64](ctx, db.Queries, oldest, before, limits.TidiedAtOnce)
		if err != nil || upTo == 0 {
			return err
		}
		err = db.Write(ctx, func(ctx context.Context, tx *Tx) error {
			if err := r.deleteUpTo(ctx, tx, upTo); err != nil || !first {
				return err
			}
			return tx.Audit(ctx, org.Operator().Did("records.expire", "", r.name, "from before "+before.UTC().Format(time.RFC3339)))
		})
		if err != nil {
			return fmt.Errorf("delete old %s: %w", r.name, err)
		}
	}
}

func (r Records) deleteUpTo(ctx context.Context, tx *Tx, micros int64) error {
	if r.salvage != "" {
		if err := tx.exec(ctx, r.salvage, micros); err != nil {
			return err
		}
	}
	return tx.exec(ctx, fmt.Sprintf(`DELETE FROM %s WHERE %s <= $1`, r.table, r.timeColumn), micros)
}
