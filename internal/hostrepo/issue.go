package hostrepo

import (
	"context"
	"time"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/domain/secrets"
	"flightroom/internal/limits"
	"flightroom/internal/providers"
)

// IssueNumber returns the number of the issue whose page was pasted, or zero if it is not one of the repository's.
func (r *Remote) IssueNumber(pasted string) int {
	return providers.IssueNumber(r.remotes.Account(r.connection), r.URL, pasted)
}

// SharesIssues reports whether the repository's issues are also those of its neighbours.
func (r *Remote) SharesIssues() bool { return r.connection.Provider == org.AzureDevOps }

// Issue reads one of the repository's issues, with its secrets masked.
func (r *Remote) Issue(ctx context.Context, number int) (*change.Issue, error) {
	issue, err := r.Forge.Issue(ctx, r.URL, number)
	if err != nil {
		return nil, err
	}
	issue.RepositoryID = r.ID
	issue.Title = secrets.Mask(issue.Title)
	// Masking comes first, as cutting could leave half a key.
	issue.Text = safetext.Cut(secrets.Mask(issue.Text), limits.IssueCharacters)
	return &issue, nil
}

// Announces reports whether the host has lately told of its news by webhook, so that polls can be few.
func (r *Remote) Announces(ctx context.Context) bool {
	if r.connection.HookSecret == "" {
		return false
	}
	last, err := r.remotes.db.HookDelivery(ctx, r.ConnectionID)
	return err == nil && time.Since(last.At) < limits.HookTrust
}
