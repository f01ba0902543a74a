package hostrepo

import (
	"context"
	"errors"

	"flightroom/internal/domain/fault"
)

// AsAnswer spells git's faults in the code that answers a request.
func AsAnswer(err error) error {
	if errors.Is(err, context.DeadlineExceeded) {
		return fault.New(fault.HostUnreachable, "The host took too long. Try again; nothing will be done twice.")
	}
	f, ok := fault.As(err)
	if !ok || f.Code != fault.RepositoryUnreachable && f.Code != fault.RepositoryEmpty {
		return err
	}
	spelled := *f
	spelled.Code = fault.HostUnreachable
	if IsRemoved(err) {
		spelled.Code = fault.WrongState
	}
	return &spelled
}
