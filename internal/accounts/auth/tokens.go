// Package auth turns credentials into actors, and manages those credentials.
package auth

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"time"

	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/limits"
	"flightroom/internal/store"
)

// Tokens issues and checks API tokens.
type Tokens struct{ DB *store.DB }

// newSecret returns 260 random bits behind a prefix that secret scanners can be taught.
func newSecret(prefix string) string { return prefix + rand.Text() + rand.Text() }

// hashOf needs no salt or stretching, because what it hashes is random.
func hashOf(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

// Authenticate returns who holds a token.
func (t Tokens) Authenticate(ctx context.Context, token string, via org.Via) (org.Actor, error) {
	holder, err := t.DB.TokenHolder(ctx, hashOf(safetext.Trim(token)))
	switch {
	case fault.Is(err, fault.NotFound):
		return org.Actor{}, fault.New(fault.Unauthenticated, "Send a valid API token, as in Authorization: Bearer TOKEN. You can make one in the console.")
	case err != nil:
		return org.Actor{}, err
	case holder.MCPOnly && via != org.ViaMCP:
		return org.Actor{}, fault.New(fault.Forbidden, "This token was made for an MCP client, and works only at /mcp. Make another under API tokens in the console.")
	}
	return org.Actor{User: holder.User, Scope: holder.Scope, Via: via, TokenID: holder.TokenID}, nil
}

// NewToken describes a token to make.
type NewToken struct {
	Name          string    `json:"name"`
	Scope         org.Scope `json:"scope,omitempty" doc:"read, propose (the default) or full"`
	MCPOnly       bool      `json:"mcp_only,omitempty" doc:"It works only at /mcp, where diffs and logs pass the read rules"`
	ExpiresInDays int       `json:"expires_in_days,omitempty" doc:"By default never. A token that a token makes expires no later than that one."`
}

// Issued is a new token. The token itself is shown only this once.
type Issued struct {
	org.Token
	Secret string `json:"token"`
}

// Create makes a token for the actor. If they came in with a token, the new one expires no later, and is revoked with it.
func (t Tokens) Create(ctx context.Context, actor org.Actor, n NewToken) (Issued, error) {
	if err := actor.May(org.OwnAccount, ""); err != nil {
		return Issued{}, err
	}
	return t.issue(ctx, actor, actor.User, n)
}

// CreateFor makes a token for any user. It is for whoever can open the database, and takes no actor.
func (t Tokens) CreateFor(ctx context.Context, email string, n NewToken) (Issued, error) {
	email, err := org.CleanEmail(email)
	if err != nil {
		return Issued{}, err
	}
	user, err := t.DB.UserByEmail(ctx, email)
	if err != nil {
		return Issued{}, err
	}
	return t.issue(ctx, org.Operator(), user, n)
}

func (t Tokens) issue(ctx context.Context, actor org.Actor, user org.User, n NewToken) (Issued, error) {
	name, nameErr := org.CleanLabel("token's name", n.Name)
	scope, scopeErr := safetext.OneOf("scope", cmp.Or(n.Scope, org.ScopePropose), org.ScopeRead, org.ScopePropose, org.ScopeFull)
	if err := cmp.Or(nameErr, scopeErr); err != nil {
		return Issued{}, err
	}
	if n.ExpiresInDays < 0 || n.ExpiresInDays > limits.TokenDays {
		return Issued{}, fault.New(fault.Invalid, "A token expires after 1 to %d days, or never.", limits.TokenDays)
	}
	issued := Issued{org.Token{ID: org.NewID(), UserID: user.ID, ParentID: actor.TokenID, Name: name, Scope: scope, MCPOnly: n.MCPOnly, CreatedAt: store.Now()}, newSecret("flr_")}
	if n.ExpiresInDays > 0 {
		issued.ExpiresAt = issued.CreatedAt.Add(time.Duration(n.ExpiresInDays) * 24 * time.Hour)
	}
	err := t.DB.Audited(ctx, actor.Did("token.create", "", user.Email, name+" ("+issued.Reach()+")"), func(ctx context.Context, tx *store.Tx) error {
		if err := stillStands(ctx, tx, user); err != nil {
			return err
		}
		held, err := tx.Tokens(ctx, user.ID)
		if err != nil {
			return err
		}
		if len(held) >= limits.TokensPerUser {
			return fault.New(fault.Invalid, "A user may hold %d tokens. Revoke one first.", limits.TokensPerUser)
		}
		if err := boundByParent(&issued.Token, held); err != nil {
			return err
		}
		return tx.SaveToken(ctx, issued.Token, hashOf(issued.Secret))
	})
	return issued, err
}

// stillStands takes the users' lock, so that no token slips past a change that ends the user's tokens.
func stillStands(ctx context.Context, tx *store.Tx, was org.User) error {
	if err := tx.LockUsers(ctx); err != nil {
		return err
	}
	user, err := tx.User(ctx, was.ID)
	switch {
	case err != nil:
		return err
	case user.Disabled:
		return disabled(user)
	case user.Role != was.Role:
		return fault.New(fault.Conflict, "The role of %s has just changed. Try again.", user.Email)
	}
	return nil
}

// boundByParent has a token expire no later than the one that makes it.
func boundByParent(token *org.Token, held []org.Token) error {
	if token.ParentID == "" {
		return nil
	}
	i := slices.IndexFunc(held, func(t org.Token) bool { return t.ID == token.ParentID })
	if i < 0 {
		return fault.New(fault.Unauthenticated, "This token has just been revoked.")
	}
	if latest := held[i].ExpiresAt; !latest.IsZero() && (token.ExpiresAt.IsZero() || token.ExpiresAt.After(latest)) {
		token.ExpiresAt = latest
	}
	return nil
}

// List returns the actor's tokens.
func (t Tokens) List(ctx context.Context, actor org.Actor) ([]org.Token, error) {
	return t.DB.Tokens(ctx, actor.ID)
}

// Revoke ends one of the actor's tokens, and all that it has made.
func (t Tokens) Revoke(ctx context.Context, actor org.Actor, id string) error {
	if err := actor.May(org.OwnAccount, ""); err != nil {
		return err
	}
	return t.DB.Audited(ctx, actor.Did("token.revoke", "", actor.Email, id), func(ctx context.Context, tx *store.Tx) error {
		if err := tx.LockUsers(ctx); err != nil {
			return err
		}
		return tx.DeleteToken(ctx, actor.ID, id)
	})
}
