package store

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	"flightroom/internal/change"
	"flightroom/internal/org"
)

// Delivery names where excerpts went, and for what.
type Delivery struct {
	// Job is empty for what an assistant was shown outside any job.
	Job, Project, AI string
}

// AddReceipts records that excerpts are about to be sent.
func (tx *Tx) AddReceipts(ctx context.Context, to Delivery, excerpts []change.Excerpt) error {
	now, batch, rows := Now(), org.NewID(), make([][]any, len(excerpts))
	for i, e := range excerpts {
		rows[i] = []any{fmt.Sprintf("%s%06d", batch, i), now, to.Job, to.Project, to.AI, e.Repository, e.Path, pathKey(e.Path), e.Hash, e.FirstLine, e.LastLine}
	}
	return tx.insert(ctx, `receipts (id, at, job_id, project, ai, repository, path, path_key, hash, first_line, last_line)`, rows)
}

// pathKey is short enough to index, and the same in any letter case.
func pathKey(path string) string {
	sum := sha256.Sum256([]byte(strings.ToLower(path)))
	return fmt.Sprintf("%x", sum[:12])
}

// ReceiptFilter narrows the receipts. An empty field lets everything through.
type ReceiptFilter struct{ Job, Project, Repository, Path string }

// Receipts lists what was sent, newest first.
func (q Queries) Receipts(ctx context.Context, by ReceiptFilter, page Page) ([]change.Receipt, string, error) {
	var f filter
	f.addIf("job_id = ?", by.Job)
	f.everCalled("project", projectName, by.Project)
	f.everCalled("repository", repositoryName, by.Repository)
	if by.Path != "" {
		f.add("path_key = ?", pathKey(by.Path))
	}
	return listing[change.Receipt]{
		query:      `SELECT id, at, job_id, project, ai, repository, path, hash, first_line, last_line FROM receipts`,
		timeColumn: "at", idColumn: "id",
		fields: func(r *change.Receipt) []any {
			return []any{&r.ID, timeInto(&r.At), &r.Job, &r.Project, &r.AI, &r.Repository, &r.Path, &r.Hash, &r.FirstLine, &r.LastLine}
		},
		key: func(r change.Receipt) (time.Time, string) { return r.At, r.ID },
	}.page(ctx, q, f, page)
}

// Sent lists the versions of files that a job's model has seen. Line numbers are left out.
func (q Queries) Sent(ctx context.Context, jobID string) ([]change.Excerpt, error) {
	return all(ctx, q, func(e *change.Excerpt) []any { return []any{&e.Repository, &e.Path, &e.Hash} },
		`SELECT DISTINCT repository, path, hash FROM receipts WHERE job_id = $1 ORDER BY repository, path`, jobID)
}
