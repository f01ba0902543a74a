package console

import (
	"slices"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/jobs"
	"flightroom/internal/limits"
)

// jobList is one page of the jobs that pass the filters in the address.
type jobList struct {
	Jobs     []*change.Job
	Next     string
	Filtered bool
	// Live has the list refresh itself, as some of its jobs may still change.
	Live bool
	// People and Places are offered for the filters by user and by repository.
	People []option
	Places []string
}

// stateFilters are the choices of the list's filter.
var stateFilters = map[string][]change.State{
	"running": {change.Queued, change.Running}, "waiting": {change.Waiting}, "proposed": {change.Proposed},
	"closed": {change.Closed, change.NoChanges}, "failed": {change.Failed, change.Stopped},
}

// listJobs covers every project if none is named.
func (c *Console) listJobs(v *visit, project string) (jobList, error) {
	filter := jobs.Filter{
		States: stateFilters[v.Query("state")], Words: safetext.Cut(v.Query("q"), limits.SearchCharacters),
		User: v.Query("user"), Repository: v.Query("repository"),
	}
	if v.Query("mine") != "" && filter.User == "" {
		filter.User = v.Actor.Email
	}
	find := c.Jobs.List
	if v.Query("needs_me") != "" {
		find = c.Jobs.NeedingActor
	}
	found, next, err := find(v.ctx, v.Actor, project, filter, jobs.Page{Cursor: v.Query("cursor"), Limit: limits.JobsPerPage})
	if err != nil {
		return jobList{}, err
	}
	list := jobList{Next: next, People: []option{{v.Actor.Email, v.Actor.Name}}}
	list.Filtered = filter.States != nil || filter.Words+filter.User+filter.Repository+v.Query("needs_me") != ""
	for i := range found {
		list.add(&found[i])
	}
	return list, nil
}

func (l *jobList) add(j *change.Job) {
	l.Jobs = append(l.Jobs, j)
	l.Live = l.Live || !j.State.Settled() || j.HasPending()
	l.offerPerson(j.Asker().Email, j.Asker().Name)
	for _, t := range j.Targets {
		if !slices.Contains(l.Places, t.Name()) {
			l.Places = append(l.Places, t.Name())
		}
	}
}

func (l *jobList) offerPerson(email, name string) {
	if !slices.ContainsFunc(l.People, func(o option) bool { return o.Value == email }) {
		l.People = append(l.People, option{email, name})
	}
}

type jobsPage struct {
	*visit
	jobList
}

func (c *Console) jobsPage(v *visit) error {
	list, err := c.listJobs(v, "")
	if err != nil {
		return err
	}
	return v.render("jobs", jobsPage{v, list})
}
