// Package org holds the values that describe the organization: its people,
// projects, hosts and AIs, and who may do what. It does no I/O.
package org

import (
	"crypto/rand"
	"slices"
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

// OrHigher returns the higher of two roles. The empty role is the lowest.
func (r Role) OrHigher(other Role) Role { return higher(r, other, Member, Auditor, Admin, Owner) }

// ProjectRole is a user's place in one project. It is empty for an outsider.
type ProjectRole string

// A project's roles.
const (
	ProjectAdmin ProjectRole = "admin"
	Editor       ProjectRole = "editor"
	Viewer       ProjectRole = "viewer"
)

// OrHigher returns the higher of two roles. The empty role is the lowest.
func (r ProjectRole) OrHigher(other ProjectRole) ProjectRole {
	return higher(r, other, Viewer, Editor, ProjectAdmin)
}

func higher[R comparable](a, b R, lowestFirst ...R) R {
	if slices.Index(lowestFirst, b) > slices.Index(lowestFirst, a) {
		return b
	}
	return a
}

// Scope bounds what an API token may do, within its user's rights.
type Scope string

// The scopes.
const (
	ScopeRead    Scope = "read"
	ScopePropose Scope = "propose"
	ScopeFull    Scope = "full"
)

// User is a person, or a service account.
type User struct {
	Versioned
	ID        string    `json:"id"`
	Email     string    `json:"email"`
	Name      string    `json:"name"`
	Role      Role      `json:"role" doc:"The role that counts: the higher of given_role and group_role"`
	GivenRole Role      `json:"given_role" doc:"The role that a person gave"`
	GroupRole Role      `json:"group_role,omitempty" doc:"The role that their single sign-on groups give"`
	Disabled  bool      `json:"disabled"`
	Service   bool      `json:"service" doc:"A service account, which cannot sign in and is never the second person"`
	CreatedAt time.Time `json:"created_at"`
}

// Membership is a user's role in a project.
type Membership struct {
	Versioned
	ProjectID string      `json:"-"`
	UserID    string      `json:"-"`
	Email     string      `json:"email"`
	Name      string      `json:"name"`
	Role      ProjectRole `json:"role" doc:"The role that counts: the higher of given_role and group_role"`
	GivenRole ProjectRole `json:"given_role,omitempty" doc:"The role that a person gave"`
	GroupRole ProjectRole `json:"group_role,omitempty" doc:"The role that their single sign-on groups give"`

	OrganizationRole Role `json:"organization_role" doc:"An auditor only reads, and an owner or admin can do everything, whatever their role here"`
	Disabled         bool `json:"disabled" doc:"A disabled user can do nothing"`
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
