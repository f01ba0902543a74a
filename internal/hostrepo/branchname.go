package hostrepo

import (
	"context"

	"flightroom/internal/domain/fault"
)

// NeedUnprotectedName refuses a name for a new branch if the host would protect
// it, since a protected branch's CI gets the secrets that are kept from all others.
func (r *Remote) NeedUnprotectedName(ctx context.Context, branch string) error {
	rule, err := r.Host.RuleForName(ctx, r.URL, branch)
	if err != nil || rule == "" {
		return err
	}
	return fault.New(fault.PushRefused, "Nothing was pushed to %s, because the host would protect the branch %s (%s), and protected branches get CI's secrets. "+
		"Leave proposals' branches out of that rule, and retry the push.", r.Name, branch, rule).Because("protected_name")
}
