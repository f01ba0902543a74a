package gitea

import (
	"cmp"
	"context"
	"slices"
	"sync"

	sdk "code.gitea.io/sdk/gitea"

	"flightroom/internal/domain/change"
	"flightroom/internal/providers/adapterkit"
)

// Comments leaves out those on a public repository whose authors may not write to it.
func (a *Adapter) Comments(ctx context.Context, repo adapterkit.Repo, number int) (comments []change.Comment, err error) {
	s, err := a.open(ctx)
	if err != nil {
		return nil, err
	}
	written, err := s.comments(repo, number)
	if err != nil {
		return nil, err
	}
	standing := s.standing(repo)
	for _, comment := range written {
		counts, err := standing(comment.Author)
		if err != nil {
			return nil, err
		}
		if counts {
			comments = append(comments, comment)
		}
	}
	return comments, nil
}

// standing returns a test of whether a login belongs to the repository.
func (s session) standing(repo adapterkit.Repo) func(string) (bool, error) {
	isPrivate := func() (bool, error) {
		found, _, err := s.GetRepo(repo.Owner(), repo.Name)
		return err == nil && (found.Private || found.Owner != nil && found.Owner.Visibility == sdk.VisibleTypePrivate), err
	}
	// Only an administrator may ask about somebody's rights, but anybody who can be assigned an issue may write.
	writers := sync.OnceValues(func() ([]*sdk.User, error) {
		users, _, err := s.GetAssignees(repo.Owner(), repo.Name)
		return users, err
	})
	return adapterkit.Standing(isPrivate, func(author string) (bool, error) {
		users, err := writers()
		return slices.ContainsFunc(users, func(user *sdk.User) bool { return username(user) == author }), err
	})
}

// comments joins the conversation and the reviews that were sent and not dismissed.
func (s session) comments(repo adapterkit.Repo, number int) (comments []change.Comment, err error) {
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
