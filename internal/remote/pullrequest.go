package remote

import (
	"context"

	"flightroom/internal/change"
	"flightroom/internal/fault"
	"flightroom/internal/providers"
)

const reasonNotOurs = "not_ours"

// PullRequest returns where a proposal's pull request stands. Ask this before
// acting on its number: after a change of address, that may be somebody else's.
func (r *Remote) PullRequest(ctx context.Context, p *change.Proposal) (change.PullRequest, error) {
	now, err := r.Host.PullRequest(ctx, r.URL, p.PullRequest.Number)
	if err == nil && now.URL != p.PullRequest.URL && now.Branch != p.Branch {
		return change.PullRequest{}, fault.New(fault.WrongState,
			"The address of %s has changed, and the proposal's pull request is not at the new one. Put the address back, or discard the proposal.", r.Name).Because(reasonNotOurs)
	}
	return now, err
}

// IsLeftBehind reports whether PullRequest failed because the repository's address does not lead to it.
func IsLeftBehind(err error) bool {
	f, ok := fault.As(err)
	return ok && (f.Reason == reasonNotOurs || f.Reason == providers.ReasonNotFound || f.Code == fault.PullRequestsUnsupported)
}

// NeedOpen fails if a proposal's pull request has been merged or closed since
// it was last polled. A proposal without one needs no network.
func (r *Remote) NeedOpen(ctx context.Context, p *change.Proposal) error {
	if !p.Pending() || p.PullRequest == nil {
		return nil
	}
	now, err := r.PullRequest(ctx, p)
	if err == nil && now.State != change.PullRequestOpen {
		return fault.New(fault.WrongState, "The pull request for %s has been %s, so its proposal is decided. Ask for anything more in a new job.", r.Name, now.State)
	}
	return err
}

// ClosePullRequest closes a proposal's pull request if it has an open one, and fails if that has been merged.
func (r *Remote) ClosePullRequest(ctx context.Context, p *change.Proposal) error {
	if !p.Pending() || p.PullRequest == nil {
		return nil
	}
	now, err := r.PullRequest(ctx, p)
	switch {
	case err != nil || now.State == change.PullRequestClosed:
		return err
	case now.State == change.PullRequestMerged:
		return fault.New(fault.WrongState, "The pull request for %s has been merged, so it cannot be discarded. Revert it instead.", r.Name)
	}
	return r.Host.ClosePullRequest(ctx, r.URL, now.Number)
}
