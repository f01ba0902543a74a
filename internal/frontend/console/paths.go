package console

import (
	"net/url"
	"strings"
)

// The addresses of the pages that other pages lead to.

const (
	usersPath       = "/admin/users"
	aisPath         = "/admin/ais"
	connectionsPath = "/admin/connections"
	accountPath     = "/account"
)

// address joins escaped names into a path.
func address(names ...string) string {
	var path strings.Builder
	for _, name := range names {
		path.WriteString("/" + url.PathEscape(name))
	}
	return path.String()
}

func signInAddress(next string) string { return "/sign-in?" + url.Values{"next": {next}}.Encode() }

func userAddress(email string) string      { return usersPath + address(email) }
func aiAddress(name string) string         { return aisPath + address(name) }
func connectionAddress(name string) string { return connectionsPath + address(name) }

func projectAddress(name string) string        { return address("projects", name) }
func settingsAddress(project string) string    { return address("projects", project, "settings") }
func automationsAddress(project string) string { return address("projects", project, "automations") }

func automationAddress(project, id string) string { return automationsAddress(project) + address(id) }

func newAutomationAddress(project string) string {
	return address("projects", project, "new-automation")
}

func repositoriesAddress(project string) string { return address("projects", project, "repositories") }

func repositoryAddress(project, name string) string {
	return repositoriesAddress(project) + address(name)
}

func addRepositoriesAddress(project string) string {
	return address("projects", project, "add-repositories")
}

// inGuide makes a page show itself as a step of the guide.
func inGuide(path string) string { return path + "?guide=1" }
