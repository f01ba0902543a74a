package store

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"flightroom/internal/domain/change"
)

// outcomeMarks changes whenever a job's rows among the outcomes have to.
func outcomeMarks(j *change.Job) string {
	marks := j.AIID
	for _, t := range j.Targets {
		marks += " " + string(proposalState(t))
	}
	return marks
}

func proposalState(t change.Target) change.ProposalState {
	if t.Proposal == nil {
		return ""
	}
	return t.Proposal.State
}

// trackOutcomes records what has just become of a job's proposals, unless its marks are as they were.
func (tx *Tx) trackOutcomes(ctx context.Context, j *change.Job, marks string) error {
	if marks == outcomeMarks(j) {
		return nil
	}
	return tx.saveOutcomes(ctx, j, Now(), Now())
}

// saveOutcomes takes the two times for any proposal or landing that has none on record.
func (tx *Tx) saveOutcomes(ctx context.Context, j *change.Job, proposedAt, landedAt time.Time) error {
	for _, t := range j.Targets {
		var day string
		if t.Proposal != nil {
			day = proposedAt.UTC().Format(time.DateOnly)
		}
		var waited int64
		if t.Proposal.Landed() {
			// Replicas' clocks may disagree, and zero stands for no landing.
			waited = max(landedAt.Sub(j.CreatedAt).Microseconds(), 1)
		}
		err := tx.exec(ctx, `
			INSERT INTO outcomes (job_id, repository_id, project_id, user_id, ai_id, repository, project, email, ai, share, state, day, waited)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13)
			ON CONFLICT (job_id, repository_id) DO UPDATE SET
				ai_id = excluded.ai_id, ai = excluded.ai, state = excluded.state,
				day = coalesce(nullif(outcomes.day, ''), excluded.day), waited = coalesce(nullif(outcomes.waited, 0), excluded.waited)`,
			j.ID, t.RepositoryID, j.ProjectID, j.Asker().ID, j.AIID, t.Repository, j.Project, j.Asker().Email, j.AI,
			1/float64(len(j.Targets)), proposalState(t), day, waited)
		if err != nil {
			return err
		}
	}
	return nil
}

// countEarlierJobs gives outcomes to the jobs that were stored before there were any. Their timelines tell when they were proposed.
func countEarlierJobs(ctx context.Context, tx *Tx) error {
	type earlier struct {
		change.Job
		proposedAt time.Time
	}
	fields := func(j *earlier) []any {
		return []any{&j.ID, &j.ProjectID, &j.Project, timeInto(&j.CreatedAt), timeInto(&j.ActiveAt), jsonInto(&j.Job), timeInto(&j.proposedAt)}
	}
	for after := ""; ; {
		jobs, err := all(ctx, tx.Queries, fields, `
			SELECT jobs.id, project_id, projects.name, jobs.created_at, active_at, document,
				coalesce((SELECT min(at) FROM job_events WHERE job_id = jobs.id AND job_events.state = 'proposed'), jobs.created_at)
			FROM jobs JOIN projects ON projects.id = project_id WHERE jobs.id > $1 ORDER BY jobs.id LIMIT 200`, after)
		if err != nil || len(jobs) == 0 {
			return err
		}
		for _, j := range jobs {
			if err := tx.saveOutcomes(ctx, &j.Job, j.proposedAt, j.ActiveAt); err != nil {
				return fmt.Errorf("job %s: %w", j.ID, err)
			}
			after = j.ID
		}
	}
}

// OutcomeTotal is the outcome of one month, project, repository, user or AI.
type OutcomeTotal struct {
	// Key is empty for what has no repository or no AI.
	Key string
	// Project is set beside a repository, as two projects may use one name.
	Project string
	change.Results
}

// OutcomeTotals adds up outcomes, ordered by key. A proposal counts on the day that
// it was made, and cost on the day that it was spent, so the costs are those of UsageTotals.
func (q Queries) OutcomeTotals(ctx context.Context, by ReportFilter) ([]OutcomeTotal, error) {
	proposals, err := q.proposalOutcomes(ctx, by)
	if err != nil {
		return nil, err
	}
	costs, err := q.costOutcomes(ctx, by)
	if err != nil {
		return nil, err
	}
	totals := []OutcomeTotal{}
	places := map[[2]string]int{}
	for _, part := range slices.Concat(proposals, costs) {
		key := [2]string{part.Key, part.Project}
		if _, known := places[key]; !known {
			places[key] = len(totals)
			totals = append(totals, OutcomeTotal{Key: part.Key, Project: part.Project})
		}
		totals[places[key]].Add(part.Results)
	}
	slices.SortFunc(totals, func(a, b OutcomeTotal) int {
		return cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(a.Project, b.Project))
	})
	return totals, nil
}

const repositoryKey = `coalesce((SELECT name FROM repositories WHERE id = repository_id), repository, '')`

// outcomeKeys returns the SQL for an OutcomeTotal's Key and Project.
func outcomeKeys(by string) (string, error) {
	if by == "repository" {
		return repositoryKey + ", " + reportKeys["project"], nil
	}
	key, err := reportKey(by)
	return key + ", ''", err
}

// proposalOutcomes returns a total for each proposal.
func (q Queries) proposalOutcomes(ctx context.Context, by ReportFilter) ([]OutcomeTotal, error) {
	keys, err := outcomeKeys(by.By)
	if err != nil {
		return nil, err
	}
	f := by.filter()
	f.add("state <> ''")
	return all(ctx, q, func(t *OutcomeTotal) []any {
		wait := scanAs(func(micros int64) error {
			if t.Landed > 0 {
				t.Waits = []time.Duration{time.Duration(micros) * time.Microsecond}
			}
			return nil
		})
		return []any{&t.Key, &t.Project, scanAs(t.count), wait}
	}, `SELECT `+keys+`,
			CASE WHEN state IN ('open', 'in_review') AND NOT EXISTS (SELECT 1 FROM jobs WHERE id = job_id) THEN 'expired' ELSE state END, waited
		FROM outcomes`+f.where(), f.args...)
}

func (t *OutcomeTotal) count(state string) error {
	switch change.ProposalState(state) {
	case change.Applied, change.Merged:
		t.Landed++
	case change.Open, change.InReview:
		t.Open++
	case change.Discarded:
		t.Discarded++
	default:
		t.Discarded++
		t.Expired++
	}
	return nil
}

// costOutcomes returns totals that hold only usage.
func (q Queries) costOutcomes(ctx context.Context, by ReportFilter) ([]OutcomeTotal, error) {
	keys, err := outcomeKeys(by.By)
	if err != nil {
		return nil, err
	}
	from, usd := "usage", "usd"
	if by.By == "repository" {
		from = `usage LEFT JOIN (SELECT job_id, repository_id, repository, share FROM outcomes) shares USING (job_id)`
		usd = "usd * coalesce(share, 1)"
	}
	f := by.filter()
	return all(ctx, q, func(t *OutcomeTotal) []any {
		return []any{&t.Key, &t.Project, &t.Usage.Rounds, &t.Usage.Unreported, &t.Usage.Unpriced, &t.Usage.USD}
	}, `SELECT `+keys+`, sum(rounds), sum(unreported), sum(unpriced), sum(`+usd+`) FROM `+from+f.where()+` GROUP BY 1, 2`, f.args...)
}
