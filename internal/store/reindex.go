package store

import (
	"context"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/org"
)

// reindex makes the jobs and audit entries of earlier releases searchable as today's are.
func reindex(ctx context.Context, tx *Tx) error {
	if err := reindexJobs(ctx, tx); err != nil {
		return err
	}
	return reindexAudit(ctx, tx)
}

func reindexJobs(ctx context.Context, tx *Tx) error {
	fields := func(j *change.Job) []any { return []any{&j.ID, &j.ProjectID, timeInto(&j.CreatedAt), jsonInto(j)} }
	for after := ""; ; {
		jobs, err := all(ctx, tx.Queries, fields, `SELECT id, project_id, created_at, document FROM jobs WHERE id > $1 ORDER BY id LIMIT 200`, after)
		if err != nil || len(jobs) == 0 {
			return err
		}
		for i := range jobs {
			if err := tx.index(ctx, &jobs[i], jobText{}); err != nil {
				return err
			}
		}
		after = jobs[len(jobs)-1].ID
	}
}

func reindexAudit(ctx context.Context, tx *Tx) error {
	for page := (Page{Limit: 200}); ; {
		entries, next, err := tx.AuditLog(ctx, AuditFilter{}, page)
		if err != nil {
			return err
		}
		for _, e := range entries {
			if err := tx.saveFolded(ctx, e); err != nil {
				return err
			}
		}
		if next == "" {
			return nil
		}
		page.Cursor = next
	}
}

func (tx *Tx) saveFolded(ctx context.Context, e org.AuditEntry) error {
	folded := foldedEntry(e)
	if folded == "" {
		return nil
	}
	return tx.exec(ctx, `UPDATE audit SET folded = $3 WHERE at = $1 AND id = $2`, e.At, e.ID, folded)
}
