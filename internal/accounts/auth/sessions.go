package auth

import (
	"context"
	"time"

	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/limits"
	"flightroom/internal/store"
)

// SignIns lets people into the console: by password, by link, and by single sign-on.
type SignIns struct {
	// SSOOnly closes every way in but single sign-on and links from the command line. Set it before the first call.
	SSOOnly bool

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

// way is how a session began, in the words of the audit log.
type way string

const (
	byPassword    way = "password"
	byNewPassword way = "new password"
	bySSO         way = "single sign-on"
	// byOperator is a link that the server or the command line printed.
	byOperator way = "link"
)

var errSSOOnly = fault.New(fault.Forbidden, "Passwords are turned off here. Use single sign-on. If that is broken, whoever runs the server can use flightroom admin sign-in.")

func issuePass(ctx context.Context, tx *store.Tx, pass store.Pass, life time.Duration) (string, error) {
	secret := newSecret("")
	pass.ExpiresAt = store.Now().Add(life)
	return secret, tx.SavePass(ctx, hashOf(secret), pass)
}

func disabled(user org.User) error {
	return fault.New(fault.Forbidden, "The account %s is disabled. An administrator can enable it.", user.Email)
}

func maySignIn(user org.User) error {
	switch {
	case user.Disabled:
		return disabled(user)
	case user.Service:
		return fault.New(fault.Forbidden, "%s is a service account, which cannot sign in. It works through API tokens.", user.Email)
	}
	return nil
}

// begin signs a user in. The transaction holds the users' lock, so that a user
// who is being disabled cannot slip in a session.
func begin(ctx context.Context, tx *store.Tx, user org.User, how way) (session Session, err error) {
	if err := maySignIn(user); err != nil {
		return Session{}, err
	}
	session.Life = limits.SessionLife
	if how == bySSO {
		session.Life = limits.SSOSessionLife
	}
	if session.Secret, err = issuePass(ctx, tx, store.Pass{Kind: store.SessionPass, UserID: user.ID, Detail: string(how)}, session.Life); err != nil {
		return Session{}, err
	}
	if session.Browser, err = issuePass(ctx, tx, store.Pass{Kind: store.BrowserPass, UserID: user.ID}, limits.BrowserLife); err != nil {
		return Session{}, err
	}
	return session, tx.Audit(ctx, inConsole(user).Did("user.sign_in", "", user.Email, string(how)))
}

// Authenticate returns who holds a session, with the rights that they have now.
func (s *SignIns) Authenticate(ctx context.Context, secret string) (org.Actor, error) {
	var user org.User
	pass, err := s.db.Pass(ctx, store.SessionPass, hashOf(secret))
	if err == nil {
		user, err = s.db.User(ctx, pass.UserID)
	}
	how := way(pass.Detail)
	closed := err == nil && s.SSOOnly && how != bySSO && how != byOperator
	if fault.Is(err, fault.NotFound) || user.Disabled || closed {
		return org.Actor{}, fault.New(fault.Unauthenticated, "Sign in to go on.")
	}
	return inConsole(user), err
}

// SignOut ends a session.
func (s *SignIns) SignOut(ctx context.Context, secret string) error {
	return s.db.Write(ctx, func(ctx context.Context, tx *store.Tx) error { return tx.DeletePass(ctx, hashOf(secret)) })
}

// Ways are the ways in which a user can sign in.
type Ways struct {
	Password bool            `json:"password"`
	Identity *store.Identity `json:"identity,omitempty" doc:"Who they are at the single sign-on provider"`
}

// Any reports whether there is a way.
func (w Ways) Any() bool { return w.Password || w.Identity != nil }

func waysOf(ctx context.Context, q store.Queries, userID string) (Ways, error) {
	password, err := q.Password(ctx, userID)
	if err != nil {
		return Ways{}, err
	}
	ways := Ways{Password: password != ""}
	identity, err := q.IdentityOf(ctx, userID)
	if identity.UserID != "" {
		ways.Identity = &identity
	}
	return ways, err
}

// Access is all by which somebody can act as a user.
type Access struct {
	Ways
	Tokens []org.Token `json:"tokens" nullable:"false"`
}

// Access tells what credentials a user has. It is for that user, and for those who may read the organization's settings.
func (s *SignIns) Access(ctx context.Context, actor org.Actor, email string) (Access, error) {
	email = safetext.Word(email)
	if err := actor.May(org.Inspect, ""); err != nil && actor.Email != email {
		return Access{}, err
	}
	user, err := s.db.UserByEmail(ctx, email)
	if err != nil {
		return Access{}, err
	}
	ways, err := waysOf(ctx, s.db.Queries, user.ID)
	if err != nil {
		return Access{}, err
	}
	tokens, err := s.db.Tokens(ctx, user.ID)
	if err != nil {
		return Access{}, err
	}
	return Access{ways, tokens}, nameProjects(ctx, s.db.Queries, actor, tokens)
}
