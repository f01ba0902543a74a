package console

import (
	"flightroom/internal/domain/org"
	"flightroom/internal/jobs"
)

// frame is what surrounds a page: the name of its part of the console, and that part's tabs.
type frame struct {
	Name, Address string
	Tabs          []tab
}

type tab struct {
	Label, Address string
	Current        bool
}

// enter puts the page into a frame. Tabs are labels and what follows root, in turn.
func (v *visit) enter(name, root, current string, tabs ...string) {
	v.Frame = frame{Name: name, Address: root}
	for _, o := range options(tabs...) {
		v.Frame.Tabs = append(v.Frame.Tabs, tab{o.Value, root + o.Label, o.Value == current})
	}
}

func (v *visit) enterAdministration(current string) {
	v.enter("Administration", "/admin", current, "Users", "/users", "Tokens", "/tokens", "Single sign-on", "/sso", "Connections", "/connections", "AIs", "/ais",
		"Policy", "/policy", "Webhooks", "/webhooks", "Outcomes", "/outcomes", "Usage", "/usage", "Audit log", "/audit", "Receipts", "/receipts")
}

func (v *visit) enterAccount(current string) {
	v.enter("Account", "/account", current, "Sign-in", "", "Host accounts", "/hosts", "API tokens", "/tokens", "MCP", "/mcp", "My policy", "/policy")
}

// inProject is what every page of a project knows.
type inProject struct {
	*visit
	jobs.Options
}

func (v *visit) enterProject(name, current string) (inProject, error) {
	o, err := v.console.Jobs.Options(v.ctx, v.Actor, name)
	if err != nil {
		return inProject{}, err
	}
	v.enter(o.Project.Name, projectAddress(o.Project.Name), current, "Jobs", "", "Campaigns", "/campaigns", "Automations", "/automations", "Repositories", "/repositories", "Members", "/members",
		"Policy", "/policy", "Outcomes", "/outcomes", "Usage", "/usage", "Settings", "/settings")
	return inProject{v, o}, nil
}

// Paused settles which of the two embedded fields a template means.
func (p inProject) Paused() bool { return p.Options.Paused }

// Proposes reports whether the actor may ask, follow up, stop and open pull requests.
func (p inProject) Proposes() bool { return p.Actor.Can(org.Propose, p.Role) }

// Decides reports whether the actor may answer, apply, discard and revert.
func (p inProject) Decides() bool { return p.Actor.Can(org.Decide, p.Role) }

// Manages reports whether the actor may change the project's members, policy and settings.
func (p inProject) Manages() bool { return p.Actor.Can(org.Manage, p.Role) }
