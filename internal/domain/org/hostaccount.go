package org

import "time"

// LinkWay says how a host account was linked.
type LinkWay string

// The ways to link.
const (
	ByToken LinkWay = "token"
	ByOAuth LinkWay = "oauth"
)

// HostAccount is a user's own account on the host of one connection.
type HostAccount struct {
	Connection string    `json:"connection"`
	Login      string    `json:"login"`
	Way        LinkWay   `json:"linked_by" doc:"token or oauth"`
	CreatedAt  time.Time `json:"created_at"`

	ID           string `json:"-"`
	UserID       string `json:"-"`
	ConnectionID string `json:"-"`
	// Origin and HostID name the account for good, whereas a login can pass to somebody else.
	Origin string `json:"-"`
	HostID string `json:"-"`

	Token        Secret `json:"-"`
	RefreshToken Secret `json:"-"`
	// ExpiresAt is zero for a token that Flightroom does not renew.
	ExpiresAt time.Time `json:"-"`
}

// HookDelivery is the last that a connection's webhook was heard from.
type HookDelivery struct {
	At        time.Time `json:"at,omitzero" doc:"When a rightly signed delivery last came"`
	Event     string    `json:"event,omitempty"`
	Outcome   string    `json:"outcome,omitempty"`
	RefusedAt time.Time `json:"refused_at,omitzero" doc:"When an unsigned or wrongly signed one last came"`
}
