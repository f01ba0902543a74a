// Package org holds the values that describe the organization: its people,
// projects, hosts and AIs, and who may do what. It does no I/O.
package org

import (
	"crypto/rand"
	"strings"
	"time"
)

// NewID returns an identifier that cannot be guessed.
func NewID() string { return strings.ToLower(rand.Text()[:16]) }

// Role is a user's place in the organization.
type Role string

// The organization's roles.
const (
	Owner   Role = "owner"
	Admin   Role = "admin"
	Auditor Role = "auditor"
	Member  Role = "member"
)

// ProjectRole is a user's place in one project. It is empty for an outsider.
type ProjectRole string

// A project's roles.
const (
	ProjectAdmin ProjectRole = "admin"
	Editor       ProjectRole = "editor"
	Viewer       ProjectRole = "viewer"
)

// Scope bounds what an API token may do, within its user's rights.
type Scope string

// The scopes.
const (
	ScopeRead    Scope = "read"
	ScopePropose Scope = "propose"
	ScopeFull    Scope = "full"
)

// User is a person who can sign in.
type User struct {
	ID        string    `json:"id"`
	Email     string    `json:"email"`
	Name      string    `json:"name"`
	Role      Role      `json:"role"`
	Disabled  bool      `json:"disabled"`
	CreatedAt time.Time `json:"created_at"`
}

// Membership is a user's role in a project.
type Membership struct {
	Email string      `json:"email"`
	Name  string      `json:"name"`
	Role  ProjectRole `json:"role"`
}

// Token describes an API token. Only a hash of the token itself is kept.
type Token struct {
	ID     string `json:"id"`
	UserID string `json:"-"`
	Name   string `json:"name"`
	Scope  Scope  `json:"scope"`
	// MCPOnly keeps the token from the REST API, whose diffs pass no read rules.
	MCPOnly   bool      `json:"mcp_only"`
	CreatedAt time.Time `json:"created_at"`
	ExpiresAt time.Time `json:"expires_at,omitzero"`
}

// Reach says in a few words what the token is good for.
func (t Token) Reach() string {
	if t.MCPOnly {
		return string(t.Scope) + ", MCP only"
	}
	return string(t.Scope)
}

// AuditEntry records one thing that somebody did or was refused.
type AuditEntry struct {
	ID string    `json:"id"`
	At time.Time `json:"at"`
	// Actor is an email address, or empty when Flightroom itself acted.
	Actor   string `json:"actor"`
	Via     Via    `json:"via"`
	Action  string `json:"action"`
	Project string `json:"project,omitempty"`
	Subject string `json:"subject,omitempty"`
	Detail  string `json:"detail,omitempty"`
}
