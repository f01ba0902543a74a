package auth

import (
	"cmp"
	"context"
	"time"

	"flightroom/internal/admin"
	"flightroom/internal/fault"
	"flightroom/internal/limits"
	"flightroom/internal/org"
	"flightroom/internal/plain"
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

// NeedsOwner reports whether the installation still awaits its first run.
func (s *SignIns) NeedsOwner(ctx context.Context) (bool, error) {
	owners, err := s.db.Owners(ctx)
	return err == nil && owners == 0, err
}

// FirstRunLink returns a link that creates the Owner, or "" if there is one.
// Each replica makes its own, and all of them die once an Owner exists.
func (s *SignIns) FirstRunLink(ctx context.Context) (string, error) {
	if needed, err := s.NeedsOwner(ctx); !needed {
		return "", err
	}
	var link Link
	err := s.db.Write(ctx, func(ctx context.Context, tx *store.Tx) (err error) {
		link, err = s.issueLink(ctx, tx, FirstRunPath, store.Pass{Kind: store.FirstRunPass}, limits.LinkLife)
		return err
	})
	return link.URL, err
}

// CheckFirstRun fails unless CreateOwner would take the secret.
func (s *SignIns) CheckFirstRun(ctx context.Context, secret string) error {
	return checkFirstRun(ctx, s.db.Queries, secret)
}

func checkFirstRun(ctx context.Context, q store.Queries, secret string) error {
	if owners, err := q.Owners(ctx); err != nil || owners > 0 {
		return cmp.Or[error](err, fault.New(fault.NotFound, "Flightroom already has an Owner, so this link no longer works. Sign in instead."))
	}
	_, err := q.Pass(ctx, store.FirstRunPass, hashOf(secret))
	if fault.Is(err, fault.NotFound) {
		return deadLink("Restart the server to have it print a new one.")
	}
	return err
}

// NewOwner is who the first run creates.
type NewOwner struct{ Name, Email, Password string }

// CreateOwner redeems a first-run link, and signs the Owner in.
func (s *SignIns) CreateOwner(ctx context.Context, secret string, n NewOwner) (session Session, err error) {
	name, nameErr := org.CleanLabel("name", n.Name)
	email, emailErr := org.CleanEmail(n.Email)
	if err := cmp.Or(s.CheckFirstRun(ctx, secret), nameErr, emailErr); err != nil {
		return Session{}, err
	}
	hash, err := s.hasher.hash(ctx, n.Password)
	if err != nil {
		return Session{}, err
	}
	owner := org.User{ID: org.NewID(), Email: email, Name: name, Role: org.Owner, CreatedAt: store.Now()}
	err = s.locked(ctx, func(ctx context.Context, tx *store.Tx) error {
		if err := checkFirstRun(ctx, tx.Queries, secret); err != nil {
			return err
		}
		if err := tx.SaveUser(ctx, owner); err != nil {
			return err
		}
		if err := tx.Audit(ctx, inConsole(owner).Did("user.create", "", email, "owner, by the first-run link")); err != nil {
			return err
		}
		session, err = setPassword(ctx, tx, owner, hash)
		return err
	})
	return session, err
}

// PasswordLink returns a link with which a user sets their password: an invitation
// if they have none, and otherwise a reset. It replaces any earlier one.
func (s *SignIns) PasswordLink(ctx context.Context, actor org.Actor, email string) (link Link, err error) {
	if err := admin.MayManage(actor); err != nil {
		return Link{}, err
	}
	err = s.locked(ctx, func(ctx context.Context, tx *store.Tx) error {
		user, err := tx.UserByEmail(ctx, plain.Word(email))
		if err := cmp.Or(err, admin.MayManage(actor, user.Role)); err != nil {
			return err
		}
		if user.Disabled {
			return disabled(user)
		}
		ways, err := waysOf(ctx, tx.Queries, user.ID)
		if err != nil {
			return err
		}
		action, life := "user.reset_link", limits.LinkLife
		if ways == (Ways{}) {
			action, life = "user.invite", limits.InvitationLife
		}
		if err := tx.DeletePasses(ctx, user.ID, store.PasswordPass); err != nil {
			return err
		}
		if link, err = s.issueLink(ctx, tx, PasswordPath, store.Pass{Kind: store.PasswordPass, UserID: user.ID, Detail: string(user.Role)}, life); err != nil {
			return err
		}
		return tx.Audit(ctx, actor.Did(action, "", user.Email, ""))
	})
	return link, err
}

// Invited returns whose password a link would set.
func (s *SignIns) Invited(ctx context.Context, secret string) (org.User, error) {
	return invited(ctx, s.db.Queries, secret)
}

func invited(ctx context.Context, q store.Queries, secret string) (user org.User, err error) {
	pass, err := q.Pass(ctx, store.PasswordPass, hashOf(secret))
	if err == nil {
		user, err = q.User(ctx, pass.UserID)
	}
	// An Admin who kept a link must not get an Owner's account by its later promotion.
	if fault.Is(err, fault.NotFound) || user.Role == org.Owner && pass.Detail != string(org.Owner) {
		return org.User{}, deadLink("Ask an administrator for a new one.")
	}
	return user, err
}

// SetPassword redeems a password link. It ends the user's sessions and starts a new one.
func (s *SignIns) SetPassword(ctx context.Context, secret, password string) (session Session, err error) {
	if _, err := s.Invited(ctx, secret); err != nil {
		return Session{}, err
	}
	hash, err := s.hasher.hash(ctx, password)
	if err != nil {
		return Session{}, err
	}
	err = s.locked(ctx, func(ctx context.Context, tx *store.Tx) error {
		user, err := invited(ctx, tx.Queries, secret)
		if err == nil {
			session, err = setPassword(ctx, tx, user, hash)
		}
		return err
	})
	return session, err
}

// SignInLink returns a link that signs a user in and leads to the path next.
// It is for whoever runs the server, and takes no actor.
func (s *SignIns) SignInLink(ctx context.Context, email, next string) (string, error) {
	var link Link
	err := s.locked(ctx, func(ctx context.Context, tx *store.Tx) error {
		user, err := tx.UserByEmail(ctx, plain.Word(email))
		if err == nil {
			link, err = s.issueLink(ctx, tx, EnterPath, store.Pass{Kind: store.SignInPass, UserID: user.ID, Detail: next}, limits.LinkLife)
		}
		return err
	})
	return link.URL, err
}

// Enter redeems a sign-in link.
func (s *SignIns) Enter(ctx context.Context, secret string) (session Session, next string, err error) {
	err = s.locked(ctx, func(ctx context.Context, tx *store.Tx) error {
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
		if session, err = begin(ctx, tx, user, "link", limits.SessionLife); err != nil {
			return err
		}
		next = pass.Detail
		return tx.DeletePass(ctx, hashOf(secret))
	})
	return session, next, err
}
