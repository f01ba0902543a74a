package github

import (
	"cmp"
	"context"
	"net/http"

	gh "github.com/google/go-github/v62/github"

	"flightroom/internal/change"
	"flightroom/internal/providers/hostapi"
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
		Branch: pr.GetHead().GetRef(), Base: pr.GetBase().GetRef(), Head: pr.GetHead().GetSHA(),
	}
}

// Find returns the branch's open pull requests.
func (a *Adapter) Find(ctx context.Context, repo hostapi.Repo, branch string) (open []change.PullRequest, err error) {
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

// Create opens a pull request.
func (a *Adapter) Create(ctx context.Context, repo hostapi.Repo, branch, base string, text hostapi.Text) (change.PullRequest, error) {
	s, err := a.open(ctx, repo)
	if err != nil {
		return change.PullRequest{}, err
	}
	pr, _, err := s.PullRequests.Create(ctx, s.owner, s.name, &gh.NewPullRequest{Head: &branch, Base: &base, Title: &text.Title, Body: &text.Body, Draft: &text.Draft})
	return pullRequest(pr), err
}

// Get returns a pull request and its body.
func (a *Adapter) Get(ctx context.Context, repo hostapi.Repo, number int) (change.PullRequest, string, error) {
	s, err := a.open(ctx, repo)
	if err != nil {
		return change.PullRequest{}, "", err
	}
	pr, _, err := s.PullRequests.Get(ctx, s.owner, s.name, number)
	return pullRequest(pr), pr.GetBody(), err
}

// Describe replaces the body.
func (a *Adapter) Describe(ctx context.Context, repo hostapi.Repo, number int, body string) error {
	return a.edit(ctx, repo, number, &gh.PullRequest{Body: &body})
}

// Close closes a pull request.
func (a *Adapter) Close(ctx context.Context, repo hostapi.Repo, number int) error {
	return a.edit(ctx, repo, number, &gh.PullRequest{State: new("closed")})
}

func (a *Adapter) edit(ctx context.Context, repo hostapi.Repo, number int, edit *gh.PullRequest) error {
	s, err := a.open(ctx, repo)
	if err != nil {
		return err
	}
	_, _, err = s.PullRequests.Edit(ctx, s.owner, s.name, number, edit)
	return err
}

// Comments joins GitHub's three lists, and leaves out bots.
func (a *Adapter) Comments(ctx context.Context, repo hostapi.Repo, number int) ([]change.Comment, error) {
	s, err := a.open(ctx, repo)
	if err != nil {
		return nil, err
	}
	general, generalErr := all(func(p gh.ListOptions) ([]*gh.IssueComment, *gh.Response, error) {
		return s.Issues.ListComments(ctx, s.owner, s.name, number, &gh.IssueListCommentsOptions{ListOptions: p})
	})
	reviews, reviewsErr := all(func(p gh.ListOptions) ([]*gh.PullRequestReview, *gh.Response, error) {
		return s.PullRequests.ListReviews(ctx, s.owner, s.name, number, &p)
	})
	onLines, linesErr := s.unresolved(ctx, number)
	if err := cmp.Or(generalErr, reviewsErr, linesErr); err != nil {
		return nil, err
	}
	var comments []change.Comment
	add := func(author *gh.User, comment change.Comment) {
		if comment.Author = author.GetLogin(); author.GetType() != "Bot" {
			comments = append(comments, comment)
		}
	}
	for _, c := range general {
		add(c.GetUser(), change.Comment{Text: c.GetBody()})
	}
	for _, r := range reviews {
		if r.GetState() != "DISMISSED" && r.GetState() != "PENDING" {
			add(r.GetUser(), change.Comment{Text: r.GetBody()})
		}
	}
	for _, c := range onLines {
		add(c.GetUser(), change.Comment{Path: c.GetPath(), Line: cmp.Or(c.GetLine(), c.GetOriginalLine()), Text: c.GetBody()})
	}
	return comments, nil
}

func (s session) unresolved(ctx context.Context, number int) (open []*gh.PullRequestComment, err error) {
	comments, err := all(func(p gh.ListOptions) ([]*gh.PullRequestComment, *gh.Response, error) {
		return s.PullRequests.ListComments(ctx, s.owner, s.name, number, &gh.PullRequestListCommentsOptions{ListOptions: p})
	})
	if len(comments) == 0 {
		return nil, err
	}
	found, err := graphList(ctx, s, threadsQuery, number, func(r threads) connection[thread] { return r.PullRequest.ReviewThreads })
	// Where GraphQL is closed to us, too many remarks are better than none.
	if err != nil && !hostapi.Refused(err, http.StatusForbidden, http.StatusNotFound) {
		return nil, err
	}
	resolved := map[int64]bool{}
	for _, t := range found {
		for _, first := range t.Comments.Nodes {
			resolved[first.ID] = t.IsResolved
		}
	}
	for _, c := range comments {
		if !resolved[cmp.Or(c.GetInReplyTo(), c.GetID())] {
			open = append(open, c)
		}
	}
	return open, nil
}

// Only GraphQL says whether a thread is resolved.
const threadsQuery = `query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) { reviewThreads(first: 100, after: $after) {
    pageInfo { hasNextPage endCursor }
    nodes { isResolved comments(first: 1) { nodes { fullDatabaseId } } }
  } } }
}`

type thread struct {
	IsResolved bool
	Comments   struct {
		Nodes []struct {
			ID int64 `json:"fullDatabaseId,string"`
		}
	}
}

type threads struct {
	PullRequest struct{ ReviewThreads connection[thread] }
}
