package hostrepo

import (
	"cmp"
	"context"
	"slices"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
)

// Guard returns the reason why a base takes changes only by pull request, or
// nil. It asks the host, and fails if the host does not answer: protection does
// not stop a token that may bypass it, so we must.
func (r *Remote) Guard(ctx context.Context, t change.Target, hostDefault string) (*fault.Error, error) {
	if t.Base != cmp.Or(r.BaseBranch, hostDefault) && !slices.Contains(r.ApplyBranches, t.Base) {
		return fault.New(fault.ProtectedBranch, "Apply may not write %s of %s, as it is not among the repository's apply branches. Open a pull request instead.",
			t.Base, t.Name()).Because("not_an_apply_branch"), nil
	}
	guarded, err := r.Host.Protected(ctx, r.URL, t.Base)
	if f, ok := fault.As(err); ok {
		return nil, &fault.Error{Code: fault.HostUnreachable, Reason: f.Reason, RetryAfter: f.RetryAfter,
			Message: "The host did not say whether " + t.Base + " is protected. " + f.Message}
	}
	if err != nil || !guarded {
		return nil, err
	}
	return fault.New(fault.ProtectedBranch, "The branch %s of %s is protected. Open a pull request instead.", t.Base, t.Name()), nil
}

// Guarded foretells Guard's verdict, so that a job can show it before Apply is pressed.
func (r *Remote) Guarded(ctx context.Context, t change.Target) (bool, error) {
	hostDefault := t.Base
	if !t.DefaultBase && r.BaseBranch == "" {
		refs, err := r.Refs(ctx)
		if err != nil {
			return false, err
		}
		hostDefault = refs.Default
	}
	refusal, err := r.Guard(ctx, t, hostDefault)
	return refusal != nil, err
}
