// Package plaingit adapts a host that serves git over HTTP and has no API.
package plaingit

import (
	"context"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/providers"
)

// Host answers without the network, since there is nobody to ask.
type Host struct{ token string }

// New returns the host of an account.
func New(account providers.Account) Host { return Host{account.Token} }

// Check succeeds: the token can be tried only on a repository.
func (Host) Check(context.Context) error { return nil }

// Repositories fails, because git cannot list them.
func (Host) Repositories(context.Context, string) ([]providers.Repository, string, error) {
	return nil, "", fault.New(fault.Invalid, "A plain git host cannot list its repositories. Add each one by its address.")
}

// Login returns the token under a fixed username.
func (h Host) Login(context.Context, string) (providers.Login, error) {
	return providers.Login{Username: "flightroom", Token: h.token}, nil
}

// Protected is false: on this kind of host, the refusal of a push decides.
func (Host) Protected(context.Context, string, string) (bool, error) { return false, nil }

// RuleForName is empty, for the same reason.
func (Host) RuleForName(context.Context, string, string) (string, error) { return "", nil }

// OpenPullRequest fails with fault.PullRequestsUnsupported.
func (Host) OpenPullRequest(context.Context, string, providers.NewPullRequest) (change.PullRequest, error) {
	return change.PullRequest{}, unsupported()
}

// PullRequest fails with fault.PullRequestsUnsupported.
func (Host) PullRequest(context.Context, string, int) (change.PullRequest, error) {
	return change.PullRequest{}, unsupported()
}

// DescribePullRequest fails with fault.PullRequestsUnsupported.
func (Host) DescribePullRequest(context.Context, string, int, providers.PullRequestText) error {
	return unsupported()
}

// ClosePullRequest fails with fault.PullRequestsUnsupported.
func (Host) ClosePullRequest(context.Context, string, int) error { return unsupported() }

// Comments fails with fault.PullRequestsUnsupported.
func (Host) Comments(context.Context, string, int) ([]change.Comment, error) {
	return nil, unsupported()
}

// Checks says that nothing reported.
func (Host) Checks(context.Context, string, providers.Revision) (change.CI, error) {
	return change.Verdict(nil), nil
}

// Budgets is empty: git has no rate limit that it tells of.
func (Host) Budgets() []providers.Budget { return nil }

func unsupported() error {
	return fault.New(fault.PullRequestsUnsupported, "A plain git host has no pull requests. Apply the proposal, or merge its branch yourself.")
}
