package console

import (
	"cmp"
	"slices"

	"flightroom/internal/accounts/admin"
	"flightroom/internal/domain/org"
)

func (c *Console) connectionRoutes() {
	c.page(connectionsPath, c.connectionsPage, forms{"test": func(v *visit) error {
		return v.back(c.Admin.TestConnection(v.ctx, v.Actor, v.posted("name")), v.posted("name")+" "+v.testResult(v.posted("name")))
	}})
	c.page("/admin/new-connection", c.connectionPage, forms{"save": c.saveConnection})
	c.page(connectionsPath+"/:name", c.connectionPage, forms{
		"save": c.saveConnection,
		"delete": func(v *visit) error {
			return v.done(c.Admin.DeleteConnection(v.ctx, v.Actor, v.param("name"), v.seen()), connectionsPath, "The connection is removed.")
		},
	})
}

type connectionsPage struct {
	*visit
	Connections []org.Connection
}

func (c *Console) connectionsPage(v *visit) error {
	connections, err := c.Admin.Connections(v.ctx, v.Actor)
	if err != nil {
		return err
	}
	v.enterAdministration("Connections")
	return v.render("connections", connectionsPage{v, connections})
}

// hostPreset fills in the form for a kind of host.
type hostPreset struct {
	Kind                      org.HostKind
	URL, Example, TokenRights string
}

var hostPresets = []hostPreset{
	{org.GitHub, "https://github.com", "https://github.example.com", "A fine-grained token that can write Contents, Issues and Pull requests, and read Actions and Commit statuses."},
	{org.GitLab, "https://gitlab.com", "https://gitlab.example.com", "A Developer's token with the scope api; a project or group token also needs write_repository."},
	{org.AzureDevOps, "", "https://dev.azure.com/ORGANIZATION", "A token that can read and write Code and Work Items, and read Build."},
	{org.Gitea, "", "https://gitea.example.com", "A token with the scopes write:repository, write:issue and read:user."},
	{org.PlainGit, "", "https://git.example.com", "The password that git would send. Plain git has no pull requests, CI or list of repositories."},
}

type connectionPage struct {
	*visit
	// Connection has no ID until it is saved.
	Connection org.Connection
	Preset     hostPreset
	Presets    []hostPreset
}

func (c *Console) connectionPage(v *visit) (err error) {
	page := connectionPage{visit: v, Presets: hostPresets}
	if name := v.param("name"); name != "" {
		page.Connection, err = c.Admin.Connection(v.ctx, v.Actor, name)
	} else {
		err = v.Actor.May(org.Administer, "")
	}
	if err != nil {
		return err
	}
	kind := cmp.Or(page.Connection.Provider, org.HostKind(v.Query("provider")))
	page.Preset = hostPresets[max(slices.IndexFunc(hostPresets, func(p hostPreset) bool { return p.Kind == kind }), 0)]
	if page.Connection.ID == "" {
		page.Connection = org.Connection{Name: label(page.Preset.Kind), Provider: page.Preset.Kind, URL: page.Preset.URL}
	}
	if !v.Guided() {
		v.enterAdministration("Connections")
	}
	return v.render("connection", page)
}

func (c *Console) saveConnection(v *visit) (err error) {
	n := numbers{visit: v}
	fields := admin.ConnectionFields{
		Name: v.given("name"), Provider: (*org.HostKind)(v.given("provider")), URL: v.given("url"), Token: v.secret("token"),
		AllowHTTP: new(v.ticked("allow_http")), AppID: cmp.Or(number[int64](&n, "app_id", "the App's id"), new(int64(0))), AppKey: v.secret("app_key"),
		CommitterEmail: v.given("committer_email"), SigningKey: v.secret("signing_key"), SignOff: new(v.ticked("sign_off")),
		CISecrets: (*org.CISecrets)(v.given("ci_secrets")), PeopleFields: v.peopleFields(),
	}
	fields.TestFirst = v.testsFirst(fields.Token, fields.AppKey)
	var saved org.Connection
	switch name := v.param("name"); {
	case n.err != nil:
		return n.err
	case name == "":
		saved, err = c.Admin.CreateConnection(v.ctx, v.Actor, fields)
	default:
		saved, err = c.Admin.UpdateConnection(v.ctx, v.Actor, name, fields, v.seen())
	}
	if err != nil {
		return err
	}
	if !fields.TestFirst {
		err = c.Admin.TestConnection(v.ctx, v.Actor, saved.Name)
	}
	return v.tested(saved.Name, connectionAddress(saved.Name), connectionsPath, v.testResult(saved.Name), err)
}

// testResult says what a connection's test has shown if it did not fail.
func (v *visit) testResult(name string) string {
	switch v.console.Admin.Untested(v.ctx, v.Actor, name) {
	case admin.UntestedAll:
		return "will be tested when you add its first repository."
	case admin.UntestedPush:
		return "was accepted by the host. Whether it may push will be tested when you add a repository."
	}
	return passed
}
