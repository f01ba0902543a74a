package auth

import (
	"context"
	"math"

	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/limits"
	"flightroom/internal/store"
)

// Attempt is one try at a password.
type Attempt struct {
	Email, Password string
	// Address is the client's network address, and Browser its Session.Browser from an earlier sign-in.
	Address, Browser string
}

func wrongPassword() error {
	return fault.New(fault.Unauthenticated, "That email address and password do not match. If you have forgotten yours, ask an administrator for a reset link.")
}

// SignIn checks a password. An unknown address gets the same answers, as slowly, as a known one.
func (s *SignIns) SignIn(ctx context.Context, a Attempt) (Session, error) {
	return s.withPassword(ctx, a, func(ctx context.Context, tx *store.Tx, user org.User) (Session, error) {
		return begin(ctx, tx, user, byPassword)
	})
}

// ChangePassword replaces the actor's password, given the present one, and ends their other sessions.
func (s *SignIns) ChangePassword(ctx context.Context, actor org.Actor, present Attempt, password string) (Session, error) {
	if err := actor.May(org.OwnAccount, ""); err != nil {
		return Session{}, err
	}
	hash, err := s.hasher.hash(ctx, password)
	if err != nil {
		return Session{}, err
	}
	present.Email = actor.Email
	session, err := s.withPassword(ctx, present, func(ctx context.Context, tx *store.Tx, user org.User) (Session, error) {
		return setPassword(ctx, tx, user, hash, byNewPassword)
	})
	if fault.Is(err, fault.Unauthenticated) {
		err = fault.New(fault.Invalid, "That is not your present password.")
	}
	return session, err
}

// setPassword ends every session and link that the user had, and signs them in.
func setPassword(ctx context.Context, tx *store.Tx, user org.User, hash string, how way) (Session, error) {
	if err := tx.SavePassword(ctx, user.ID, hash); err != nil {
		return Session{}, err
	}
	if err := tx.EndPasses(ctx, user.ID); err != nil {
		return Session{}, err
	}
	if err := tx.Audit(ctx, inConsole(user).Did("user.password", "", user.Email, "")); err != nil {
		return Session{}, err
	}
	return begin(ctx, tx, user, how)
}

// withPassword runs then if the attempt is right. The try is counted before it
// is checked, so that tries made side by side gain nothing.
func (s *SignIns) withPassword(ctx context.Context, a Attempt, then func(context.Context, *store.Tx, org.User) (Session, error)) (session Session, err error) {
	if s.SSOOnly {
		return Session{}, errSSOOnly
	}
	leave, err := s.hasher.admit()
	if err != nil {
		return Session{}, err
	}
	defer leave()
	if a.Email, err = org.CleanEmail(a.Email); err != nil {
		return Session{}, err
	}
	user, err := s.db.UserByEmail(ctx, a.Email)
	if err != nil && !fault.Is(err, fault.NotFound) {
		return Session{}, err
	}
	buckets, err := s.countGuess(ctx, a, user)
	if err != nil {
		return Session{}, err
	}
	stored, err := s.db.Password(ctx, user.ID)
	if err != nil {
		return Session{}, err
	}
	right, err := s.hasher.matches(ctx, a.Password, stored)
	if err != nil {
		return Session{}, err
	}
	if !right {
		return Session{}, s.refuse(ctx, user, "wrong password from "+a.Address, wrongPassword())
	}
	err = s.db.WriteUsers(ctx, func(ctx context.Context, tx *store.Tx) error {
		// Hashing took a while, in which the password may have been reset.
		now, err := tx.Password(ctx, user.ID)
		if err != nil {
			return err
		}
		if now != stored {
			return wrongPassword()
		}
		for bucket := range buckets {
			if err := tx.ForgiveGuess(ctx, bucket); err != nil {
				return err
			}
		}
		if user, err = tx.User(ctx, user.ID); err != nil {
			return err
		}
		session, err = then(ctx, tx, user)
		return err
	})
	return session, err
}

// countGuess gives a browser that has signed in before an allowance of its own,
// so that no stranger can keep its user out.
func (s *SignIns) countGuess(ctx context.Context, a Attempt, user org.User) (map[string]int, error) {
	buckets := map[string]int{hashOf(a.Email + " " + a.Address): limits.GuessesPerPlace, hashOf(a.Email): limits.GuessesPerAccount}
	known, err := s.db.Pass(ctx, store.BrowserPass, hashOf(a.Browser))
	if err == nil && known.UserID == user.ID {
		buckets = map[string]int{hashOf(a.Browser): limits.GuessesPerPlace}
	} else if err != nil && !fault.Is(err, fault.NotFound) {
		return nil, err
	}
	return buckets, s.db.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
		wait, err := tx.CountGuess(ctx, buckets)
		if err != nil || wait <= 0 {
			return err
		}
		refusal := fault.New(fault.RateLimited, "There have been too many wrong passwords for this address. Try again in %.0f min, "+
			"use a browser in which you have signed in before, or ask an administrator for a reset link.", math.Ceil(wait.Minutes()))
		refusal.RetryAfter = wait
		return refusal
	})
}

// refuse audits a refused sign-in, and returns the refusal. It leaves out unknown addresses, with which anybody could fill the log.
func (s *SignIns) refuse(ctx context.Context, user org.User, why string, refusal error) error {
	if user.ID == "" {
		return refusal
	}
	entry := org.AuditEntry{Via: org.ViaConsole, Action: "user.sign_in_refused", Subject: user.Email, Detail: safetext.Line(why, limits.EventCharacters)}
	if err := s.db.Record(ctx, entry); err != nil {
		return err
	}
	return refusal
}
