package org

import "time"

// Token describes an API token. Only a hash of the token itself is kept.
type Token struct {
	ID       string `json:"id"`
	UserID   string `json:"-"`
	User     string `json:"user" doc:"The email address of whom it acts as"`
	ParentID string `json:"made_by_token,omitempty" doc:"The id of the token that made it, with which it is revoked"`
	Name     string `json:"name"`
	Scope    Scope  `json:"scope"`
	// MCPOnly keeps the token from the REST API, whose diffs pass no read rules.
	MCPOnly bool `json:"mcp_only"`
	// ProjectIDs is nil for a token that is not confined. It is what is stored, and Projects what is shown.
	ProjectIDs []string   `json:"-"`
	Projects   []string   `json:"projects" doc:"The projects that it is confined to; null for all of its user's"`
	CreatedAt  time.Time  `json:"created_at"`
	ExpiresAt  time.Time  `json:"expires_at,omitzero"`
	LastUsedAt *time.Time `json:"last_used_at" doc:"Exact to a minute; null if no use is on record"`
}

// Reach says in a few words what the token is good for.
func (t Token) Reach() string {
	if t.MCPOnly {
		return string(t.Scope) + ", MCP only"
	}
	return string(t.Scope)
}

// Confined reports whether the token works only in some projects.
func (t Token) Confined() bool { return t.ProjectIDs != nil }

// Expired reports whether the token's life is over.
func (t Token) Expired() bool { return !t.ExpiresAt.IsZero() && !t.ExpiresAt.After(time.Now()) }

// TokenPolicy is what the organization requires of new tokens.
type TokenPolicy struct {
	Versioned
	MaxDays int `json:"max_days" doc:"The longest life of a new token; 0 for no limit. Existing tokens keep theirs."`
}
