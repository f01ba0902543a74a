package store

import (
	"context"
	"time"

	"flightroom/internal/domain/change"
)

// Visit is a job's change as one person had it on screen.
type Visit struct {
	Fingerprint string    `json:"fingerprint"`
	At          time.Time `json:"at"`
	// Files go by repository id.
	Files map[string]change.Files `json:"files"`
}

// Visits are the last two different versions of a change that a person has seen. Either may be zero.
type Visits struct {
	Latest  Visit `json:"latest,omitzero"`
	Earlier Visit `json:"earlier,omitzero"`
}

func visitsFields(v *Visits) []any { return []any{jsonInto(v)} }

// Visits returns what a user has seen of a job.
func (q Queries) Visits(ctx context.Context, jobID, userID string) (Visits, error) {
	return one(ctx, q, nil, visitsFields, `SELECT document FROM job_visits WHERE job_id = $1 AND user_id = $2`, jobID, userID)
}

// SaveVisits stores what a user has seen of a job. The contents that they name are kept until the job closes.
func (tx *Tx) SaveVisits(ctx context.Context, jobID, userID string, visits Visits) error {
	return tx.exec(ctx, `
		INSERT INTO job_visits (job_id, user_id, document) VALUES ($1, $2, $3)
		ON CONFLICT (job_id, user_id) DO UPDATE SET document = excluded.document`, jobID, userID, asJSON{visits})
}

// visited returns the hashes of the contents that anybody's visits to an open job name.
func (q Queries) visited(ctx context.Context, j *change.Job) (map[string]bool, error) {
	hashes := map[string]bool{}
	if j.State == change.Closed {
		return hashes, nil
	}
	everybody, err := all(ctx, q, visitsFields, `SELECT document FROM job_visits WHERE job_id = $1`, j.ID)
	for _, visits := range everybody {
		for _, visit := range []Visit{visits.Latest, visits.Earlier} {
			for _, files := range visit.Files {
				for _, f := range files {
					hashes[f.Old.Hash] = true
					hashes[f.New.Hash] = true
				}
			}
		}
	}
	return hashes, err
}

// Viewed returns the marks that a user has set on a job's files.
func (q Queries) Viewed(ctx context.Context, jobID, userID string) ([]string, error) {
	return all(ctx, q, column[string], `SELECT mark FROM job_viewed WHERE job_id = $1 AND user_id = $2`, jobID, userID)
}

// SetViewed sets a mark or takes it away.
func (tx *Tx) SetViewed(ctx context.Context, jobID, userID, mark string, viewed bool) error {
	if !viewed {
		return tx.exec(ctx, `DELETE FROM job_viewed WHERE job_id = $1 AND user_id = $2 AND mark = $3`, jobID, userID, mark)
	}
	return tx.exec(ctx, `INSERT INTO job_viewed (job_id, user_id, mark) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`, jobID, userID, mark)
}
