package fault

import (
	"crypto/rand"
	"errors"
	"log/slog"
	"strings"
)

// ErrDiskFull marks an internal error whose cause people should know.
var ErrDiskFull = errors.New("the disk is full")

// Public returns what a person may be told about err. An internal error is
// logged here, once, and replaced by a reference to that line.
func Public(log *slog.Logger, err error) *Error {
	if e, ok := As(err); ok {
		return e
	}
	reference := Reference()
	log.Error("internal_error", "reference", reference, "error", err)
	if errors.Is(err, ErrDiskFull) {
		return New(Internal, "The database's disk is full, so this could not be saved. Nothing stored is lost. Ask an administrator to make room, and try again.").Because("disk_full")
	}
	return New(Internal, "Something went wrong inside Flightroom. An administrator can find it in the server log under reference %s.", reference)
}

// Reference returns a word that ties a message to its line in the log.
func Reference() string { return strings.ToLower(rand.Text()[:10]) }

// Status is the HTTP status that carries the code.
func (c Code) Status() int {
	switch c {
	case Unauthenticated:
		return 401
	case Forbidden, AINotAllowed, ModeNotAllowed:
		return 403
	case NotFound:
		return 404
	case Stale:
		return 412
	case TooLarge, RepositoryTooLarge:
		return 413
	case Invalid:
		return 422
	case RateLimited:
		return 429
	case HostUnreachable, RepositoryUnreachable, AIError:
		return 502
	case Internal:
		return 500
	default:
		return 409
	}
}
