package gitea

import (
	"cmp"
	"context"

	sdk "code.gitea.io/sdk/gitea"

	"flightroom/internal/change"
	"flightroom/internal/providers/hostapi"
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
		Branch: pr.Head.Name, Base: pr.Base.Ref, Head: pr.Head.Sha,
	}
}

// Find reads the open pull requests, since Gitea cannot filter them by branch.
func (a *Adapter) Find(ctx context.Context, repo hostapi.Repo, branch string) ([]change.PullRequest, error) {
	s, err := a.open(ctx)
	if err != nil {
		return nil, err
	}
	return hostapi.All(func(n int) ([]change.PullRequest, int, error) {
		open, response, err := s.ListRepoPullRequests(repo.Owner(), repo.Name, sdk.ListPullRequestsOptions{ListOptions: page(n), State: sdk.StateOpen})
		if err != nil {
			return nil, 0, err
		}
		for _, pr := range open {
			if pr.Head != nil && pr.Base != nil && pr.Head.Name == branch && pr.Head.RepoID == pr.Base.RepoID {
				return []change.PullRequest{pullRequest(pr)}, 0, nil
			}
		}
		return nil, response.NextPage, nil
	})
}

// Create opens a pull request.
func (a *Adapter) Create(ctx context.Context, repo hostapi.Repo, branch, base string, text hostapi.Text) (change.PullRequest, error) {
	s, err := a.open(ctx)
	if err != nil {
		return change.PullRequest{}, err
	}
	pr, _, err := s.CreatePullRequest(repo.Owner(), repo.Name, sdk.CreatePullRequestOption{Head: branch, Base: base, Title: text.MarkedTitle(draftMark), Body: text.Body})
	return pullRequest(pr), err
}

// Get returns a pull request and its body.
func (a *Adapter) Get(ctx context.Context, repo hostapi.Repo, number int) (change.PullRequest, string, error) {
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
func (a *Adapter) Describe(ctx context.Context, repo hostapi.Repo, number int, body string) error {
	return a.edit(ctx, repo, number, sdk.EditPullRequestOption{Body: &body})
}

// Close closes a pull request.
func (a *Adapter) Close(ctx context.Context, repo hostapi.Repo, number int) error {
	return a.edit(ctx, repo, number, sdk.EditPullRequestOption{State: new(sdk.StateClosed)})
}

func (a *Adapter) edit(ctx context.Context, repo hostapi.Repo, number int, edit sdk.EditPullRequestOption) error {
	s, err := a.open(ctx)
	if err != nil {
		return err
	}
	_, _, err = s.EditPullRequest(repo.Owner(), repo.Name, int64(number), edit)
	return err
}

// Comments joins the conversation and the reviews that were sent and not dismissed.
func (a *Adapter) Comments(ctx context.Context, repo hostapi.Repo, number int) (comments []change.Comment, err error) {
	s, err := a.open(ctx)
	if err != nil {
		return nil, err
	}
	// This list has no pages: it is always whole.
	general, _, generalErr := s.ListIssueComments(repo.Owner(), repo.Name, int64(number), sdk.ListIssueCommentOptions{})
	reviews, reviewsErr := all(func(p sdk.ListOptions) ([]*sdk.PullReview, *sdk.Response, error) {
		return s.ListPullReviews(repo.Owner(), repo.Name, int64(number), sdk.ListPullReviewsOptions{ListOptions: p})
	})
	if err := cmp.Or(generalErr, reviewsErr); err != nil {
		return nil, err
	}
	for _, c := range general {
		comments = append(comments, change.Comment{Author: username(c.Poster), Text: c.Body})
	}
	var onLines []*sdk.PullReviewComment
	for _, review := range reviews {
		if review.Dismissed || review.State == sdk.ReviewStatePending {
			continue
		}
		comments = append(comments, change.Comment{Author: username(review.Reviewer), Text: review.Body})
		if review.CodeCommentsCount > 0 {
			found, _, err := s.ListPullReviewComments(repo.Owner(), repo.Name, int64(number), review.ID)
			if err != nil {
				return nil, err
			}
			onLines = append(onLines, found...)
		}
	}
	return append(comments, unresolved(onLines)...), nil
}

// unresolved drops whole conversations: Gitea marks only the first comment of a resolved one.
func unresolved(onLines []*sdk.PullReviewComment) (comments []change.Comment) {
	type conversation struct {
		review        int64
		path          string
		line, oldLine uint64
	}
	of := func(c *sdk.PullReviewComment) conversation {
		return conversation{c.ReviewID, c.Path, c.LineNum, c.OldLineNum}
	}
	resolved := map[conversation]bool{}
	for _, c := range onLines {
		resolved[of(c)] = resolved[of(c)] || c.Resolver != nil
	}
	for _, c := range onLines {
		if !resolved[of(c)] {
			comments = append(comments, change.Comment{Author: username(c.Reviewer), Path: c.Path, Line: int(cmp.Or(c.LineNum, c.OldLineNum)), Text: c.Body})
		}
	}
	return comments
}

func username(user *sdk.User) string {
	if user == nil {
		return ""
	}
	return user.UserName
}
