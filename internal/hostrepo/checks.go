package hostrepo

import (
	"context"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/secrets"
	"flightroom/internal/providers"
)

// CI returns CI's verdict on a proposal's commit, with its logs masked. If the host does not say, the verdict is unknown.
func (r *Remote) CI(ctx context.Context, p *change.Proposal) change.CI {
	revision := providers.Revision{Commit: p.Commit, Branch: p.Branch}
	if p.PullRequest != nil {
		revision.PullRequest = p.PullRequest.Number
	}
	ci, _ := r.Host.Checks(ctx, r.URL, revision) // The verdict holds the error.
	for i := range ci.Checks {
		ci.Checks[i].Log = secrets.Mask(ci.Checks[i].Log)
	}
	return ci
}
