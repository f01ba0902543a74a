package gitea

import (
	"context"
	"net/http"
	"slices"

	sdk "code.gitea.io/sdk/gitea"

	"flightroom/internal/domain/change"
	"flightroom/internal/limits"
	"flightroom/internal/providers/adapterkit"
)

const draftMark = "WIP: "

func pullRequest(pr *sdk.PullRequest) change.PullRequest {
	if pr == nil || pr.Head == nil || pr.Base == nil {
		return change.PullRequest{}
	}
	state := change.PullRequestOpen
	if pr.HasMerged {
		state = change.PullRequestMerged
	} else if pr.State == sdk.StateClosed {
		state = change.PullRequestClosed
	}
	return change.PullRequest{
		Number: int(pr.Index), URL: pr.HTMLURL, State: state, Draft: pr.Draft,
		Branch: pr.Head.Name, Base: pr.Base.Ref, Head: pr.Head.Sha, Author: username(pr.Poster),
	}
}

// Find asks by base and branch, which Gitea knows since 1.22. That answers with one
// pull request, which may be a closed one, so the newest open ones are searched too.
func (a *Adapter) Find(ctx context.Context, repo adapterkit.Repo, branch, base string) ([]change.PullRequest, error) {
	s, err := a.open(ctx)
	if err != nil {
		return nil, err
	}
	isOurs := func(pr *sdk.PullRequest) bool {
		return pr.State == sdk.StateOpen && pr.Head != nil && pr.Base != nil && pr.Head.Name == branch && pr.Head.RepoID == pr.Base.RepoID
	}
	pr, _, err := s.GetPullRequestByBaseHead(repo.Owner(), repo.Name, base, branch)
	if err == nil && isOurs(pr) {
		return []change.PullRequest{pullRequest(pr)}, nil
	}
	if err != nil && !adapterkit.Refused(err, http.StatusNotFound) {
		return nil, err
	}
	for n := 1; n != 0 && n <= limits.HostSearchPages; {
		open, response, err := s.ListRepoPullRequests(repo.Owner(), repo.Name, sdk.ListPullRequestsOptions{ListOptions: page(n), State: sdk.StateOpen})
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(open, isOurs); i >= 0 {
			return []change.PullRequest{pullRequest(open[i])}, nil
		}
		n = response.NextPage
	}
	return nil, nil
}

// ListOpen returns a page of the open pull requests.
func (a *Adapter) ListOpen(ctx context.Context, repo adapterkit.Repo, n int) (open []change.PullRequest, next int, err error) {
	s, err := a.open(ctx)
	if err != nil {
		return nil, 0, err
	}
	found, response, err := s.ListRepoPullRequests(repo.Owner(), repo.Name, sdk.ListPullRequestsOptions{ListOptions: page(n), State: sdk.StateOpen})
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
	s, err := a.open(ctx)
	if err != nil {
		return change.PullRequest{}, err
	}
	pr, _, err := s.CreatePullRequest(repo.Owner(), repo.Name, sdk.CreatePullRequestOption{Head: branch, Base: base, Title: text.MarkedTitle(draftMark), Body: text.Body})
	return pullRequest(pr), err
}

// Get returns a pull request and its body.
func (a *Adapter) Get(ctx context.Context, repo adapterkit.Repo, number int) (change.PullRequest, string, error) {
	s, err := a.open(ctx)
	if err != nil {
		return change.PullRequest{}, "", err
	}
	pr, _, err := s.GetPullRequest(repo.Owner(), repo.Name, int64(number))
	if err != nil {
		return change.PullRequest{}, "", err
	}
	return pullRequest(pr), pr.Body, nil
}

// Describe replaces the body.
func (a *Adapter) Describe(ctx context.Context, repo adapterkit.Repo, number int, body string) error {
	return a.edit(ctx, repo, number, sdk.EditPullRequestOption{Body: &body})
}

// Close closes a pull request.
func (a *Adapter) Close(ctx context.Context, repo adapterkit.Repo, number int) error {
	return a.edit(ctx, repo, number, sdk.EditPullRequestOption{State: new(sdk.StateClosed)})
}

func (a *Adapter) edit(ctx context.Context, repo adapterkit.Repo, number int, edit sdk.EditPullRequestOption) error {
	s, err := a.open(ctx)
	if err != nil {
		return err
	}
	_, _, err = s.EditPullRequest(repo.Owner(), repo.Name, int64(number), edit)
	return err
}
