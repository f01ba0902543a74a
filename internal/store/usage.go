package store

import (
	"context"
	"fmt"
	"time"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/policy"
)

// Spender says whose model rounds these are.
type Spender struct {
	// Job is empty for an assistant's answers.
	Job                string
	ProjectID, Project string
	UserID, Email      string
}

// AddUsage counts rounds into the day's totals.
func (tx *Tx) AddUsage(ctx context.Context, s Spender, ai org.AI, u change.Usage) error {
	tx.tally(func(t Tally) { t.Used(u) })
	return tx.exec(ctx, `
		INSERT INTO usage (day, job_id, user_id, ai, project_id, project, email, rounds, unreported, unpriced, input, cached, output, reasoning, usd, guessed_usd, ai_id)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17)
		ON CONFLICT (day, project_id, job_id, user_id, ai_id) DO UPDATE SET
			rounds = usage.rounds + $8, unreported = usage.unreported + $9, unpriced = usage.unpriced + $10,
			input = usage.input + $11, cached = usage.cached + $12, output = usage.output + $13, reasoning = usage.reasoning + $14,
			usd = usage.usd + $15, guessed_usd = usage.guessed_usd + $16`,
		Now().Format(time.DateOnly), s.Job, s.UserID, ai.Name, s.ProjectID, s.Project, s.Email,
		u.Rounds, u.Unreported, u.Unpriced, u.Input, u.Cached, u.Output, u.Reasoning, u.USD, u.GuessedUSD, ai.ID)
}

// SpentThisMonth returns the USD that the organization, the spender's project
// or the spender has used in this calendar month, by UTC.
func (q Queries) SpentThisMonth(ctx context.Context, level policy.Level, s Spender) (float64, error) {
	var f filter
	f.add("day >= ?", Now().Format("2006-01")+"-01")
	if level == policy.Project {
		f.add("project_id = ?", s.ProjectID)
	}
	if level == policy.Member {
		f.add("user_id = ?", s.UserID)
	}
	return value[float64](ctx, q, `SELECT coalesce(sum(usd + guessed_usd), 0) FROM usage`+f.where(), f.args...)
}

// ReportFilter narrows usage or outcomes, and says how to group them.
type ReportFilter struct {
	// By is "day", "month", "project", "user" or "ai", and for outcomes also "repository".
	By        string
	ProjectID string
	org.Period
}

func (r ReportFilter) filter() (f filter) {
	if !r.First.IsZero() {
		f.add("day >= ?", r.First.UTC().Format(time.DateOnly))
	}
	if !r.Last.IsZero() {
		f.add("day <= ?", r.Last.UTC().Format(time.DateOnly))
	}
	f.addIf("project_id = ?", r.ProjectID)
	return f
}

// reportKeys are the SQL to group by, over columns that usage and outcomes share. A stored name serves once its bearer is gone.
var reportKeys = map[string]string{
	"day":     "day",
	"month":   "substr(day, 1, 7)",
	"ai":      "coalesce((SELECT name FROM ais WHERE id = ai_id), ai)",
	"project": "coalesce((SELECT name FROM projects WHERE id = project_id), project)",
	"user":    "coalesce((SELECT email FROM users WHERE id = user_id), email)",
}

func reportKey(by string) (string, error) {
	key, ok := reportKeys[by]
	if !ok {
		return "", fmt.Errorf("a report cannot be grouped by %q", by)
	}
	return key, nil
}

// UsageTotal is the usage of one day, month, project, user or AI.
type UsageTotal struct {
	Key   string
	Usage change.Usage
}

// UsageTotals adds up usage, ordered by key.
func (q Queries) UsageTotals(ctx context.Context, by ReportFilter) ([]UsageTotal, error) {
	key, err := reportKey(by.By)
	if err != nil {
		return nil, err
	}
	f := by.filter()
	return all(ctx, q, func(t *UsageTotal) []any {
		u := &t.Usage
		return []any{&t.Key, &u.Rounds, &u.Unreported, &u.Unpriced, &u.Input, &u.Cached, &u.Output, &u.Reasoning, &u.USD}
	}, `SELECT `+key+`, sum(rounds), sum(unreported), sum(unpriced), sum(input), sum(cached), sum(output), sum(reasoning), sum(usd)
		FROM usage`+f.where()+` GROUP BY 1 ORDER BY 1`, f.args...)
}
