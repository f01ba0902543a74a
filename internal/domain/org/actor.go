package org

import (
	"slices"

	"flightroom/internal/domain/fault"
)

// Via names the way by which an actor came in.
type Via string

// The ways in.
const (
	ViaConsole    Via = "console"
	ViaAPI        Via = "api"
	ViaMCP        Via = "mcp"
	ViaMaestro    Via = "maestro"
	ViaAutomation Via = "automation"
	ViaCampaign   Via = "campaign"
	ViaAgent      Via = "agent"
	// ViaComment is a comment on the host, by an account that the user has linked.
	ViaComment Via = "comment"
	// ViaServer is the server itself, or somebody with a shell on it.
	ViaServer Via = "server"
)

// Actor is a user acting with a scope. Every operation takes one and checks it.
type Actor struct {
	User
	Scope Scope
	Via   Via
	// InBulk marks an act on one of a campaign's targets. The whole has counted as one request, and gives way to people's own jobs.
	InBulk bool
	// TokenID names the API token that they came in with, if any.
	TokenID string
	// CommentID names the comment on the host that they came in with, if any.
	CommentID string
	// Projects are the ids of the projects that their token is confined to, or nil if it is not.
	Projects []string
}

// Reaches reports whether the actor's token, if any, works in a project.
func (a Actor) Reaches(projectID string) bool {
	return a.Projects == nil || slices.Contains(a.Projects, projectID)
}

// Operator is whoever can open the server's database, and so may do anything.
func Operator() Actor {
	return Actor{User: User{Role: Owner}, Scope: ScopeFull, Via: ViaServer}
}

// Action is a row of the table of roles.
type Action int

// The actions. The first four are taken in a project.
const (
	// See reads a project and its jobs.
	See Action = iota
	// Propose asks, follows up, stops and opens pull requests.
	Propose
	// Decide answers, applies, discards and reverts.
	Decide
	// Manage changes a project's members, policy, notes and automations.
	Manage
	// Inspect reads the organization's settings and audit log.
	Inspect
	// Administer changes the organization's settings.
	Administer
	// OwnAccount changes one's own password, policy and linked accounts, which hold in every project.
	OwnAccount
	// OwnTokens makes and revokes one's own tokens.
	OwnTokens
)

// Can reports whether the actor, holding role in the project at hand, may act.
func (a Actor) Can(action Action, role ProjectRole) bool { return a.May(action, role) == nil }

// May is Can with the reason for a no.
func (a Actor) May(action Action, role ProjectRole) error {
	if a.Disabled {
		return fault.New(fault.Forbidden, "The account %s is disabled.", a.Email)
	}
	if allowed, who := a.roleAllows(action, role); !allowed {
		return fault.New(fault.Forbidden, "Your role does not allow this. It takes %s.", who)
	}
	if a.Projects != nil && (action == Inspect || action == Administer || action == OwnAccount) {
		return fault.New(fault.Forbidden, "This token is confined to projects, and this reaches beyond them. Use the console or another token.")
	}
	reads := action == See || action == Inspect
	if reads || a.Scope == ScopeFull || a.Scope == ScopePropose && action == Propose {
		return nil
	}
	return fault.New(fault.Forbidden, "This token's scope, %q, does not allow this. Use the console or a token with a wider scope.", a.Scope)
}

func (a Actor) roleAllows(action Action, role ProjectRole) (allowed bool, who string) {
	admin := a.Role == Owner || a.Role == Admin
	auditor := a.Role == Auditor
	switch action {
	case See:
		return admin || auditor || role != "", "a member of the project"
	case Propose, Decide:
		return admin || !auditor && (role == Editor || role == ProjectAdmin), "an Editor or Admin of the project who is not an Auditor"
	case Manage:
		return admin || !auditor && role == ProjectAdmin, "an Admin of the project who is not an Auditor"
	case Inspect:
		return admin || auditor, "an Owner, Admin or Auditor of the organization"
	case OwnAccount, OwnTokens:
		return a.ID != "", "a user"
	default:
		return admin, "an Owner or Admin of the organization"
	}
}

// Did starts an audit entry for something that the actor did.
func (a Actor) Did(action, project, subject, detail string) AuditEntry {
	return AuditEntry{Actor: a.Email, Via: a.Via, Action: action, Project: project, Subject: subject, Detail: detail}
}
