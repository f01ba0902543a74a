package auth

import (
	"cmp"
	"context"

	"flightroom/internal/accounts/admin"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/limits"
	"flightroom/internal/store"
)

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
	owners, err := q.Owners(ctx)
	if err != nil {
		return err
	}
	if owners > 0 {
		return fault.New(fault.NotFound, "Flightroom already has an Owner, so this link no longer works. Sign in instead.")
	}
	_, err = q.Pass(ctx, store.FirstRunPass, hashOf(secret))
	if fault.Is(err, fault.NotFound) {
		return deadLink("Restart the server to have it print a new one.")
	}
	return err
}

// NewOwner is who the first run creates.
type NewOwner struct{ Name, Email, Password string }

// CreateOwner redeems a first-run link, and signs the Owner in.
func (s *SignIns) CreateOwner(ctx context.Context, secret string, n NewOwner) (Session, error) {
	if err := s.CheckFirstRun(ctx, secret); err != nil {
		return Session{}, err
	}
	name, nameErr := org.CleanLabel("name", n.Name)
	email, emailErr := org.CleanEmail(n.Email)
	if err := cmp.Or(nameErr, emailErr); err != nil {
		return Session{}, err
	}
	hash, err := s.hasher.hash(ctx, n.Password)
	if err != nil {
		return Session{}, err
	}
	owner := admin.NewUser(email, name, org.Owner)
	var session Session
	err = s.db.WriteUsers(ctx, func(ctx context.Context, tx *store.Tx) error {
		if err := checkFirstRun(ctx, tx.Queries, secret); err != nil {
			return err
		}
		if err := tx.SaveUser(ctx, &owner); err != nil {
			return err
		}
		if err := tx.Audit(ctx, inConsole(owner).Did("user.create", "", email, "owner, by the first-run link")); err != nil {
			return err
		}
		session, err = setPassword(ctx, tx, owner, hash, byOperator)
		return err
	})
	return session, err
}
