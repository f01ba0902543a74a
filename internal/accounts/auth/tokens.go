// Package auth turns credentials into actors, and manages those credentials.
package auth

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"time"

	"flightroom/internal/access"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/limits"
	"flightroom/internal/store"
)

// Tokens issues, checks and revokes API tokens.
type Tokens struct{ DB *store.DB }

// newSecret returns 260 random bits behind a prefix that secret scanners can be taught.
func newSecret(prefix string) string { return prefix + rand.Text() + rand.Text() }

// hashOf needs no salt or stretching, because what it hashes is random.
func hashOf(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

// Authenticate returns who holds a token, and notes that it was used.
func (t Tokens) Authenticate(ctx context.Context, secret string, via org.Via) (org.Actor, error) {
	holder, err := t.DB.TokenHolder(ctx, hashOf(safetext.Trim(secret)))
	token := holder.Token
	switch {
	case fault.Is(err, fault.NotFound):
		return org.Actor{}, fault.New(fault.Unauthenticated, "Send a valid API token, as in Authorization: Bearer TOKEN. If yours has expired or was revoked, run flightroom login, or make one in the console.")
	case err != nil:
		return org.Actor{}, err
	case token.MCPOnly && via != org.ViaMCP:
		return org.Actor{}, fault.New(fault.Forbidden, "This token was made for an MCP client, and works only at /mcp. Make another under API tokens in the console.")
	}
	if token.LastUsedAt == nil || time.Since(*token.LastUsedAt) >= limits.TokenUsePrecision {
		// A database that cannot be written, as on a full disk, must still answer reads.
		_ = t.DB.Write(ctx, func(ctx context.Context, tx *store.Tx) error { return tx.NoteTokenUse(ctx, token.ID) })
	}
	return org.Actor{User: holder.User, Scope: token.Scope, Via: via, TokenID: token.ID, Projects: token.ProjectIDs}, nil
}

// List returns the actor's tokens.
func (t Tokens) List(ctx context.Context, actor org.Actor) ([]org.Token, error) {
	tokens, err := t.DB.Tokens(ctx, actor.ID)
	if err != nil {
		return nil, err
	}
	return tokens, nameProjects(ctx, t.DB.Queries, actor, tokens)
}

// ListAll returns everybody's tokens.
func (t Tokens) ListAll(ctx context.Context, actor org.Actor) ([]org.Token, error) {
	if err := actor.May(org.Inspect, ""); err != nil {
		return nil, err
	}
	tokens, err := t.DB.EveryToken(ctx)
	if err != nil {
		return nil, err
	}
	return tokens, nameProjects(ctx, t.DB.Queries, actor, tokens)
}

// nameProjects fills in the names of the confined tokens' projects, as far as the actor sees them.
func nameProjects(ctx context.Context, q store.Queries, actor org.Actor, tokens []org.Token) error {
	projects, err := access.Projects(ctx, q, actor)
	for i, token := range tokens {
		if !token.Confined() {
			continue
		}
		tokens[i].Projects = []string{}
		for _, project := range projects {
			if slices.Contains(token.ProjectIDs, project.ID) {
				tokens[i].Projects = append(tokens[i].Projects, project.Name)
			}
		}
	}
	return err
}

// Revoke ends one of the actor's tokens, and all that it has made. Any token may end itself.
func (t Tokens) Revoke(ctx context.Context, actor org.Actor, id string) error {
	if err := actor.May(org.OwnTokens, ""); err != nil && id != actor.TokenID {
		return err
	}
	return t.revoke(ctx, actor, id, func(token org.Token) bool {
		withinReach := actor.Projects == nil || token.ID == actor.TokenID || token.ParentID == actor.TokenID
		return token.UserID == actor.ID && withinReach
	})
}

// RevokeAny is Revoke for anybody's token. An Owner's is no exception: ending a token gives nobody a way in.
func (t Tokens) RevokeAny(ctx context.Context, actor org.Actor, id string) error {
	if err := actor.May(org.Administer, ""); err != nil {
		return err
	}
	return t.revoke(ctx, actor, id, func(org.Token) bool { return true })
}

func (t Tokens) revoke(ctx context.Context, actor org.Actor, id string, mayEnd func(org.Token) bool) error {
	return t.DB.WriteUsers(ctx, func(ctx context.Context, tx *store.Tx) error {
		token, err := tx.Token(ctx, id)
		if err != nil {
			return err
		}
		if !mayEnd(token) {
			return store.NoToken(id)
		}
		if err := tx.DeleteToken(ctx, id); err != nil {
			return err
		}
		return tx.Audit(ctx, actor.Did("token.revoke", "", token.User, id+" ("+token.Name+")"))
	})
}

// Policy returns what the organization requires of new tokens. Everybody may read it.
func (t Tokens) Policy(ctx context.Context) (org.TokenPolicy, error) { return t.DB.TokenPolicy(ctx) }

// SetPolicy sets the longest life of the tokens that are made from now on.
func (t Tokens) SetPolicy(ctx context.Context, actor org.Actor, maxDays int, seen org.Seen) (org.TokenPolicy, error) {
	if err := actor.May(org.Administer, ""); err != nil {
		return org.TokenPolicy{}, err
	}
	if maxDays < 0 || maxDays > limits.TokenDays {
		return org.TokenPolicy{}, fault.New(fault.Invalid, "The longest life is 1 to %d days, or 0 for no limit.", limits.TokenDays)
	}
	return store.Revise(func() (org.TokenPolicy, error) {
		stored, err := t.DB.TokenPolicy(ctx)
		if err != nil {
			return org.TokenPolicy{}, err
		}
		if err := seen.Check(stored.Version); err != nil {
			return org.TokenPolicy{}, err
		}
		stored.MaxDays = maxDays
		entry := actor.Did("token.policy", "", "", fmt.Sprintf("max_days: %d", maxDays))
		err = t.DB.Audited(ctx, entry, func(ctx context.Context, tx *store.Tx) error { return tx.SaveTokenPolicy(ctx, &stored) })
		return stored, err
	})
}
