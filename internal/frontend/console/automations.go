package console

import (
	"slices"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/jobs"
	"flightroom/internal/jobs/automation"
)

func (c *Console) automationRoutes() {
	c.page("/projects/:project/automations", c.automationsPage, forms{
		"pause": func(v *visit) error {
			_, err := c.Automations.Pause(v.ctx, v.Actor, v.param("project"), v.posted("id"), nil) // whatever it has become, it is to stop
			return v.back(err, "The automation is paused.")
		},
		"resume": func(v *visit) error {
			_, err := c.Automations.Resume(v.ctx, v.Actor, v.param("project"), v.posted("id"), v.seen())
			if fault.Is(err, fault.Stale) {
				return fault.New(fault.Conflict, "Somebody changed that automation after you opened the page. It would run as you, so read it again before you resume it.")
			}
			return v.back(err, "The automation is back on its schedule, and now runs as you.")
		},
		"run": func(v *visit) error {
			return v.toJob(c.Automations.RunNow(v.ctx, v.Actor, v.param("project"), v.posted("id")))
		},
	})
	c.page("/projects/:project/new-automation", c.automationPage, forms{"save": c.saveAutomation})
	c.page("/projects/:project/automations/:id", c.automationPage, forms{
		"save": c.saveAutomation,
		"delete": func(v *visit) error {
			return v.toAutomations(c.Automations.Delete(v.ctx, v.Actor, v.param("project"), v.param("id"), v.seen()), "The automation is deleted.")
		},
	})
}

func (v *visit) toAutomations(err error, notice string) error {
	return v.done(err, automationsAddress(v.param("project")), notice)
}

type automationsPage struct {
	inProject
	Automations []automation.Automation
}

func (c *Console) automationsPage(v *visit) (err error) {
	var page automationsPage
	if page.inProject, err = v.enterProject(v.param("project"), "Automations"); err != nil {
		return err
	}
	if page.Automations, err = c.Automations.List(v.ctx, v.Actor, page.Project.Name); err != nil {
		return err
	}
	return v.render("automations", page)
}

type automationPage struct {
	inProject
	// Automation has no ID until it is saved.
	Automation automation.Automation
	Runs       []*change.Job
}

// RepositoryNames are those of the project's repositories.
func (p automationPage) RepositoryNames() (names []string) {
	for _, r := range p.Repositories {
		names = append(names, r.Name)
	}
	return names
}

// Chosen are the repositories that the form starts with.
func (p automationPage) Chosen() []string {
	if len(p.Repositories) == 1 {
		return p.RepositoryNames()
	}
	return p.Automation.Repositories
}

// AIChoices keeps a saved AI on offer after the project has lost it, so that saving does not swap it unseen.
func (p automationPage) AIChoices() []option {
	if saved := p.Automation.AI; saved != "" && !slices.Contains(p.AIs, saved) {
		return append(named(p.AIs), option{saved, saved + " (not available)"})
	}
	return named(p.AIs)
}

func (c *Console) automationPage(v *visit) (err error) {
	page := automationPage{Automation: automation.Automation{Schedule: "0 6 * * 1", TimeZone: "UTC"}}
	if page.inProject, err = v.enterProject(v.param("project"), "Automations"); err != nil {
		return err
	}
	if v.param("id") == "" {
		if err := v.Actor.May(org.Manage, page.Role); err != nil {
			return err
		}
		return v.render("automation", page)
	}
	if page.Automation, err = c.Automations.Get(v.ctx, v.Actor, page.Project.Name, v.param("id")); err != nil {
		return err
	}
	runs, _, err := c.Jobs.List(v.ctx, v.Actor, page.Project.Name, jobs.Filter{Automation: page.Automation.ID}, jobs.Page{Limit: 10})
	if err != nil {
		return err
	}
	for i := range runs {
		page.Runs = append(page.Runs, &runs[i])
	}
	return v.render("automation", page)
}

func (c *Console) saveAutomation(v *visit) error {
	choices, err := v.choices()
	if err != nil {
		return err
	}
	definition := automation.Definition{
		Name: v.given("name"), Request: v.given("request"), Repositories: append([]string{}, v.form["repository"]...), BaseBranch: v.given("base_branch"),
		AI: &choices.AI, Effort: &choices.Effort, Mode: &choices.Mode, ReviewRounds: choices.ReviewRounds,
		PullRequest: new(v.ticked("pull_request")), Schedule: v.given("schedule"), TimeZone: v.given("time_zone"),
	}
	if id := v.param("id"); id == "" {
		_, err = c.Automations.Create(v.ctx, v.Actor, v.param("project"), definition)
	} else {
		_, err = c.Automations.Update(v.ctx, v.Actor, v.param("project"), id, definition, v.seen())
	}
	return v.toAutomations(err, "The automation is saved, and runs as you.")
}
