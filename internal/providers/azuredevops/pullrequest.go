package azuredevops

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/microsoft/azure-devops-go-api/azuredevops/v7/git"

	"flightroom/internal/domain/change"
	"flightroom/internal/limits"
	"flightroom/internal/providers/adapterkit"
)

func (s session) pullRequest(found *git.GitPullRequest) change.PullRequest {
	pr := value(found)
	state := change.PullRequestOpen
	switch value(pr.Status) {
	case git.PullRequestStatusValues.Completed:
		state = change.PullRequestMerged
	case git.PullRequestStatusValues.Abandoned:
		state = change.PullRequestClosed
	}
	number := value(pr.PullRequestId)
	// The reply's own URL is the API's, not the page's.
	link := fmt.Sprintf("%s/pullrequest/%d", s.web, number)
	return change.PullRequest{
		Number: number, URL: link, State: state, Draft: value(pr.IsDraft), Head: value(value(pr.LastMergeSourceCommit).CommitId),
		Branch: strings.TrimPrefix(value(pr.SourceRefName), heads), Base: strings.TrimPrefix(value(pr.TargetRefName), heads),
		Author: value(value(pr.CreatedBy).UniqueName),
	}
}

// Find returns the branch's active pull requests.
func (a *Adapter) Find(ctx context.Context, repo adapterkit.Repo, branch, _ string) (open []change.PullRequest, err error) {
	s := a.open(repo)
	found, err := s.git.GetPullRequests(ctx, git.GetPullRequestsArgs{
		Project: s.project, RepositoryId: s.name,
		SearchCriteria: &git.GitPullRequestSearchCriteria{SourceRefName: new(heads + branch), Status: &git.PullRequestStatusValues.Active},
	})
	for _, pr := range value(found) {
		if pr.ForkSource == nil {
			open = append(open, s.pullRequest(&pr))
		}
	}
	return open, err
}

// ListOpen returns a page of the active pull requests.
func (a *Adapter) ListOpen(ctx context.Context, repo adapterkit.Repo, n int) (open []change.PullRequest, next int, err error) {
	s := a.open(repo)
	found, err := s.git.GetPullRequests(ctx, git.GetPullRequestsArgs{
		Project: s.project, RepositoryId: s.name, Top: new(limits.HostPageSize), Skip: new((n - 1) * limits.HostPageSize),
		SearchCriteria: &git.GitPullRequestSearchCriteria{Status: &git.PullRequestStatusValues.Active},
	})
	for _, pr := range value(found) {
		open = append(open, s.pullRequest(&pr))
	}
	if len(open) == limits.HostPageSize {
		next = n + 1
	}
	return open, next, err
}

// Create opens a pull request.
func (a *Adapter) Create(ctx context.Context, repo adapterkit.Repo, branch, base string, text adapterkit.Text) (change.PullRequest, error) {
	s := a.open(repo)
	pr, err := s.git.CreatePullRequest(ctx, git.CreatePullRequestArgs{
		Project: s.project, RepositoryId: s.name,
		GitPullRequestToCreate: &git.GitPullRequest{
			SourceRefName: new(heads + branch), TargetRefName: new(heads + base), Title: &text.Title, Description: &text.Body, IsDraft: &text.Draft,
		},
	})
	return s.pullRequest(pr), err
}

// Get returns a pull request and its body.
func (a *Adapter) Get(ctx context.Context, repo adapterkit.Repo, number int) (change.PullRequest, string, error) {
	s := a.open(repo)
	pr, err := s.git.GetPullRequest(ctx, git.GetPullRequestArgs{Project: s.project, RepositoryId: s.name, PullRequestId: &number})
	return s.pullRequest(pr), value(value(pr).Description), err
}

// Describe replaces the body.
func (a *Adapter) Describe(ctx context.Context, repo adapterkit.Repo, number int, body string) error {
	return a.open(repo).edit(ctx, number, &git.GitPullRequest{Description: &body})
}

// Close abandons a pull request.
func (a *Adapter) Close(ctx context.Context, repo adapterkit.Repo, number int) error {
	return a.open(repo).edit(ctx, number, &git.GitPullRequest{Status: &git.PullRequestStatusValues.Abandoned})
}

func (s session) edit(ctx context.Context, number int, edit *git.GitPullRequest) error {
	_, err := s.git.UpdatePullRequest(ctx, git.UpdatePullRequestArgs{Project: s.project, RepositoryId: s.name, PullRequestId: &number, GitPullRequestToUpdate: edit})
	return err
}

var settled = []git.CommentThreadStatus{"fixed", "wontFix", "closed", "byDesign"}

// Comments returns what people wrote in threads that are not settled.
func (a *Adapter) Comments(ctx context.Context, repo adapterkit.Repo, number int) (comments []change.Comment, err error) {
	s := a.open(repo)
	threads, err := s.git.GetThreads(ctx, git.GetThreadsArgs{Project: s.project, RepositoryId: s.name, PullRequestId: &number})
	for _, thread := range value(threads) {
		if value(thread.IsDeleted) || slices.Contains(settled, value(thread.Status)) {
			continue
		}
		at := value(thread.ThreadContext)
		for _, c := range value(thread.Comments) {
			if value(c.IsDeleted) || value(c.CommentType) == git.CommentTypeValues.System {
				continue
			}
			comments = append(comments, change.Comment{
				Author: value(value(c.Author).DisplayName),
				Path:   strings.TrimPrefix(value(at.FilePath), "/"),
				Line:   value(value(cmp.Or(at.RightFileStart, at.LeftFileStart)).Line),
				Text:   value(c.Content),
			})
		}
	}
	return comments, err
}
