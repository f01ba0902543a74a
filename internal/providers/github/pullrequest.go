package github

import (
	"context"

	gh "github.com/google/go-github/v62/github"

	"flightroom/internal/domain/change"
	"flightroom/internal/providers/adapterkit"
)

func pullRequest(pr *gh.PullRequest) change.PullRequest {
	state := change.PullRequestOpen
	if pr.GetState() == "closed" {
		state = change.PullRequestClosed
		// Lists leave "merged" out.
		if pr.GetMerged() || pr.MergedAt != nil {
			state = change.PullRequestMerged
		}
	}
	return change.PullRequest{
		Number: pr.GetNumber(), URL: pr.GetHTMLURL(), State: state, Draft: pr.GetDraft(),
		Branch: pr.GetHead().GetRef(), Base: pr.GetBase().GetRef(), Head: pr.GetHead().GetSHA(), Author: pr.GetUser().GetLogin(),
	}
}

// Find returns the branch's open pull requests.
func (a *Adapter) Find(ctx context.Context, repo adapterkit.Repo, branch, _ string) (open []change.PullRequest, err error) {
	s, err := a.open(ctx, repo)
	if err != nil {
		return nil, err
	}
	// Without the owner GitHub ignores the filter.
	found, _, err := s.PullRequests.List(ctx, s.owner, s.name, &gh.PullRequestListOptions{State: "open", Head: repo.Owner() + ":" + branch})
	for _, pr := range found {
		if pr.GetHead().GetRef() == branch {
			open = append(open, pullRequest(pr))
		}
	}
	return open, err
}

// ListOpen returns a page of the open pull requests.
func (a *Adapter) ListOpen(ctx context.Context, repo adapterkit.Repo, n int) (open []change.PullRequest, next int, err error) {
	s, err := a.open(ctx, repo)
	if err != nil {
		return nil, 0, err
	}
	found, response, err := s.PullRequests.List(ctx, s.owner, s.name, &gh.PullRequestListOptions{State: "open", ListOptions: page(n)})
	if err != nil {
		return nil, 0, err
	}
	for _, pr := range found {
		open = append(open, pullRequest(pr))
	}
	return open, response.NextPage, nil
}

// Create opens a pull request.
func (a *Adapter) Create(ctx context.Context, repo adapterkit.Repo, branch, base string, text adapterkit.Text) (change.PullRequest, error) {
	s, err := a.open(ctx, repo)
	if err != nil {
		return change.PullRequest{}, err
	}
	pr, _, err := s.PullRequests.Create(ctx, s.owner, s.name, &gh.NewPullRequest{Head: &branch, Base: &base, Title: &text.Title, Body: &text.Body, Draft: &text.Draft})
	return pullRequest(pr), err
}

// Get returns a pull request and its body.
func (a *Adapter) Get(ctx context.Context, repo adapterkit.Repo, number int) (change.PullRequest, string, error) {
	s, err := a.open(ctx, repo)
	if err != nil {
		return change.PullRequest{}, "", err
	}
	pr, _, err := s.PullRequests.Get(ctx, s.owner, s.name, number)
	return pullRequest(pr), pr.GetBody(), err
}

// Describe replaces the body.
func (a *Adapter) Describe(ctx context.Context, repo adapterkit.Repo, number int, body string) error {
	return a.edit(ctx, repo, number, &gh.PullRequest{Body: &body})
}

// Close closes a pull request.
func (a *Adapter) Close(ctx context.Context, repo adapterkit.Repo, number int) error {
	return a.edit(ctx, repo, number, &gh.PullRequest{State: new("closed")})
}

func (a *Adapter) edit(ctx context.Context, repo adapterkit.Repo, number int, edit *gh.PullRequest) error {
	s, err := a.open(ctx, repo)
	if err != nil {
		return err
	}
	_, _, err = s.PullRequests.Edit(ctx, s.owner, s.name, number, edit)
	return err
}
