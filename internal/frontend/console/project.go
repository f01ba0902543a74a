package console

import (
	"cmp"
	"context"
	"slices"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/policy"
	"flightroom/internal/jobs"
	"flightroom/internal/limits"
)

func (c *Console) projectRoutes() {
	c.page("/", c.frontPage, nil)
	c.page("/guide", c.guide, nil)
	c.page("/projects", c.projectsPage, nil)
	c.page("/jobs", c.jobsPage, nil)
	c.page("/new-project", c.newProjectPage, forms{"create": c.createProject})
	c.page("/projects/:project", c.projectPage, forms{"ask": c.ask})
	c.page("/projects/:project/settings", c.settingsPage, forms{
		"save": c.saveProject,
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
	jobList
	// Needing are the first of the jobs that need the actor, which Jobs then leaves out.
	Needing     []*change.Job
	MoreNeeding bool
	// Usual are the repositories that the form starts with.
	Usual map[string]bool
}

func (c *Console) projectPage(v *visit) (err error) {
	var page projectPage
	if page.inProject, err = v.enterProject(v.param("project"), "Jobs"); err != nil {
		return err
	}
	if page.jobList, err = c.listJobs(v, page.Project.Name); err != nil {
		return err
	}
	page.Usual = usualRepositories(page.Jobs, v.Actor.ID)
	if err := page.offerFilters(); err != nil {
		return err
	}
	if page.Decides() && !page.Filtered && v.Query("cursor") == "" {
		if err := page.liftNeeding(); err != nil {
			return err
		}
	}
	return v.render("project", page)
}

// usualRepositories returns those of the user's latest job in a list.
func usualRepositories(list []*change.Job, userID string) map[string]bool {
	usual := map[string]bool{}
	if i := slices.IndexFunc(list, func(j *change.Job) bool { return j.Asker().ID == userID }); i >= 0 {
		for _, t := range list[i].Targets {
			usual[t.Name()] = true
		}
	}
	return usual
}

func (p *projectPage) offerFilters() error {
	p.Places = nil
	for _, r := range p.Repositories {
		p.Places = append(p.Places, r.Name)
	}
	members, err := p.console.Admin.Members(p.ctx, p.Actor, p.Project.Name)
	for _, m := range members {
		p.offerPerson(m.Email, m.Name)
	}
	return err
}

// liftNeeding puts what needs the actor above the list, questions first.
func (p *projectPage) liftNeeding() error {
	for _, state := range []change.State{change.Waiting, change.Proposed} {
		found, next, err := p.console.Jobs.NeedingActor(p.ctx, p.Actor, p.Project.Name, jobs.Filter{States: []change.State{state}}, jobs.Page{Limit: limits.NeedsMeShown})
		if err != nil {
			return err
		}
		for i := range found {
			p.Needing = append(p.Needing, &found[i])
		}
		p.MoreNeeding = p.MoreNeeding || next != "" || len(p.Needing) > limits.NeedsMeShown
	}
	p.Needing = p.Needing[:min(len(p.Needing), limits.NeedsMeShown)]
	p.Live = p.Live || len(p.Needing) > 0
	p.Jobs = slices.DeleteFunc(p.Jobs, func(j *change.Job) bool {
		return slices.ContainsFunc(p.Needing, func(lifted *change.Job) bool { return lifted.ID == j.ID })
	})
	return nil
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
		BaseBranch: v.posted("base_branch"), Ticket: v.posted("ticket"), Issue: v.posted("issue"), Choices: choices,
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
	if err := c.Jobs.CheckBase(v.ctx, v.Actor, v.param("project"), request); err != nil {
		return err
	}
	return v.once(func(ctx context.Context) (*change.Job, error) {
		return c.Jobs.Ask(ctx, v.Actor, v.param("project"), request)
	})
}
