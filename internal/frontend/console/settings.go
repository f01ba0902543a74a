package console

import (
	"strings"

	"flightroom/internal/accounts/admin"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/notify"
)

func (c *Console) newProjectPage(v *visit) error {
	if err := v.Actor.May(org.Administer, ""); err != nil {
		return err
	}
	return v.render("new-project", v)
}

func (c *Console) createProject(v *visit) error {
	project, err := c.Admin.CreateProject(v.ctx, v.Actor, admin.ProjectFields{Name: v.given("name")})
	return v.done(err, v.guided(addRepositoriesAddress(project.Name)), "")
}

type settingsPage struct {
	inProject
	Choice org.ProjectAIs
	// AllAIs are the names that an administrator can choose from.
	AllAIs []string
	// Webhook has no Host if the project has none.
	Webhook      notify.Webhook
	WebhookHosts notify.Hosts
}

// Which says whether the project uses "all" AIs or those "listed".
func (p settingsPage) Which() string {
	if p.Choice.AIs == nil {
		return "all"
	}
	return "listed"
}

// Chosen are the AIs that the form starts with.
func (p settingsPage) Chosen() []string {
	if p.Choice.AIs == nil {
		return p.AllAIs
	}
	return p.Choice.AIs
}

func (c *Console) settingsPage(v *visit) (err error) {
	var page settingsPage
	if page.inProject, err = v.enterProject(v.param("project"), "Settings"); err != nil {
		return err
	}
	if page.Choice, err = c.Admin.ProjectAIs(v.ctx, v.Actor, page.Project.Name); err != nil {
		return err
	}
	if v.Administers() {
		ais, err := c.Admin.AIs(v.ctx, v.Actor)
		if err != nil {
			return err
		}
		for _, ai := range ais {
			page.AllAIs = append(page.AllAIs, ai.Name)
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
		admin.ProjectFields{Name: v.given("name"), Notes: v.given("notes"), AutoFixCI: new(v.ticked("auto_fix_ci"))}, v.seen())
	return v.done(err, settingsAddress(project.Name), "The settings are saved.")
}

func (c *Console) setProjectAIs(v *visit) error {
	choice := org.ProjectAIs{MCPClients: v.ticked("mcp_clients")}
	// On a page that began with every AI ticked, taking a tick away says as much as the other choice.
	unticked := v.posted(wasPrefix+"which") == "all" && linesNotIn(v.posted(wasPrefix+"ai"), strings.Join(v.form["ai"], "\n")) != nil
	if v.posted("which") != "all" || unticked {
		choice.AIs = append([]string{}, v.form["ai"]...)
	}
	_, err := c.Admin.SetProjectAIs(v.ctx, v.Actor, v.param("project"), choice, v.seen())
	return v.back(err, "The project's AIs are saved.")
}
