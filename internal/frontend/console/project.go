package console

import (
	"cmp"
	"slices"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/policy"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/jobs"
	"flightroom/internal/limits"
)

func (c *Console) projectRoutes() {
	c.page("/", c.frontPage, nil)
	c.page("/guide", c.guide, nil)
	c.page("/projects", c.projectsPage, nil)
	c.page("/new-project", c.newProjectPage, forms{"create": c.createProject})
	c.page("/projects/:project", c.projectPage, forms{"ask": c.ask})
	c.page("/projects/:project/settings", c.settingsPage, forms{
		"save": c.saveProject, "ais": c.setProjectAIs,
		"webhook": c.setWebhook, "test-webhook": c.testWebhook, "remove-webhook": c.removeWebhook,
		"delete": func(v *visit) error {
			return v.done(c.Admin.DeleteProject(v.ctx, v.Actor, v.param("project"), true, v.seen()), "/projects", "The project is deleted.")
		},
	})
}

func (c *Console) frontPage(v *visit) error {
	switch projects, err := c.Admin.Projects(v.ctx, v.Actor); {
	case err != nil:
		return err
	case len(projects) == 1:
		return v.redirect(projectAddress(projects[0].Name))
	case len(projects) == 0 && v.Administers():
		return v.redirect("/guide")
	}
	return v.redirect("/projects")
}

type projectsPage struct {
	*visit
	Projects []org.Project
}

func (c *Console) projectsPage(v *visit) error {
	projects, err := c.Admin.Projects(v.ctx, v.Actor)
	if err != nil {
		return err
	}
	return v.render("projects", projectsPage{v, projects})
}

type projectPage struct {
	inProject
	// Mine wait for the actor, and are left out of Jobs.
	Mine, Jobs []*change.Job
	Next       string
	Filtered   bool
	// Busy has the list refresh itself.
	Busy bool
	// Usual are the repositories that the form starts with.
	Usual map[string]bool
}

// stateFilters are the choices of the list's filter.
var stateFilters = map[string][]change.State{
	"running": {change.Queued, change.Running}, "waiting": {change.Waiting}, "proposed": {change.Proposed},
	"closed": {change.Closed, change.NoChanges}, "failed": {change.Failed, change.Stopped},
}

func (c *Console) projectPage(v *visit) (err error) {
	page := projectPage{Usual: map[string]bool{}}
	if page.inProject, err = v.enterProject(v.param("project"), "Jobs"); err != nil {
		return err
	}
	filter := jobs.Filter{States: slices.Clone(stateFilters[v.Query("state")]), Words: safetext.Cut(v.Query("q"), 200)}
	if v.Query("mine") != "" {
		filter.UserID = v.Actor.ID
	}
	if page.Filtered = filter.States != nil || filter.Words != "" || filter.UserID != ""; !page.Filtered {
		if page.Mine, err = c.waitingFor(page.inProject); err != nil {
			return err
		}
	}
	found, next, err := c.Jobs.List(v.ctx, v.Actor, page.Project.Name, filter, jobs.Page{Cursor: v.Query("cursor"), Limit: limits.JobsPerPage})
	if err != nil {
		return err
	}
	for i, j := range found {
		if !slices.ContainsFunc(page.Mine, func(m *change.Job) bool { return m.ID == j.ID }) {
			page.Jobs = append(page.Jobs, &found[i])
		}
		page.Busy = page.Busy || j.State.Busy() || jobCI(&j) == change.CIPending
		if len(page.Usual) == 0 && j.Asker().ID == v.Actor.ID {
			for _, t := range j.Targets {
				page.Usual[t.Repository] = true
			}
		}
	}
	page.Next = next
	return v.render("project", page)
}

// waitingFor returns the questions, and then the proposals, on which the actor is the one to decide.
func (c *Console) waitingFor(p inProject) (mine []*change.Job, _ error) {
	if !p.Decides() {
		return nil, nil
	}
	for _, state := range []change.State{change.Waiting, change.Proposed} {
		filter := jobs.Filter{States: []change.State{state}, UserID: p.Actor.ID}
		if p.Policy.SecondPerson {
			filter.UserID = ""
		}
		found, _, err := c.Jobs.List(p.ctx, p.Actor, p.Project.Name, filter, jobs.Page{})
		if err != nil {
			return nil, err
		}
		for i, j := range found {
			open := slices.ContainsFunc(j.Targets, func(t change.Target) bool { return t.Proposal != nil && t.Proposal.State == change.Open })
			if (open || state == change.Waiting) && (!p.Policy.SecondPerson || !j.HasAuthor(p.Actor.ID)) {
				mine = append(mine, &found[i])
			}
		}
	}
	return mine[:min(len(mine), limits.JobsPerPage)], nil
}

func (v *visit) choices() (jobs.Choices, error) {
	n := numbers{visit: v}
	choices := jobs.Choices{
		AI: v.posted("ai"), Effort: policy.Effort(v.posted("effort")), Mode: policy.Mode(v.posted("mode")),
		ReviewRounds: number[int](&n, "review_rounds", "the review rounds"),
	}
	return choices, n.err
}

func (c *Console) ask(v *visit) error {
	choices, err := v.choices()
	if err != nil {
		return err
	}
	request := jobs.Request{
		Request: cmp.Or(v.posted("suggestion"), v.posted("request")), Repositories: v.form["repository"],
		BaseBranch: v.posted("base_branch"), Choices: choices,
	}
	if v.form.Has("suggestion") {
		// One click must be enough, whatever is ticked.
		all, err := c.Admin.Repositories(v.ctx, v.Actor, v.param("project"))
		if err != nil {
			return err
		}
		request.Repositories = nil
		for _, r := range all[:min(len(all), limits.RepositoriesPerJob)] {
			request.Repositories = append(request.Repositories, r.Name)
		}
	}
	job, err := c.Jobs.Ask(v.ctx, v.Actor, v.param("project"), request)
	if err != nil {
		return err
	}
	return v.redirect(job.Link(""))
}
