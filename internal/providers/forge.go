package providers

import (
	"context"

	"flightroom/internal/domain/change"
)

// Forge is what a Host can do besides if it knows people, reviews and issues, as
// all but plain git do. Its methods make Host's promises, unless they say otherwise.
type Forge interface {
	People
	Reviewing
	Issues
}

// Identity is an account on a host.
type Identity struct {
	// ID stays when the account is renamed. It is empty for a GitHub App.
	ID    string
	Login string
}

// OAuth is where people sign in to a host, and what Flightroom asks them for.
type OAuth struct {
	AuthorizeURL, TokenURL string
	Scopes                 []string
}

// People tells of the account that a Host was opened with.
type People interface {
	Identify(ctx context.Context) (Identity, error)
	// MayWrite reports whether the account may push to the repository. One that is hidden from it is a no.
	MayWrite(ctx context.Context, repository string) (bool, error)
	// OAuth takes a tenant, which only Azure DevOps has.
	OAuth(ctx context.Context, tenant string) (OAuth, error)
}

// Reviewing is the part of a pull request's life that belongs to people.
type Reviewing interface {
	// NeedsApproval reports whether a merge into the branch needs somebody's
	// approval. It is also true of a protected branch of which the host does not say.
	NeedsApproval(ctx context.Context, repository, branch string) (bool, error)
	// Form returns the address of the host's own form for a pull request, filled in as far as the host allows.
	Form(ctx context.Context, repository string, pr NewPullRequest) (string, error)
	// FindPullRequests returns the open ones from a branch of the repository itself, whoever opened them.
	FindPullRequests(ctx context.Context, repository, branch, base string) ([]change.PullRequest, error)
	// Reviews returns the standing verdicts of the repository's own people.
	Reviews(ctx context.Context, repository string, number int) (change.Reviews, error)
	AddLabel(ctx context.Context, repository string, number int, label string) error
	RequestReview(ctx context.Context, repository string, number int, reviewer string) error
}

// Thread is the conversation under an issue or a pull request.
type Thread struct {
	Number      int  `json:"number"`
	PullRequest bool `json:"pull_request,omitempty"`
}

// Issues reads and answers what people write on the host.
type Issues interface {
	// Issue returns an issue's words as its page shows them. It fails with fault.Invalid if the number is not an ordinary issue's.
	Issue(ctx context.Context, repository string, number int) (change.Issue, error)
	// Reply adds a comment in which nothing acts. It is not safe to repeat.
	Reply(ctx context.Context, repository string, thread Thread, text string) error
}

// Command is the word with which a comment on the host addresses Flightroom.
const Command = "/flightroom"
