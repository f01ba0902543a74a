package auth

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/crypto/argon2"
	"golang.org/x/text/unicode/norm"

	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/limits"
)

// hasher stretches passwords with argon2id, a few at a time, so that its memory
// does not grow with the number of people trying.
type hasher struct{ admitted, running chan struct{} }

func newHasher() hasher {
	return hasher{make(chan struct{}, limits.HashesWaiting), make(chan struct{}, limits.HashesAtOnce)}
}

// admit takes a place in the queue, or refuses at once.
func (h hasher) admit() (leave func(), err error) {
	select {
	case h.admitted <- struct{}{}:
		return func() { <-h.admitted }, nil
	default:
		busy := fault.New(fault.RateLimited, "Too many people are signing in right now. Try again in a moment.")
		busy.RetryAfter = 2 * time.Second
		return nil, busy
	}
}

// cost is stored with each hash, so that it can be raised later.
type cost struct{ memory, passes uint32 }

const costFormat = "m=%d,t=%d,p=1"

var currentCost = cost{limits.HashKiB, 2}

// derive returns a hash in the PHC string format. Keyboards differ in how they
// compose accents, and pasting brings spaces along; neither makes another password.
func (h hasher) derive(ctx context.Context, password string, salt []byte, c cost) (string, error) {
	select {
	case h.running <- struct{}{}:
		defer func() { <-h.running }()
	case <-ctx.Done():
		return "", ctx.Err()
	}
	key := argon2.IDKey([]byte(norm.NFC.String(safetext.Trim(password))), salt, c.passes, c.memory, 1, 32)
	encode := base64.RawStdEncoding.EncodeToString
	return fmt.Sprintf("$argon2id$v=%d$"+costFormat+"$%s$%s", argon2.Version, c.memory, c.passes, encode(salt), encode(key)), nil
}

// hash checks a new password and returns what to store.
func (h hasher) hash(ctx context.Context, password string) (string, error) {
	if n := utf8.RuneCountInString(safetext.Trim(password)); n < limits.LeastPasswordCharacters || n > limits.MostPasswordCharacters {
		return "", fault.New(fault.Invalid, "A password has %d to %d characters. A few unrelated words make a good one.",
			limits.LeastPasswordCharacters, limits.MostPasswordCharacters)
	}
	leave, err := h.admit()
	if err != nil {
		return "", err
	}
	defer leave()
	return h.derive(ctx, password, []byte(rand.Text()), currentCost)
}

// matches takes as long with no stored hash as with one, so that time does not tell who has an account.
func (h hasher) matches(ctx context.Context, password, stored string) (bool, error) {
	c := currentCost
	salt := []byte("nobody has this salt")
	if parts := strings.Split(stored, "$"); len(parts) == 6 {
		_, err := fmt.Sscanf(parts[3], costFormat, &c.memory, &c.passes)
		if err == nil {
			salt, err = base64.RawStdEncoding.DecodeString(parts[4])
		}
		if err != nil {
			return false, fmt.Errorf("read a password's hash: %w", err)
		}
	}
	derived, err := h.derive(ctx, password, salt, c)
	return err == nil && subtle.ConstantTimeCompare([]byte(derived), []byte(stored)) == 1, err
}
