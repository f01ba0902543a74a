package console

import (
	"slices"
	"strconv"

	"flightroom/internal/admin"
	"flightroom/internal/fault"
	"flightroom/internal/notify"
	"flightroom/internal/org"
)

func (c *Console) newProjectPage(v *visit) error {
	if err := v.Actor.May(org.Administer, ""); err != nil {
		return err
	}
	return v.render("new-project", v)
}

func (c *Console) createProject(v *visit) error {
	project, err := c.Admin.CreateProject(v.ctx, v.Actor, admin.ProjectFields{Name: v.given("name")})
	return v.done(err, v.guided(projectAddress(project.Name)+"/add-repositories"), "")
}

type settingsPage struct {
	inProject
	// AllAIs is what an administrator can choose from.
	AllAIs []org.AI
	// Webhook has no Host if the project has none.
	Webhook      notify.Webhook
	WebhookHosts []string
}

// Uses reports whether the project may use an AI.
func (p settingsPage) Uses(ai string) bool { return slices.Contains(p.AIs, ai) }

func (c *Console) settingsPage(v *visit) (err error) {
	var page settingsPage
	if page.inProject, err = v.enterProject(v.param("project"), "Settings"); err != nil {
		return err
	}
	if v.Administers() {
		if page.AllAIs, err = c.Admin.AIs(v.ctx, v.Actor); err != nil {
			return err
		}
	}
	if page.Webhook, err = c.Webhooks.Get(v.ctx, v.Actor, page.Project.Name); err != nil && !fault.Is(err, fault.NotFound) {
		return err
	}
	if page.WebhookHosts, err = c.Webhooks.Hosts(v.ctx, v.Actor); err != nil {
		return err
	}
	return v.render("settings", page)
}

func (c *Console) saveProject(v *visit) error {
	project, err := c.Admin.UpdateProject(v.ctx, v.Actor, v.param("project"),
		admin.ProjectFields{Name: v.given("name"), Notes: v.given("notes"), AutoFixCI: new(v.ticked("auto_fix_ci"))})
	return v.done(err, projectAddress(project.Name)+"/settings", "The settings are saved.")
}

func (c *Console) setProjectAIs(v *visit) error {
	var list admin.ProjectAIs
	// On a page that began with every AI ticked, taking a tick away says as much as the other choice.
	offered, _ := strconv.Atoi(v.posted("ticked"))
	if v.posted("which") != "all" || len(v.form["ai"]) < offered {
		list.AIs = append([]string{}, v.form["ai"]...)
	}
	return v.back(c.Admin.SetProjectAIs(v.ctx, v.Actor, v.param("project"), list), "The project's AIs are saved.")
}
