package org

import (
	"log/slog"
	"time"

	"flightroom/internal/domain/policy"
)

// Secret is a credential. Printing, logging or encoding it does not reveal it.
type Secret string

const redacted = "[redacted]"

func (Secret) String() string { return redacted }

// GoString hides the secret from %#v.
func (Secret) GoString() string { return redacted }

// LogValue hides the secret from slog.
func (Secret) LogValue() slog.Value { return slog.StringValue(redacted) }

// MarshalText hides the secret from encoders.
func (Secret) MarshalText() ([]byte, error) { return []byte(redacted), nil }

// Project groups repositories, the people who may change them, and their jobs.
type Project struct {
	Versioned
	ID   string `json:"id"`
	Name string `json:"name"`
	// Notes are given to the agent in every job.
	Notes string `json:"notes"`
	// AutoFixCI starts Fix CI whenever a proposal's checks fail.
	AutoFixCI bool `json:"auto_fix_ci"`
	// AllAIs is false once the project has a list of the AIs that it may use.
	AllAIs    bool      `json:"all_ais"`
	CreatedAt time.Time `json:"created_at"`
}

// ProjectAIs says which AIs may see a project's files.
type ProjectAIs struct {
	Versioned
	AIs        []string `json:"ais" doc:"Names; null for all, and an empty list for none"`
	MCPClients bool     `json:"mcp_clients" required:"false" doc:"With a list, MCP clients see repository content only if this is true"`
}

// AdmitMCPClients reports whether MCP clients, whose models nobody here chose, may see repository content.
func (p ProjectAIs) AdmitMCPClients() bool { return p.AIs == nil || p.MCPClients && len(p.AIs) > 0 }

// Connection is an account on a git host.
type Connection struct {
	Versioned
	ID        string   `json:"id"`
	Name      string   `json:"name"`
	Provider  HostKind `json:"provider"`
	URL       string   `json:"url"`
	AllowHTTP bool     `json:"allow_http"`
	AppID     int64    `json:"app_id,omitempty"`
	// CommitterEmail is empty for Flightroom's own address.
	CommitterEmail string    `json:"committer_email,omitempty"`
	SignOff        bool      `json:"sign_off"`
	CISecrets      CISecrets `json:"ci_secrets"`
	CreatedAt      time.Time `json:"created_at"`
	// SharedPullRequests lets the connection's account stand in for people with no link, even where approvals count.
	SharedPullRequests bool `json:"shared_pull_requests"`
	// OAuthClientID is empty unless people can link their accounts by signing in to the host.
	OAuthClientID string `json:"oauth_client_id,omitempty"`
	OAuthTenant   string `json:"oauth_tenant,omitempty"`

	OAuthClientSecret Secret `json:"-"`
	HookSecret        Secret `json:"-"`
	Token             Secret `json:"-"`
	AppKey            Secret `json:"-"`
	SigningKey        Secret `json:"-"`
}

// Repository is a repository that a project may change.
type Repository struct {
	Versioned
	ID           string `json:"id"`
	ProjectID    string `json:"-"`
	ConnectionID string `json:"-"`
	Connection   string `json:"connection"`
	Name         string `json:"name"`
	URL          string `json:"url"`
	// BaseBranch is empty for the host's default branch.
	BaseBranch string `json:"base_branch"`
	// ApplyBranches are the other bases that Apply may write.
	ApplyBranches []string `json:"apply_branches"`
	// Folder confines jobs' edits. It is a clean path from the repository's root, or empty for all of it.
	Folder string `json:"folder"`
	// CISecrets is empty to leave it to the connection. CISecretsInForce joins the two.
	CISecrets           CISecrets `json:"ci_secrets"`
	ConnectionCISecrets CISecrets `json:"-"`
	CreatedAt           time.Time `json:"created_at"`
}

// AI is a model at an endpoint.
type AI struct {
	Versioned
	ID       string     `json:"id"`
	Name     string     `json:"name"`
	Provider AIProvider `json:"provider"`
	BaseURL  string     `json:"base_url"`
	Model    string     `json:"model"`
	// Prices are USD per million tokens. Cached input costs as much as any
	// other input unless it has a price of its own.
	InputPrice    *float64      `json:"input_price,omitempty"`
	CachedPrice   *float64      `json:"cached_input_price,omitempty"`
	OutputPrice   *float64      `json:"output_price,omitempty"`
	ContextTokens int           `json:"context_tokens,omitempty"`
	MaxEffort     policy.Effort `json:"max_effort,omitempty"`
	CreatedAt     time.Time     `json:"created_at"`

	Key    Secret   `json:"-"`
	Quirks []string `json:"-"`
}

// Priced reports whether the AI's cost can be worked out.
func (ai AI) Priced() bool { return ai.InputPrice != nil && ai.OutputPrice != nil }
