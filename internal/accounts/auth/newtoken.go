package auth

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"flightroom/internal/access"
	"flightroom/internal/accounts/admin"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/limits"
	"flightroom/internal/store"
)

// NewToken describes a token to make.
type NewToken struct {
	Name          string    `json:"name"`
	Scope         org.Scope `json:"scope,omitempty" doc:"read, propose (the default) or full"`
	MCPOnly       bool      `json:"mcp_only,omitempty" doc:"It works only at /mcp, where diffs and logs pass the read rules"`
	Projects      []string  `json:"projects,omitempty" doc:"Confines it to these projects, and keeps it from the organization's settings"`
	ExpiresInDays *int      `json:"expires_in_days,omitempty" doc:"90 by default, or the organization's longest life if that is less; 0 for never. A token that a token makes expires no later than that one."`
}

// Issued is a new token. The token itself is shown only this once.
type Issued struct {
	org.Token
	Secret string `json:"token"`
}

// Create makes a token for the actor. If they came in with a token, the new one
// reaches no further, expires no later, and is revoked with it.
func (t Tokens) Create(ctx context.Context, actor org.Actor, n NewToken) (issued Issued, err error) {
	if err := actor.May(org.OwnTokens, ""); err != nil {
		return Issued{}, err
	}
	err = t.DB.WriteUsers(ctx, func(ctx context.Context, tx *store.Tx) error {
		if err := stillStands(ctx, tx, actor.User); err != nil {
			return err
		}
		issued, err = issue(ctx, tx, actor, actor.User, n)
		return err
	})
	return issued, err
}

// Give makes a token for a service account. A person makes their own, so that what is done in their name is theirs.
func (t Tokens) Give(ctx context.Context, actor org.Actor, email string, n NewToken) (issued Issued, err error) {
	err = admin.ManageUser(ctx, t.DB, actor, email, func(ctx context.Context, tx *store.Tx, user org.User) error {
		if !user.Service {
			return fault.New(fault.Forbidden, "Only a service account can be given a token. %s makes their own, with flightroom login or in the console.", user.Email)
		}
		issued, err = issue(ctx, tx, actor, user, n)
		return err
	})
	return issued, err
}

// CreateFor makes a token for any user. It is for whoever can open the database, and takes no actor.
func (t Tokens) CreateFor(ctx context.Context, email string, n NewToken) (issued Issued, err error) {
	email, err = org.CleanEmail(email)
	if err != nil {
		return Issued{}, err
	}
	err = admin.ManageUser(ctx, t.DB, org.Operator(), email, func(ctx context.Context, tx *store.Tx, user org.User) error {
		issued, err = issue(ctx, tx, org.Operator(), user, n)
		return err
	})
	return issued, err
}

// stillStands refuses a user whose role has changed since they were let in, as that may have ended their credentials.
func stillStands(ctx context.Context, tx *store.Tx, was org.User) error {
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

// issue needs the users' lock, so that no token slips past a change that ends the user's tokens.
func issue(ctx context.Context, tx *store.Tx, actor org.Actor, user org.User, n NewToken) (Issued, error) {
	token, err := describe(ctx, tx.Queries, actor, user, n)
	if err != nil {
		return Issued{}, err
	}
	issued := Issued{token, newSecret("flr_")}
	if err := tx.SaveToken(ctx, token, hashOf(issued.Secret)); err != nil {
		return Issued{}, err
	}
	detail := token.Name + " (" + token.Reach() + ")"
	if token.Confined() {
		detail += " in " + strings.Join(token.Projects, ", ")
	}
	return issued, tx.Audit(ctx, actor.Did("token.create", "", user.Email, detail))
}

// describe returns the token that the actor would make for a user, or why they may not.
func describe(ctx context.Context, q store.Queries, actor org.Actor, user org.User, n NewToken) (token org.Token, err error) {
	if user.Disabled {
		return token, disabled(user)
	}
	token = org.Token{ID: org.NewID(), UserID: user.ID, User: user.Email, ParentID: actor.TokenID, MCPOnly: n.MCPOnly, CreatedAt: store.Now()}
	token.Name, err = org.CleanLabel("token's name", n.Name)
	if err != nil {
		return token, err
	}
	token.Scope, err = safetext.OneOf("scope", cmp.Or(n.Scope, org.ScopePropose), org.ScopeRead, org.ScopePropose, org.ScopeFull)
	if err != nil {
		return token, err
	}
	if err := confine(ctx, q, actor, &token, n.Projects); err != nil {
		return token, err
	}
	if err := setExpiry(ctx, q, &token, n.ExpiresInDays); err != nil {
		return token, err
	}
	held, err := q.Tokens(ctx, user.ID)
	if len(slices.DeleteFunc(held, org.Token.Expired)) >= limits.TokensPerUser {
		return token, fault.New(fault.Invalid, "A user may hold %d tokens. Revoke one first.", limits.TokensPerUser)
	}
	return token, err
}

// confine takes only projects that the actor sees, so a confined token makes none that is wider.
func confine(ctx context.Context, q store.Queries, actor org.Actor, token *org.Token, names []string) error {
	switch {
	case names == nil && actor.Projects == nil:
		return nil
	case names != nil && len(names) == 0:
		return fault.New(fault.Invalid, "The list of projects is empty. Name at least one, or leave it out for all of the user's.")
	}
	seen, err := access.Projects(ctx, q, actor)
	if err != nil {
		return err
	}
	wanted := map[string]bool{}
	for _, name := range names {
		i := slices.IndexFunc(seen, func(p org.Project) bool { return strings.EqualFold(p.Name, safetext.Trim(name)) })
		if i < 0 {
			return fault.New(fault.Invalid, "There is no project %q that you can see.", safetext.Line(name, limits.NameCharacters))
		}
		wanted[seen[i].ID] = true
	}
	token.ProjectIDs = []string{}
	for _, project := range seen {
		if names == nil || wanted[project.ID] {
			token.ProjectIDs = append(token.ProjectIDs, project.ID)
			token.Projects = append(token.Projects, project.Name)
		}
	}
	return nil
}

func setExpiry(ctx context.Context, q store.Queries, token *org.Token, asked *int) error {
	policy, err := q.TokenPolicy(ctx)
	if err != nil {
		return err
	}
	days := UsualDays(policy)
	if asked != nil {
		days = *asked
	}
	switch {
	case days < 0 || days > limits.TokenDays:
		return fault.New(fault.Invalid, "A token expires after 1 to %d days, or with 0 never.", limits.TokenDays)
	case policy.MaxDays > 0 && (days == 0 || days > policy.MaxDays):
		return fault.New(fault.Invalid, "The organization lets a token live at most %d days. Choose that or less.", policy.MaxDays)
	case days > 0:
		token.ExpiresAt = token.CreatedAt.Add(time.Duration(days) * 24 * time.Hour)
	}
	return boundByParent(ctx, q, token)
}

// UsualDays is how long a token lives unless its maker says otherwise.
func UsualDays(policy org.TokenPolicy) int {
	return min(limits.UsualTokenDays, cmp.Or(policy.MaxDays, limits.UsualTokenDays))
}

// boundByParent has a token expire no later than the one that makes it.
func boundByParent(ctx context.Context, q store.Queries, token *org.Token) error {
	if token.ParentID == "" {
		return nil
	}
	parent, err := q.Token(ctx, token.ParentID)
	if fault.Is(err, fault.NotFound) {
		return fault.New(fault.Unauthenticated, "This token has just been revoked.")
	}
	latest := parent.ExpiresAt
	if !latest.IsZero() && (token.ExpiresAt.IsZero() || token.ExpiresAt.After(latest)) {
		token.ExpiresAt = latest
	}
	return err
}
