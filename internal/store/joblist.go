package store

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"flightroom/internal/domain/change"
)

// JobFilter narrows a project's jobs. An empty field lets everything through.
type JobFilter struct {
	States     []change.State
	UserID     string
	Automation string
	// Words must all occur in the title, the first or latest request, or a
	// repository's name. Each may be only the beginning of a word there.
	Words string
}

// Jobs lists a project's jobs, newest first.
func (q Queries) Jobs(ctx context.Context, projectID string, by JobFilter, page Page) ([]change.Job, string, error) {
	states := slices.Compact(slices.Sorted(slices.Values(by.States)))
	if len(states) < 2 {
		return q.jobsIn(ctx, projectID, cmp.Or(states...), by, page)
	}
	// The index has each state's jobs in order, but not those of several.
	jobs, more := []change.Job{}, false
	for _, state := range states {
		part, next, err := q.jobsIn(ctx, projectID, state, by, page)
		if err != nil {
			return nil, "", err
		}
		jobs, more = append(jobs, part...), more || next != ""
	}
	slices.SortFunc(jobs, func(a, b change.Job) int { return cmp.Or(b.CreatedAt.Compare(a.CreatedAt), cmp.Compare(b.ID, a.ID)) })
	jobs = slices.CompactFunc(jobs, func(a, b change.Job) bool { return a.ID == b.ID }) // it moved between two reads
	if size := page.Size(); more || len(jobs) > size {
		return jobs[:size], cursor(jobKey(jobs[size-1])), nil
	}
	return jobs, "", nil
}

func jobKey(j change.Job) (time.Time, string) { return j.CreatedAt, j.ID }

func (q Queries) jobsIn(ctx context.Context, projectID string, state change.State, by JobFilter, page Page) ([]change.Job, string, error) {
	stems, err := q.stemsToFind(ctx, projectID, by.Words)
	if err != nil {
		return nil, "", err
	}
	var f filter
	list := listing[change.Job]{query: selectJobs, timeColumn: "jobs.created_at", idColumn: "jobs.id", fields: jobFields, key: jobKey}
	if len(stems) == 0 {
		f.add("project_id = ?", projectID)
	} else {
		list.query, list.timeColumn, list.idColumn = selectJobs+" JOIN job_stems lead ON lead.job_id = jobs.id", "lead.at", "lead.job_id"
		f.add("lead.project = ? AND lead.stem = ?", projectID, stems[0])
		for _, stem := range stems[1:] {
			f.add("(SELECT 1 FROM job_stems WHERE job_id = jobs.id AND stem = ?) = 1", stem)
		}
	}
	f.addIf("state = ?", string(state))
	f.addIf("user_id = ?", by.UserID)
	f.addIf("automation <> '' AND automation = ?", by.Automation)
	f.contains("words", strings.ToLower(by.Words))
	return list.page(ctx, q, f, page)
}
