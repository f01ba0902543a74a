package store

import (
	"context"
	"fmt"

	"flightroom/internal/domain/change"
)

var emptyBlob = change.NewVersion(change.Regular, nil).Hash

// saveContents makes the stored contents exactly those that the job refers to.
func (tx *Tx) saveContents(ctx context.Context, j *change.Job) error {
	hashes, err := all(ctx, tx.Queries, column[string], `SELECT hash FROM job_contents WHERE job_id = $1`, j.ID)
	if err != nil {
		return err
	}
	wanted := map[string][]byte{}
	for hash, content := range j.Contents() {
		if wanted[hash] == nil && hash != emptyBlob {
			wanted[hash] = *content
		}
	}
	for _, hash := range hashes {
		if _, keep := wanted[hash]; keep {
			delete(wanted, hash)
		} else if err := tx.exec(ctx, `DELETE FROM job_contents WHERE job_id = $1 AND hash = $2`, j.ID, hash); err != nil {
			return err
		}
	}
	for hash, content := range wanted {
		if content == nil {
			return fmt.Errorf("job %s refers to %s, which is neither stored nor loaded", j.ID, hash)
		}
		if err := tx.exec(ctx, `INSERT INTO job_contents (job_id, hash, content) VALUES ($1, $2, $3)`, j.ID, hash, content); err != nil {
			return err
		}
	}
	return nil
}

// JobWithContents is Job with the bytes of every file and pack filled in.
func (q Queries) JobWithContents(ctx context.Context, id string) (*change.Job, error) {
	// A running job may drop a content between the two reads; it is then read again.
	for range 5 {
		j, err := q.Job(ctx, id)
		if err != nil {
			return nil, err
		}
		if whole, err := q.fill(ctx, j); err != nil || whole {
			return j, err
		}
	}
	return nil, fmt.Errorf("job %s lacks the content of a file", id)
}

func (q Queries) fill(ctx context.Context, j *change.Job) (whole bool, err error) {
	type row struct {
		hash    string
		content []byte
	}
	rows, err := all(ctx, q, func(r *row) []any { return []any{&r.hash, &r.content} }, `SELECT hash, content FROM job_contents WHERE job_id = $1`, j.ID)
	if err != nil {
		return false, err
	}
	stored := map[string][]byte{emptyBlob: {}}
	for _, r := range rows {
		stored[r.hash] = r.content
	}
	for hash, content := range j.Contents() {
		*content = stored[hash]
		if *content == nil {
			return false, nil
		}
	}
	return true, nil
}

// Checkpoint returns what SaveCheckpoint last stored, or nil.
func (q Queries) Checkpoint(ctx context.Context, jobID string) ([]byte, error) {
	return value[[]byte](ctx, q, `SELECT checkpoint FROM job_checkpoints WHERE job_id = $1`, jobID)
}

// SaveCheckpoint stores a job's transcript.
func (tx *Tx) SaveCheckpoint(ctx context.Context, jobID string, checkpoint []byte) error {
	return tx.exec(ctx, `
		INSERT INTO job_checkpoints (job_id, checkpoint) VALUES ($1, $2)
		ON CONFLICT (job_id) DO UPDATE SET checkpoint = excluded.checkpoint`, jobID, checkpoint)
}
