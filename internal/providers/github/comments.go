package github

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	gh "github.com/google/go-github/v62/github"

	"flightroom/internal/domain/change"
	"flightroom/internal/providers/adapterkit"
)

// remark is a comment from any of GitHub's three lists.
type remark struct {
	change.Comment
	author      *gh.User
	association string
}

// Comments leaves out strangers, and all that bots write but their threads on lines.
func (a *Adapter) Comments(ctx context.Context, repo adapterkit.Repo, number int) ([]change.Comment, error) {
	s, err := a.open(ctx, repo)
	if err != nil {
		return nil, err
	}
	remarks, err := s.remarks(ctx, number)
	if err != nil {
		return nil, err
	}
	belongs := s.standing(ctx)
	var comments []change.Comment
	for _, r := range remarks {
		r.Author = r.author.GetLogin()
		counts := r.Path != "" // An app can write only where it is installed.
		if r.author.GetType() != "Bot" {
			counts, err = belongs(r.Author, r.association)
		}
		if err != nil {
			return nil, err
		}
		if counts {
			comments = append(comments, r.Comment)
		}
	}
	return comments, nil
}

// standing returns a test of whether somebody belongs to the repository.
func (s session) standing(ctx context.Context) func(login, association string) (bool, error) {
	ask := adapterkit.Standing(func() (bool, error) { return s.isPrivate(ctx) }, func(login string) (bool, error) { return s.mayWrite(ctx, login) })
	return func(login, association string) (bool, error) {
		if slices.Contains([]string{"", "OWNER", "MEMBER", "COLLABORATOR"}, association) {
			return true, nil
		}
		// A member who has not made that public looks like a stranger to a token without the right to list members.
		return ask(login)
	}
}

func (s session) isPrivate(ctx context.Context) (bool, error) {
	repository, _, err := s.Repositories.Get(ctx, s.owner, s.name)
	return repository.GetPrivate(), err
}

func (s session) mayWrite(ctx context.Context, login string) (bool, error) {
	level, _, err := s.Repositories.GetPermissionLevel(ctx, s.owner, s.name, login)
	return level.GetPermission() == "admin" || level.GetPermission() == "write", err
}

func (s session) remarks(ctx context.Context, number int) (remarks []remark, err error) {
	general, err := all(func(p gh.ListOptions) ([]*gh.IssueComment, *gh.Response, error) {
		return s.Issues.ListComments(ctx, s.owner, s.name, number, &gh.IssueListCommentsOptions{ListOptions: p})
	})
	if err != nil {
		return nil, err
	}
	for _, c := range general {
		remarks = append(remarks, remark{change.Comment{Text: c.GetBody()}, c.GetUser(), c.GetAuthorAssociation()})
	}
	reviews, err := all(func(p gh.ListOptions) ([]*gh.PullRequestReview, *gh.Response, error) {
		return s.PullRequests.ListReviews(ctx, s.owner, s.name, number, &p)
	})
	if err != nil {
		return nil, err
	}
	for _, r := range reviews {
		if r.GetState() != "DISMISSED" && r.GetState() != "PENDING" {
			remarks = append(remarks, remark{change.Comment{Text: r.GetBody()}, r.GetUser(), r.GetAuthorAssociation()})
		}
	}
	onLines, err := s.unresolved(ctx, number)
	for _, c := range onLines {
		comment := change.Comment{Path: c.GetPath(), Line: cmp.Or(c.GetLine(), c.GetOriginalLine()), Text: c.GetBody()}
		remarks = append(remarks, remark{comment, c.GetUser(), c.GetAuthorAssociation()})
	}
	return remarks, err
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
	if err != nil && !adapterkit.Refused(err, http.StatusForbidden, http.StatusNotFound) {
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
