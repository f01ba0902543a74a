// Package admin holds the operations on the organization's settings: users,
// projects, connections, repositories, AIs and policy. Each takes an actor and
// checks it, and writes its audit entry in the transaction of its change. Each
// change takes the versions that its caller has seen, and is refused if it is stale.
package admin

import (
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"unicode"

	"flightroom/internal/apply"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/hostrepo"
	"flightroom/internal/jobs"
	"flightroom/internal/limits"
	"flightroom/internal/outbound"
	"flightroom/internal/spend"
	"flightroom/internal/store"
)

// Service holds the operations. Those on users need only DB.
type Service struct {
	DB      *store.DB
	Remotes *hostrepo.Remotes
	// Jobs and Apply wind down the jobs of a project that is deleted.
	Jobs   *jobs.Service
	Apply  *apply.Service
	Client *http.Client
	Models spend.Models
	Log    *slog.Logger
	// Warm clones a repository in the background.
	Warm func(org.Repository)
}

// set replaces a field with a value that was given, and leaves it otherwise.
func set[T any](field, given *T) {
	if given != nil {
		*field = *given
	}
}

// cleanToken forgives the spaces and the scheme that come along when a token is pasted.
func cleanToken(what, pasted string) (org.Secret, error) {
	token := safetext.Trim(strings.TrimPrefix(safetext.Trim(pasted), "Bearer "))
	if len(token) > limits.SecretBytes || strings.ContainsFunc(token, func(r rune) bool { return r > unicode.MaxASCII || unicode.IsControl(r) }) {
		return "", fault.New(fault.Invalid, "The %s holds a line break or a character that none has, or is longer than %d KiB. Paste it again.", what, limits.SecretBytes/limits.KiB)
	}
	return org.Secret(token), nil
}

func cleanKey(what, pasted string) (org.Secret, error) {
	if len(pasted) > limits.SecretBytes {
		return "", fault.New(fault.Invalid, "The %s is longer than %d KiB.", what, limits.SecretBytes/limits.KiB)
	}
	return org.Secret(safetext.Trim(strings.ReplaceAll(pasted, "\r\n", "\n"))), nil
}

// inTheClear reports whether traffic to an address would cross a network unencrypted.
func inTheClear(address string) bool {
	u, err := url.Parse(address)
	return err != nil || u.Scheme != "https" && !outbound.IsLoopback(u)
}

// renamed starts the audit entry for a change that gave something a new name.
func renamed(from, to string) string {
	if from == "" || from == to {
		return ""
	}
	return "renamed from " + from + ", "
}
