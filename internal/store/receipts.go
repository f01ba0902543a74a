package store

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/org"
)

// Delivery names where excerpts went, and for what.
type Delivery struct {
	// Job is empty for what an assistant was shown outside any job.
	Job, Project string
	AI           org.AI
}

// AddReceipts records that excerpts are about to be sent.
func (tx *Tx) AddReceipts(ctx context.Context, to Delivery, excerpts []change.Excerpt) error {
	now := Now()
	batch := org.NewID()
	// An AI with no address of its own is at its provider's.
	endpoint := cmp.Or(to.AI.BaseURL, string(to.AI.Provider))
	rows := make([][]any, len(excerpts))
	for i, e := range excerpts {
		rows[i] = []any{
			fmt.Sprintf("%s%06d", batch, i), now, to.Job, to.Project, to.AI.Name, endpoint, to.AI.Model,
			e.Repository, e.Path, pathKey(e.Path), e.Hash, e.FirstLine, e.LastLine,
		}
	}
	return tx.insert(ctx, `receipts (id, at, job_id, project, ai, endpoint, model, repository, path, path_key, hash, first_line, last_line)`, rows)
}

// AddMoves records that files have gone by two names. It is safe to repeat.
func (tx *Tx) AddMoves(ctx context.Context, project string, moves []change.Move) error {
	for _, m := range moves {
		err := tx.exec(ctx, `INSERT INTO moves (path_key, other_key, project, repository) VALUES ($1, $2, $3, $4), ($2, $1, $3, $4) ON CONFLICT DO NOTHING`,
			pathKey(m.From), pathKey(m.To), project, m.Repository)
		if err != nil {
			return err
		}
	}
	return nil
}

// otherNames follows moves from a path, in both directions and through any number of jobs.
const otherNames = `WITH RECURSIVE names_of (project, repository, path_key) AS (
	SELECT project, repository, other_key FROM moves WHERE path_key = ?
	UNION
	SELECT m.project, m.repository, m.other_key FROM moves m
	JOIN names_of n ON m.path_key = n.path_key AND m.project = n.project AND m.repository = n.repository)`

// pathKey is short enough to index, and the same in any letter case.
func pathKey(path string) string {
	sum := sha256.Sum256([]byte(strings.ToLower(path)))
	return fmt.Sprintf("%x", sum[:12])
}

// ReceiptFilter narrows the receipts. An empty field lets everything through.
// A path also finds the names that jobs have moved its file to or from.
type ReceiptFilter struct{ Job, Project, Repository, Path string }

// Receipts lists what was sent, newest first.
func (q Queries) Receipts(ctx context.Context, by ReceiptFilter, page Page) ([]change.Receipt, string, error) {
	var f filter
	f.addIf("job_id = ?", by.Job)
	if err := q.byName(ctx, &f, "project", projectName, by.Project); err != nil {
		return nil, "", err
	}
	if err := q.byName(ctx, &f, "repository", repositoryName, by.Repository); err != nil {
		return nil, "", err
	}
	if by.Path != "" {
		key := pathKey(by.Path)
		// The first condition picks the index, and the second keeps each move to its own repository.
		f.add(`path_key IN (`+otherNames+` SELECT path_key FROM names_of UNION SELECT ?)`, key, key)
		f.add(`(path_key = ? OR (project, repository, path_key) IN (`+otherNames+` SELECT project, repository, path_key FROM names_of))`, key, key)
	}
	return listing[change.Receipt]{
		query:      `SELECT id, at, job_id, project, ai, endpoint, model, repository, path, hash, first_line, last_line FROM receipts`,
		timeColumn: "at", idColumn: "id",
		fields: func(r *change.Receipt) []any {
			return []any{&r.ID, timeInto(&r.At), &r.Job, &r.Project, &r.AI, &r.Endpoint, &r.Model, &r.Repository, &r.Path, &r.Hash, &r.FirstLine, &r.LastLine}
		},
		key: func(r change.Receipt) (time.Time, string) { return r.At, r.ID },
	}.page(ctx, q, f, page)
}

// Sent lists the versions of files that a job's model has seen. Line numbers are left out.
func (q Queries) Sent(ctx context.Context, jobID string) ([]change.Excerpt, error) {
	return all(ctx, q, func(e *change.Excerpt) []any { return []any{&e.Repository, &e.Path, &e.Hash} },
		`SELECT repository, path, hash FROM receipts WHERE job_id = $1
		UNION SELECT repository, path, hash FROM job_reads WHERE job_id = $1 ORDER BY repository, path`, jobID)
}
