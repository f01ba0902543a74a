package jobs

import (
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/domain/secrets"
	"flightroom/internal/limits"
)

func (s *Service) comments(ctx context.Context, job *change.Job, f FollowUp) ([]change.Comment, error) {
	tooLong := func(c change.Comment) bool {
		return utf8.RuneCountInString(c.Text) > limits.CommentCharacters || len(c.Path) > limits.PathBytes
	}
	if len(f.Comments) > limits.CommentsPerTurn || slices.ContainsFunc(f.Comments, tooLong) {
		return nil, fault.New(fault.Invalid, "A follow-up takes at most %d comments of %d characters.", limits.CommentsPerTurn, limits.CommentCharacters)
	}
	comments := slices.Clone(f.Comments)
	if f.ReviewComments {
		pulled, err := s.reviewComments(ctx, job)
		if err != nil {
			return nil, err
		}
		comments = append(comments, pulled[:min(len(pulled), limits.CommentsPerTurn)]...)
	}
	for i, c := range comments {
		comments[i] = clean(c)
	}
	return slices.DeleteFunc(comments, func(c change.Comment) bool { return c.Text == "" }), nil
}

func clean(c change.Comment) change.Comment {
	return change.Comment{
		Author: safetext.Line(c.Author, limits.NameCharacters), Path: safetext.Line(c.Path, limits.PathBytes), Line: c.Line,
		Text: safetext.Cut(secrets.Mask(safetext.Trim(c.Text)), limits.CommentCharacters),
	}
}

func (s *Service) reviewComments(ctx context.Context, job *change.Job) ([]change.Comment, error) {
	var comments []change.Comment
	for _, t := range job.Targets {
		if !t.Proposal.Pending() || t.Proposal.PullRequest == nil {
			continue
		}
		repository, err := s.remotes.Of(ctx, t)
		if err != nil {
			return nil, err
		}
		if err := repository.NeedOpen(ctx, t.Proposal); err != nil {
			return nil, err
		}
		found, err := repository.Host.Comments(ctx, repository.URL, t.Proposal.PullRequest.Number)
		if err != nil {
			return nil, err
		}
		for _, c := range found {
			general := c.Path == ""
			if len(job.Targets) > 1 {
				c.Path = strings.TrimSuffix(t.Repository+": "+c.Path, ": ")
			}
			// A comment on no line often cannot be resolved on the host.
			if !general || !handled(job, clean(c)) {
				comments = append(comments, c)
			}
		}
	}
	if len(comments) == 0 {
		return nil, fault.New(fault.WrongState, "No open pull request of this job has an unresolved comment.")
	}
	return comments, nil
}

// handled reports whether a comment came with a request whose work has been pushed.
func handled(job *change.Job, c change.Comment) bool {
	for i, turn := range job.Turns {
		if job.TurnPushed(i+1) && slices.Contains(turn.Comments, c) {
			return true
		}
	}
	return false
}
