package auth

import (
	"context"
	"time"

	"flightroom/internal/accounts/admin"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/limits"
	"flightroom/internal/store"
)

// The console's pages for the links. Each is followed by a secret.
const (
	FirstRunPath = "/first-run/"
	PasswordPath = "/password/"
	EnterPath    = "/enter/"
)

// Link works once, for whoever opens it.
type Link struct {
	URL       string    `json:"url"`
	ExpiresAt time.Time `json:"expires_at"`
}

func (s *SignIns) issueLink(ctx context.Context, tx *store.Tx, path string, pass store.Pass, life time.Duration) (Link, error) {
	secret, err := issuePass(ctx, tx, pass, life)
	return Link{URL: s.publicURL + path + secret, ExpiresAt: store.Now().Add(life)}, err
}

func deadLink(advice string) error {
	return fault.New(fault.NotFound, "This link has been used, has expired or is incomplete. %s", advice)
}

// PasswordLink returns a link with which a user sets their password: an invitation
// if they have no way to sign in, and otherwise a reset. It replaces any earlier one.
func (s *SignIns) PasswordLink(ctx context.Context, actor org.Actor, email string) (Link, error) {
	var link Link
	err := admin.ManageUser(ctx, s.db, actor, email, func(ctx context.Context, tx *store.Tx, user org.User) error {
		if err := maySignIn(user); err != nil {
			return err
		}
		switch {
		case actor.TokenID != "" && actor.ID == user.ID:
			return fault.New(fault.Forbidden, "An API token cannot make a link to its own user's account. Use the console, ask another administrator, or run flightroom admin reset-password.")
		case s.SSOOnly && actor.ID != "":
			return errSSOOnly
		}
		ways, err := waysOf(ctx, tx.Queries, user.ID)
		if err != nil {
			return err
		}
		action, life := "user.reset_link", limits.LinkLife
		if !ways.Any() {
			action = "user.invite"
			life = limits.InvitationLife
		}
		if err := tx.DeletePasses(ctx, user.ID, store.PasswordPass); err != nil {
			return err
		}
		if life, err = withinToken(ctx, tx.Queries, actor.TokenID, life); err != nil {
			return err
		}
		link, err = s.issueLink(ctx, tx, PasswordPath, store.Pass{Kind: store.PasswordPass, UserID: user.ID, IssuedBy: actor.ID, Detail: actor.TokenID}, life)
		if err != nil {
			return err
		}
		return tx.Audit(ctx, actor.Did(action, "", user.Email, ""))
	})
	return link, err
}

// withinToken shortens a life to what is left of a token's, if one is named.
func withinToken(ctx context.Context, q store.Queries, tokenID string, life time.Duration) (time.Duration, error) {
	if tokenID == "" {
		return life, nil
	}
	token, err := q.Token(ctx, tokenID)
	if err != nil || token.ExpiresAt.IsZero() {
		return life, err
	}
	return min(life, token.ExpiresAt.Sub(store.Now())), nil
}

// Invited returns whose password a link would set.
func (s *SignIns) Invited(ctx context.Context, secret string) (org.User, error) {
	user, _, err := s.invited(ctx, s.db.Queries, secret)
	return user, err
}

// invited returns whom a password link is for, and who made it.
func (s *SignIns) invited(ctx context.Context, q store.Queries, secret string) (user org.User, issuer org.Actor, err error) {
	issuer = org.Operator()
	pass, err := q.Pass(ctx, store.PasswordPass, hashOf(secret))
	if err == nil {
		user, err = q.User(ctx, pass.UserID)
	}
	if err == nil && pass.IssuedBy != "" {
		issuer.User, err = q.User(ctx, pass.IssuedBy)
	}
	if err == nil && pass.Detail != "" {
		_, err = q.Token(ctx, pass.Detail) // a link ends with the token that made it
	}
	switch {
	case fault.Is(err, fault.NotFound), err == nil && admin.MayManage(issuer, user.Role) != nil:
		err = deadLink("Ask an administrator for a new one.")
	case err == nil && s.SSOOnly && pass.IssuedBy != "":
		err = errSSOOnly
	}
	return user, issuer, err
}

// SetPassword redeems a password link. It ends every credential that the user
// had, as any of them may be why the link was made, and starts a new session.
func (s *SignIns) SetPassword(ctx context.Context, secret, password string) (Session, error) {
	if _, err := s.Invited(ctx, secret); err != nil {
		return Session{}, err
	}
	hash, err := s.hasher.hash(ctx, password)
	if err != nil {
		return Session{}, err
	}
	var session Session
	err = s.db.WriteUsers(ctx, func(ctx context.Context, tx *store.Tx) error {
		user, issuer, err := s.invited(ctx, tx.Queries, secret)
		if err != nil {
			return err
		}
		if err := admin.EndAccess(ctx, tx, &user); err != nil {
			return err
		}
		if err := tx.SetAdminMayHold(ctx, user.ID, issuer.Role != org.Owner); err != nil {
			return err
		}
		how := byNewPassword
		if issuer.ID == "" {
			how = byOperator
		}
		session, err = setPassword(ctx, tx, user, hash, how)
		return err
	})
	return session, err
}

// SignInLink returns a link that signs a user in and leads to the path next.
// It is for whoever runs the server, and takes no actor.
func (s *SignIns) SignInLink(ctx context.Context, email, next string) (string, error) {
	var link Link
	err := admin.ManageUser(ctx, s.db, org.Operator(), email, func(ctx context.Context, tx *store.Tx, user org.User) (err error) {
		if err := maySignIn(user); err != nil {
			return err
		}
		link, err = s.issueLink(ctx, tx, EnterPath, store.Pass{Kind: store.SignInPass, UserID: user.ID, Detail: next}, limits.LinkLife)
		if err != nil {
			return err
		}
		return tx.Audit(ctx, org.Operator().Did("user.sign_in_link", "", user.Email, ""))
	})
	return link.URL, err
}

// Enter redeems a sign-in link.
func (s *SignIns) Enter(ctx context.Context, secret string) (session Session, next string, err error) {
	err = s.db.WriteUsers(ctx, func(ctx context.Context, tx *store.Tx) error {
		pass, err := tx.Pass(ctx, store.SignInPass, hashOf(secret))
		if fault.Is(err, fault.NotFound) {
			return deadLink("A sign-in link works only once.")
		} else if err != nil {
			return err
		}
		user, err := tx.User(ctx, pass.UserID)
		if err != nil {
			return err
		}
		if session, err = begin(ctx, tx, user, byOperator); err != nil {
			return err
		}
		next = pass.Detail
		return tx.DeletePass(ctx, hashOf(secret))
	})
	return session, next, err
}
