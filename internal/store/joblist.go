package store

import (
	"cmp"
	"context"
	"slices"
	"time"

	"flightroom/internal/domain/change"
)

// JobFilter narrows a list of jobs. An empty field lets everything through.
type JobFilter struct {
	States []change.State
	// User is the address of whoever asked first, and Repository the name of one
	// of the job's. A former address or name serves while nobody else bears it.
	User, Repository string
	Automation       string
	// Words must all occur in the title, a request, a repository's name, the summary
	// or a changed file's path. Each may be only the beginning of a word there.
	Words string
	// RequestsOnly keeps Words from the summary and the paths.
	RequestsOnly bool
}

// Jobs lists a project's jobs, newest first.
func (q Queries) Jobs(ctx context.Context, projectID string, by JobFilter, page Page) ([]change.Job, string, error) {
	return q.JobsAcross(ctx, []string{projectID}, by, page)
}

// JobsAcross lists the jobs of several projects, newest first.
func (q Queries) JobsAcross(ctx context.Context, projectIDs []string, by JobFilter, page Page) ([]change.Job, string, error) {
	runs, err := q.jobRuns(ctx, projectIDs, by)
	if err != nil {
		return nil, "", err
	}
	var keys []jobKey
	more := false
	for _, run := range runs {
		part, next, err := run.keys(ctx, q, by, page)
		if err != nil {
			return nil, "", err
		}
		keys = append(keys, part...)
		more = more || next != ""
	}
	slices.SortFunc(keys, func(a, b jobKey) int { return cmp.Or(b.at.Compare(a.at), cmp.Compare(b.id, a.id)) })
	keys = slices.CompactFunc(keys, func(a, b jobKey) bool { return a.id == b.id }) // a job can be in two runs
	next := ""
	if size := page.Size(); more || len(keys) > size {
		keys = keys[:size]
		next = cursor(keys[size-1].at, keys[size-1].id)
	}
	jobs, err := q.jobsByKey(ctx, keys)
	return jobs, next, err
}

// CursorAfter returns the cursor with which a list goes on after the job.
func CursorAfter(j *change.Job) string { return cursor(j.CreatedAt, j.ID) }

type jobKey struct {
	at time.Time
	id string
}

// jobRun is a part of a list that an index holds in order. A page is merged
// from the first keys of each run, so its cost does not grow with the history.
type jobRun struct {
	projectID, userID string
	state             change.State
	// stems are the rarest first.
	stems []string
}

func (q Queries) jobRuns(ctx context.Context, projectIDs []string, by JobFilter) ([]jobRun, error) {
	states := slices.Compact(slices.Sorted(slices.Values(by.States)))
	if len(states) == 0 {
		states = []change.State{""}
	}
	userIDs, err := q.usersCalled(ctx, by.User)
	if err != nil {
		return nil, err
	}
	var runs []jobRun
	for _, projectID := range projectIDs {
		repositoryIDs, err := q.repositoriesCalled(ctx, projectID, by.Repository)
		if err != nil {
			return nil, err
		}
		for _, repositoryID := range repositoryIDs {
			stems, err := q.stemsToFind(ctx, projectID, repositoryID, by.Words)
			if err != nil {
				return nil, err
			}
			for _, userID := range userIDs {
				for _, state := range states {
					runs = append(runs, jobRun{projectID: projectID, userID: userID, state: state, stems: stems})
				}
			}
		}
	}
	return runs, nil
}

// usersCalled returns the ids that an address stands for. No address gives one empty id, which filters nothing.
func (q Queries) usersCalled(ctx context.Context, email string) ([]string, error) {
	if email == "" {
		return []string{""}, nil
	}
	ids, err := all(ctx, q, column[string], `SELECT id FROM users WHERE email = $1`, email)
	if err != nil || len(ids) > 0 {
		return ids, err
	}
	return all(ctx, q, column[string], `SELECT id FROM names WHERE kind = $1 AND name = $2`, userName, email)
}

// repositoriesCalled is usersCalled for a project's repositories, removed ones included.
func (q Queries) repositoriesCalled(ctx context.Context, projectID, name string) ([]string, error) {
	if name == "" {
		return []string{""}, nil
	}
	ids, err := all(ctx, q, column[string], `SELECT id FROM repositories WHERE project_id = $1 AND lower(name) = lower($2)`, projectID, name)
	if err != nil || len(ids) > 0 {
		return ids, err
	}
	return all(ctx, q, column[string], `
		SELECT id FROM names WHERE kind = $3 AND name = lower($2) AND id IN (
			SELECT id FROM repositories WHERE project_id = $1 UNION SELECT id FROM removed_repositories WHERE project_id = $1)`,
		projectID, name, repositoryName)
}

func (r jobRun) keys(ctx context.Context, q Queries, by JobFilter, page Page) ([]jobKey, string, error) {
	list := listing[jobKey]{
		query: `SELECT created_at, id FROM jobs`, timeColumn: "created_at", idColumn: "id",
		fields: func(k *jobKey) []any { return []any{timeInto(&k.at), &k.id} },
		key:    func(k jobKey) (time.Time, string) { return k.at, k.id },
	}
	var f filter
	if len(r.stems) == 0 {
		f.add("project_id = ?", r.projectID)
	} else {
		list.query += " JOIN job_stems lead ON lead.job_id = jobs.id"
		list.timeColumn = "lead.at"
		list.idColumn = "lead.job_id"
		f.add("lead.project = ? AND lead.stem = ?", r.projectID, r.stems[0])
		for _, stem := range r.stems[1:] {
			f.add("(SELECT 1 FROM job_stems WHERE job_id = jobs.id AND stem = ?) = 1", stem)
		}
	}
	f.addIf("state = ?", string(r.state))
	f.addIf("user_id = ?", r.userID)
	f.addIf("automation <> '' AND automation = ?", by.Automation)
	if by.RequestsOnly {
		f.contains("words", by.Words)
	} else {
		f.contains("(words || ' ' || change_words)", by.Words)
	}
	return list.page(ctx, q, f, page)
}

func (q Queries) jobsByKey(ctx context.Context, keys []jobKey) ([]change.Job, error) {
	ids := make([]string, len(keys))
	for i, key := range keys {
		ids[i] = key.id
	}
	var f filter
	f.among("jobs.id", ids)
	jobs, err := q.jobs(ctx, selectJobs+f.where(), f.args...)
	slices.SortFunc(jobs, func(a, b change.Job) int { return cmp.Compare(slices.Index(ids, a.ID), slices.Index(ids, b.ID)) })
	return jobs, err
}
