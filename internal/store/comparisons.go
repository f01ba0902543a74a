package store

import (
	"bytes"
	"context"
	"encoding/gob"
	"fmt"
	"slices"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/patch"
	"flightroom/internal/limits"
)

// saveComparisons compares the files that a job at rest shows, while their
// contents are at hand, so that no reader has to load a file to learn how little of it changed.
func (tx *Tx) saveComparisons(ctx context.Context, j *change.Job) error {
	if j.State.Busy() || !holdsContents(j) {
		return nil
	}
	stored, err := all(ctx, tx.Queries, column[string], `SELECT pair FROM job_comparisons WHERE job_id = $1`, j.ID)
	if err != nil {
		return err
	}
	wanted := map[string]bool{}
	room := limits.ComparedBytesPerJob
	var rows [][]any
	for _, f := range readable(j) {
		pair := patch.Pair(f)
		known := wanted[pair] || slices.Contains(stored, pair)
		wanted[pair] = true
		if known || !f.Loaded() || room <= 0 {
			continue
		}
		c, work := patch.CompareFile(f, limits.ComparedBytes)
		room -= work
		hunks, err := hunksWorthKeeping(c)
		if err != nil {
			return err
		}
		rows = append(rows, []any{j.ID, pair, asJSON{c}, hunks})
	}
	for _, pair := range stored {
		if wanted[pair] {
			continue
		}
		if err := tx.exec(ctx, `DELETE FROM job_comparisons WHERE job_id = $1 AND pair = $2`, j.ID, pair); err != nil {
			return err
		}
	}
	return tx.insert(ctx, `job_comparisons (job_id, pair, document, hunks)`, rows)
}

func holdsContents(j *change.Job) bool {
	for _, content := range j.Contents() {
		if *content != nil {
			return true
		}
	}
	return false
}

// readable lists the files of every part of the change that can be shown.
func readable(j *change.Job) (files []change.File) {
	if j.Question != nil {
		files = j.Question.Files.Joined()
	}
	for _, t := range j.Targets {
		files = slices.Concat(files, j.Shown(t).Joined(), j.LastRevision(t).Joined(), t.Unpushed().Joined())
	}
	return files
}

// hunksWorthKeeping encodes a small change to a large file. JSON would spoil text that is not UTF-8.
func hunksWorthKeeping(c patch.Comparison) ([]byte, error) {
	if len(c.Hunks) == 0 || c.Bytes > limits.FoldedBytes || c.OldBytes+c.NewBytes <= 2*limits.FoldedBytes {
		return nil, nil
	}
	var encoded bytes.Buffer
	if err := gob.NewEncoder(&encoded).Encode(c.Hunks); err != nil {
		return nil, fmt.Errorf("encode hunks: %w", err)
	}
	return encoded.Bytes(), nil
}

// Comparisons returns the comparisons that a job has stored, by patch.Pair. Any may be missing.
func (q Queries) Comparisons(ctx context.Context, jobID string) (map[string]patch.Comparison, error) {
	type row struct {
		pair       string
		comparison patch.Comparison
		hunks      []byte
	}
	rows, err := all(ctx, q, func(r *row) []any { return []any{&r.pair, jsonInto(&r.comparison), &r.hunks} },
		`SELECT pair, document, hunks FROM job_comparisons WHERE job_id = $1`, jobID)
	if err != nil {
		return nil, err
	}
	comparisons := make(map[string]patch.Comparison, len(rows))
	for _, r := range rows {
		if len(r.hunks) > 0 {
			if err := gob.NewDecoder(bytes.NewReader(r.hunks)).Decode(&r.comparison.Hunks); err != nil {
				return nil, fmt.Errorf("decode hunks: %w", err)
			}
		}
		comparisons[r.pair] = r.comparison
	}
	return comparisons, nil
}
