package store

import (
	"cmp"
	"context"
	"encoding/json"
	"strconv"
	"strings"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/policy"
)

const (
	pauseSetting  = "paused"
	policySetting = "policy"
)

// setting returns nil for a setting that was never made.
func (q Queries) setting(ctx context.Context, name string) ([]byte, error) {
	return value[[]byte](ctx, q, `SELECT value FROM settings WHERE name = $1`, name)
}

const selectSetting = `SELECT value, version FROM settings WHERE name = $1`

func (tx *Tx) saveSetting(ctx context.Context, name string, v any, version *org.Version) error {
	data, err := json.Marshal(v)
	if err != nil {
		return err
	}
	return tx.save(ctx, versionedRow{table: "settings", key: "name", columns: "value", version: version}, name, data)
}

// Paused reports whether the organization has stopped all AI work.
func (q Queries) Paused(ctx context.Context) (bool, error) {
	paused, err := q.setting(ctx, pauseSetting)
	return string(paused) == "true", err
}

// SetPaused sets or lifts the pause. It names no version, as nothing may hold up a pause.
func (tx *Tx) SetPaused(ctx context.Context, paused bool) error {
	return tx.exec(ctx, `INSERT INTO settings (name, value) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = $2`,
		pauseSetting, []byte(strconv.FormatBool(paused)))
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
	return q.MergePolicies(ctx, projectID, levels)
}

// MergePolicies merges levels that need not be stored, for a project whose repositories may have been renamed.
func (q Queries) MergePolicies(ctx context.Context, projectID string, levels policy.Levels) (policy.Effective, error) {
	rules, err := levels.Merge()
	if err != nil || !rules.HasSections() {
		return rules, err
	}
	renamed, err := q.renamedRepositories(ctx, projectID)
	return rules.Renamed(renamed), err
}

// RulesFor fits rules to the names that a job uses, of which another repository may have taken one since.
func (q Queries) RulesFor(ctx context.Context, rules policy.Effective, j *change.Job) (policy.Effective, error) {
	if !rules.HasSections() {
		return rules, nil
	}
	// The job may have been loaded before a rename, so the names are read afresh.
	ids := make([]string, len(j.Targets))
	for i, t := range j.Targets {
		ids[i] = t.RepositoryID
	}
	present, err := q.presentNames(ctx, ids)
	if err != nil {
		return rules, err
	}
	presentByFormer := map[string]string{}
	for _, t := range j.Targets {
		presentByFormer[strings.ToLower(t.Repository)] = strings.ToLower(cmp.Or(present[t.RepositoryID], t.Repository))
	}
	return rules.Renamed(presentByFormer), nil
}

// JobPolicy is Policy for one job.
func (q Queries) JobPolicy(ctx context.Context, j *change.Job, userID string) (policy.Effective, error) {
	rules, err := q.Policy(ctx, j.ProjectID, userID)
	if err != nil {
		return rules, err
	}
	return q.RulesFor(ctx, rules, j)
}

// LevelPolicy is one level's policy, as a setting.
type LevelPolicy struct {
	policy.Policy
	org.Versioned
}

// policyTables hold the policies of projects and members. The organization's is among the settings.
var policyTables = map[policy.Level]string{policy.Project: "projects", policy.Member: "users"}

// LevelPolicy returns one level's policy. The owner is a project's or a user's id.
func (q Queries) LevelPolicy(ctx context.Context, level policy.Level, owner string) (LevelPolicy, error) {
	fields := func(p *LevelPolicy) []any { return []any{jsonInto(&p.Policy), &p.Version} }
	if level == policy.Organization {
		return one(ctx, q, nil, fields, selectSetting, policySetting)
	}
	return one(ctx, q, notFound(string(level), owner), fields, `SELECT policy, policy_version FROM `+policyTables[level]+` WHERE id = $1`, owner)
}

// SavePolicy replaces the version of a level's policy that it names.
func (tx *Tx) SavePolicy(ctx context.Context, level policy.Level, owner string, p *LevelPolicy) error {
	if level == policy.Organization {
		return tx.saveSetting(ctx, policySetting, p.Policy, &p.Version)
	}
	row := versionedRow{table: policyTables[level], key: "id", columns: "policy", version: &p.Version, versionColumn: "policy_version"}
	return tx.save(ctx, row, owner, asJSON{p.Policy})
}
