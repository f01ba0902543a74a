package store

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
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
	var unwanted []string
	for _, hash := range hashes {
		if _, keep := wanted[hash]; !keep {
			unwanted = append(unwanted, hash)
		}
		delete(wanted, hash)
	}
	if err := tx.dropContents(ctx, j, unwanted); err != nil {
		return err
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

// dropContents deletes contents that the job no longer refers to, unless a reader may still compare with them.
func (tx *Tx) dropContents(ctx context.Context, j *change.Job, hashes []string) error {
	if len(hashes) == 0 {
		return nil
	}
	visited, err := tx.visited(ctx, j)
	if err != nil {
		return err
	}
	for _, hash := range hashes {
		if visited[hash] {
			continue
		}
		if err := tx.exec(ctx, `DELETE FROM job_contents WHERE job_id = $1 AND hash = $2`, j.ID, hash); err != nil {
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
		if whole, err := q.fill(ctx, j.ID, j.Contents()); err != nil || whole {
			return j, err
		}
	}
	return nil, fmt.Errorf("job %s lacks the content of a file", id)
}

// LoadFiles fills in the contents of some of a job's files, and reads no others.
func (q Queries) LoadFiles(ctx context.Context, jobID string, files ...*change.File) error {
	whole, err := q.fill(ctx, jobID, func(yield func(string, *[]byte) bool) {
		for _, f := range files {
			for _, v := range f.Stored() {
				if v.Exists() && !yield(v.Hash, &v.Content) {
					return
				}
			}
		}
	})
	if err != nil || whole {
		return err
	}
	return fault.New(fault.NotWhatWasReviewed, "The change has moved on since its page was loaded. Load the job again.")
}

// fill loads contents by hash, and reports whether all of them were there.
func (q Queries) fill(ctx context.Context, jobID string, contents iter.Seq2[string, *[]byte]) (whole bool, err error) {
	type row struct {
		hash    string
		content []byte
	}
	stored := map[string][]byte{emptyBlob: {}}
	var hashes []any
	for hash := range contents {
		if _, listed := stored[hash]; !listed {
			stored[hash] = nil
			hashes = append(hashes, hash)
		}
	}
	for chunk := range slices.Chunk(hashes, 64) {
		var where filter
		where.add("job_id = ?", jobID)
		where.add("hash IN (?"+strings.Repeat(", ?", len(chunk)-1)+")", chunk...)
		rows, err := all(ctx, q, func(r *row) []any { return []any{&r.hash, &r.content} },
			`SELECT hash, content FROM job_contents WHERE `+strings.Join(where.conditions, " AND "), where.args...)
		if err != nil {
			return false, err
		}
		for _, r := range rows {
			stored[r.hash] = r.content
		}
	}
	for hash, content := range contents {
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
