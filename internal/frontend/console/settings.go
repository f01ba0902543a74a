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
	Webhook notify.Webhook
}

// VersionTag names both of the settings that the page's one form edits.
func (p settingsPage) VersionTag() string {
	return p.Project.VersionTag() + " " + p.Choice.VersionTag()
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
	return v.render("settings", page)
}

func (c *Console) saveProject(v *visit) error {
	var projectSeen, aisSeen org.Seen
	if project, ais, hasBoth := strings.Cut(v.posted(versionField), " "); hasBoth {
		projectSeen = org.Seen{project}
		aisSeen = org.Seen{ais}
	}
	choice, changesAIs := v.chosenAIs()
	if changesAIs {
		// Whatever would refuse the second half is found out first, so that a refusal saves nothing.
		if err := c.Admin.CheckProjectAIs(v.ctx, v.Actor, v.param("project"), choice, aisSeen); err != nil {
			return err
		}
	}
	fields := admin.ProjectFields{Name: v.given("name"), Notes: v.given("notes"), AutoFixCI: new(v.ticked("auto_fix_ci"))}
	project, err := c.Admin.UpdateProject(v.ctx, v.Actor, v.param("project"), fields, projectSeen)
	if err == nil && changesAIs {
		_, err = c.Admin.SetProjectAIs(v.ctx, v.Actor, project.Name, choice, aisSeen)
	}
	return v.done(err, settingsAddress(project.Name), "The settings are saved.")
}

// chosenAIs reads the form's choice of AIs, and reports whether the person has touched it.
func (v *visit) chosenAIs() (choice org.ProjectAIs, isChanged bool) {
	if !v.form.Has("which") {
		return choice, false
	}
	choice.MCPClients = v.ticked("mcp_clients")
	ticks := sortedLines(v.form["ai"])
	// On a page that began with every AI ticked, taking a tick away says as much as the other choice.
	unticked := v.posted(wasPrefix+"which") == "all" && linesNotIn(v.posted(wasPrefix+"ai"), ticks) != nil
	if v.posted("which") != "all" || unticked {
		choice.AIs = append([]string{}, v.form["ai"]...)
	}
	isChanged = v.posted("which") != v.posted(wasPrefix+"which") || ticks != v.posted(wasPrefix+"ai") ||
		choice.MCPClients != (v.posted(wasPrefix+"mcp_clients") == "true")
	return choice, isChanged
}
