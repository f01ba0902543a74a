package store

import (
	"context"
	"encoding/json"

	"flightroom/internal/policy"
)

const (
	pauseSetting  = "paused"
	policySetting = "policy"
)

// setting returns nil for a setting that was never made.
func (q Queries) setting(ctx context.Context, name string) ([]byte, error) {
	return value[[]byte](ctx, q, `SELECT value FROM settings WHERE name = $1`, name)
}

func (tx *Tx) setSetting(ctx context.Context, name string, v any) error {
	data, err := json.Marshal(v)
	if err != nil {
		return err
	}
	return tx.exec(ctx, `INSERT INTO settings (name, value) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = $2`, name, data)
}

// Paused reports whether the organization has stopped all AI work.
func (q Queries) Paused(ctx context.Context) (bool, error) {
	paused, err := q.setting(ctx, pauseSetting)
	return string(paused) == "true", err
}

// SetPaused sets or lifts the pause.
func (tx *Tx) SetPaused(ctx context.Context, paused bool) error {
	return tx.setSetting(ctx, pauseSetting, paused)
}

// Policies returns the three levels for a user in a project. Either id may be empty.
func (q Queries) Policies(ctx context.Context, projectID, userID string) (policy.Levels, error) {
	into := func(p *policy.Policy) scanner {
		return scanAs(func(data []byte) error {
			if data == nil {
				return nil
			}
			return json.Unmarshal(data, p)
		})
	}
	return one(ctx, q, nil, func(l *policy.Levels) []any { return []any{into(&l.Organization), into(&l.Project), into(&l.Member)} }, `
		SELECT (SELECT value FROM settings WHERE name = $1), (SELECT policy FROM projects WHERE id = $2), (SELECT policy FROM users WHERE id = $3)`,
		policySetting, projectID, userID)
}

// Policy returns what holds for a user in a project.
func (q Queries) Policy(ctx context.Context, projectID, userID string) (policy.Effective, error) {
	levels, err := q.Policies(ctx, projectID, userID)
	if err != nil {
		return policy.Effective{}, err
	}
	return levels.Merge()
}

// SavePolicy replaces one level's policy. The owner is a project's or a user's id.
func (tx *Tx) SavePolicy(ctx context.Context, level policy.Level, owner string, p policy.Policy) error {
	switch level {
	case policy.Project:
		return tx.exec(ctx, `UPDATE projects SET policy = $1 WHERE id = $2`, asJSON{p}, owner)
	case policy.Member:
		return tx.exec(ctx, `UPDATE users SET policy = $1 WHERE id = $2`, asJSON{p}, owner)
	default:
		return tx.setSetting(ctx, policySetting, p)
	}
}
