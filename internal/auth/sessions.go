package auth

import (
	"context"
	"time"

	"flightroom/internal/fault"
	"flightroom/internal/limits"
	"flightroom/internal/org"
	"flightroom/internal/store"
)

// SignIns lets people into the console: by password, by link, and by single sign-on.
type SignIns struct {
	db        *store.DB
	publicURL string
	hasher    hasher
}

// NewSignIns returns the operations. Links start with publicURL.
func NewSignIns(db *store.DB, publicURL string) *SignIns {
	return &SignIns{db: db, publicURL: publicURL, hasher: newHasher()}
}

// Session is a new sign-in. Its secrets go into cookies, and only their hashes are kept.
type Session struct {
	Secret string
	Life   time.Duration
	// Browser outlasts the session, and spares this browser the throttle that strangers bring about.
	Browser string
}

func inConsole(user org.User) org.Actor {
	return org.Actor{User: user, Scope: org.ScopeFull, Via: org.ViaConsole}
}

func issuePass(ctx context.Context, tx *store.Tx, pass store.Pass, life time.Duration) (string, error) {
	secret := newSecret("")
	pass.ExpiresAt = store.Now().Add(life)
	return secret, tx.SavePass(ctx, hashOf(secret), pass)
}

func disabled(user org.User) error {
	return fault.New(fault.Forbidden, "The account %s is disabled. An administrator can enable it.", user.Email)
}

// begin signs a user in. The transaction holds the users' lock, so that a user
// who is being disabled cannot slip in a session.
func begin(ctx context.Context, tx *store.Tx, user org.User, how string, life time.Duration) (session Session, err error) {
	if user.Disabled {
		return Session{}, disabled(user)
	}
	session.Life = life
	if session.Secret, err = issuePass(ctx, tx, store.Pass{Kind: store.SessionPass, UserID: user.ID}, life); err != nil {
		return Session{}, err
	}
	if session.Browser, err = issuePass(ctx, tx, store.Pass{Kind: store.BrowserPass, UserID: user.ID}, limits.BrowserLife); err != nil {
		return Session{}, err
	}
	return session, tx.Audit(ctx, inConsole(user).Did("user.sign_in", "", user.Email, how))
}

// locked runs a write in turn with every other change to users.
func (s *SignIns) locked(ctx context.Context, write func(context.Context, *store.Tx) error) error {
	return s.db.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
		if err := tx.LockUsers(ctx); err != nil {
			return err
		}
		return write(ctx, tx)
	})
}

// Authenticate returns who holds a session, with the rights that they have now.
func (s *SignIns) Authenticate(ctx context.Context, secret string) (org.Actor, error) {
	var user org.User
	pass, err := s.db.Pass(ctx, store.SessionPass, hashOf(secret))
	if err == nil {
		user, err = s.db.User(ctx, pass.UserID)
	}
	if fault.Is(err, fault.NotFound) || user.Disabled {
		return org.Actor{}, fault.New(fault.Unauthenticated, "Sign in to go on.")
	}
	return inConsole(user), err
}

// SignOut ends a session.
func (s *SignIns) SignOut(ctx context.Context, secret string) error {
	return s.db.Write(ctx, func(ctx context.Context, tx *store.Tx) error { return tx.DeletePass(ctx, hashOf(secret)) })
}

// Ways are the ways in which a user can sign in.
type Ways struct{ Password, SSO bool }

// Ways tells how a user signs in. It is for that user, and for those who may read the organization's settings.
func (s *SignIns) Ways(ctx context.Context, actor org.Actor, user org.User) (Ways, error) {
	if err := actor.May(org.Inspect, ""); err != nil && actor.ID != user.ID {
		return Ways{}, err
	}
	return waysOf(ctx, s.db.Queries, user.ID)
}

func waysOf(ctx context.Context, q store.Queries, userID string) (Ways, error) {
	password, err := q.Password(ctx, userID)
	if err != nil {
		return Ways{}, err
	}
	identity, err := q.IdentityOf(ctx, userID)
	return Ways{Password: password != "", SSO: identity.UserID != ""}, err
}
