// Package providers is the contract between Flightroom and a git host's API,
// with the rules that hold on every host. Each package below it adapts one host.
package providers

import (
	"context"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/org"
)

// Account is a way into one host.
type Account struct {
	Kind org.HostKind
	// URL is the host's web address, as CleanHostURL returns it.
	URL   string
	Token string
	// FromOAuth marks a token that some hosts want sent in another way.
	FromOAuth bool
	// AppID and AppKey, a PEM private key, stand in for Token on GitHub.
	AppID  int64
	AppKey string
}

// Repository is a repository on a host.
type Repository struct {
	// Name is the last part of its address, decoded and without ".git".
	Name     string `json:"name"`
	CloneURL string `json:"url"`
}

// Login is what git sends as basic authentication.
type Login struct {
	Username string
	Token    string
}

// NewPullRequest is a pull request to open. The adapter neutralizes its text
// and fits it to the host's limits, cutting Body and never Footer.
type NewPullRequest struct {
	Branch string
	Base   string
	Text   PullRequestText
	// BranchIsNew spares the search for a pull request before the first try. The host still refuses a second one.
	BranchIsNew bool
	Draft       bool
}

// PullRequestText is what a pull request says.
type PullRequestText struct {
	Title string
	Body  string
	// Template is the repository's own. It follows Body, which gives way to it.
	Template string
	// Closes is the number of an issue of the same repository that a merge resolves, or zero.
	Closes int
	// Footer says who asked, and links to the job and to sibling pull requests.
	Footer string
}

// Revision is a pushed commit whose checks are wanted.
type Revision struct {
	Commit string
	Branch string
	// PullRequest is zero while none is open.
	PullRequest int
}

// Host is one host's API. A repository is named by its clone URL, as
// CleanRepositoryURL returns it. Every method uses the network, is safe to
// repeat and safe for concurrent use, and fails with a *fault.Error.
type Host interface {
	// Check confirms that the host accepts the account.
	Check(ctx context.Context) error
	// Repositories lists one page of what the account can reach. The first
	// cursor is empty, and so is the one after the last page.
	Repositories(ctx context.Context, cursor string) (page []Repository, next string, err error)
	// Login returns credentials for git that are good for at least some minutes.
	Login(ctx context.Context, repository string) (Login, error)
	// Protected reports whether the host guards the branch against direct
	// pushes, whether or not this account could bypass the guard.
	Protected(ctx context.Context, repository, branch string) (bool, error)
	// RuleForName names the rule that would protect a branch which does not exist
	// yet. It is empty if there is none, or if the host shows this account no such rules.
	RuleForName(ctx context.Context, repository, branch string) (string, error)
	// OpenPullRequest returns the branch's open pull request, creating it if needed.
	OpenPullRequest(ctx context.Context, repository string, pr NewPullRequest) (change.PullRequest, error)
	PullRequest(ctx context.Context, repository string, number int) (change.PullRequest, error)
	// DescribePullRequest replaces the body, unless somebody has edited it. The title stays.
	DescribePullRequest(ctx context.Context, repository string, number int, text PullRequestText) error
	ClosePullRequest(ctx context.Context, repository string, number int) error
	// Comments returns what the repository's own people wrote in review and have not resolved.
	Comments(ctx context.Context, repository string, number int) ([]change.Comment, error)
	// Checks returns CI's verdict on exactly that commit, with the logs of failed checks.
	// With an error the verdict is change.CIUnknown, and holds that error.
	Checks(ctx context.Context, repository string, revision Revision) (change.CI, error)
	// Budgets returns the allowances that have been used so far. It alone uses no network.
	Budgets() []Budget
}
