package auth

import (
	"context"
	"encoding/json"
	"regexp"
	"strings"

	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/limits"
	"flightroom/internal/store"
)

// A command line signs in through the browser in three steps. It makes up a secret, and
// prints an address that holds the secret's hash. A person who is signed in allows that
// hash. The command line, which has been asking all along, then trades the secret for a token.
// So nothing is stored for a stranger, and the address alone gets nobody a token.

// LoginPath is the console's page for allowing a command line. A Challenge follows it.
const LoginPath = "/login/"

// ReasonNotAllowedYet marks the refusal that a command line gets until a person has allowed it.
const ReasonNotAllowedYet = "not_allowed_yet"

// Challenge is the hash of a command line's secret.
type Challenge string

// NewLogin returns a command line's secret, and the challenge that stands for it.
func NewLogin() (secret string, challenge Challenge) {
	secret = newSecret("")
	return secret, challengeOf(secret)
}

func challengeOf(secret string) Challenge { return Challenge(hashOf(secret)[:32]) }

var wholeChallenge = regexp.MustCompile(`^[0-9a-f]{32}$`)

// Check refuses a challenge that was not copied whole.
func (c Challenge) Check() error {
	if !wholeChallenge.MatchString(string(c)) {
		return fault.New(fault.NotFound, "This address is incomplete. Copy all of it from the terminal, or run flightroom login again.")
	}
	return nil
}

// Code is what the terminal and the page both show, for a person to compare. The challenge must pass Check.
func (c Challenge) Code() string { return strings.ToUpper(string(c[:4] + "-" + c[4:8])) }

// passHash cannot be that of another kind of pass, whatever challenge is sent.
func (c Challenge) passHash() string { return hashOf("login " + string(c)) }

// AllowLogin lets the command line behind a challenge collect a token of the actor's.
func (t Tokens) AllowLogin(ctx context.Context, actor org.Actor, challenge Challenge, n NewToken) error {
	if err := challenge.Check(); err != nil {
		return err
	}
	if actor.Via != org.ViaConsole {
		return fault.New(fault.Forbidden, "A command line is allowed in the console.")
	}
	wanted, err := json.Marshal(n)
	if err != nil {
		return err
	}
	return t.DB.WriteUsers(ctx, func(ctx context.Context, tx *store.Tx) error {
		if err := stillStands(ctx, tx, actor.User); err != nil {
			return err
		}
		if _, err := describe(ctx, tx.Queries, actor, actor.User, n); err != nil {
			return err
		}
		if err := tx.DeletePass(ctx, challenge.passHash()); err != nil {
			return err
		}
		pass := store.Pass{Kind: store.LoginPass, UserID: actor.ID, Detail: string(wanted), ExpiresAt: store.Now().Add(limits.LoginLife)}
		return tx.SavePass(ctx, challenge.passHash(), pass)
	})
}

// CollectLogin trades a command line's secret for its token, once. It takes no actor.
func (t Tokens) CollectLogin(ctx context.Context, secret string) (issued Issued, err error) {
	hash := challengeOf(secret).passHash()
	// Anybody may ask, so the users' lock is taken only once there is something to collect.
	if _, err := allowedLogin(ctx, t.DB.Queries, hash); err != nil {
		return Issued{}, err
	}
	err = t.DB.WriteUsers(ctx, func(ctx context.Context, tx *store.Tx) error {
		pass, err := allowedLogin(ctx, tx.Queries, hash)
		if err != nil {
			return err
		}
		user, err := tx.User(ctx, pass.UserID)
		if err != nil {
			return err
		}
		var wanted NewToken
		if err := json.Unmarshal([]byte(pass.Detail), &wanted); err != nil {
			return err
		}
		issued, err = issue(ctx, tx, inConsole(user), user, wanted)
		if err != nil {
			return err
		}
		return tx.DeletePass(ctx, hash)
	})
	return issued, err
}

func allowedLogin(ctx context.Context, q store.Queries, hash string) (store.Pass, error) {
	pass, err := q.Pass(ctx, store.LoginPass, hash)
	if fault.Is(err, fault.NotFound) {
		return pass, fault.New(fault.NotFound, "Nobody has allowed this command line in the console yet.").Because(ReasonNotAllowedYet)
	}
	return pass, err
}
