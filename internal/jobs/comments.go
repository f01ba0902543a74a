package jobs

import (
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/charset"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/patch"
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
	for _, c := range f.Comments {
		if seen := safetext.Word(f.Fingerprint); c.Line != 0 && seen != "" && seen != job.Fingerprint() {
			return nil, fault.New(fault.NotWhatWasReviewed, "The change has been revised since those lines were shown, so their numbers may be others now. Look at it as it is now, and send the comments again.")
		}
		if err := s.checkLine(ctx, job, clean(c)); err != nil {
			return nil, err
		}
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

// CommentPath is how a comment names a file of the change to the agent.
func CommentPath(job *change.Job, t change.Target, path string) string {
	if len(job.Targets) > 1 {
		return t.Repository + ": " + path
	}
	return path
}

// checkLine refuses a cleaned comment on a file or a line that the change does not have.
func (s *Service) checkLine(ctx context.Context, job *change.Job, c change.Comment) error {
	switch {
	case c.Text == "" || c.Path == "" && c.Line == 0:
		return nil
	case c.Path == "":
		return fault.New(fault.Invalid, "The comment on line %d names no file. Give its path.", c.Line)
	}
	refusal := fault.New(fault.Invalid, "The change has no file %q to comment on. Choose one of its files, or say it in the request.", c.Path)
	for _, t := range job.Targets {
		for _, f := range slices.Concat(job.Shown(t), t.Whole(), job.LastRevision(t)) {
			spelled := safetext.Line(f.Path, limits.PathBytes)
			if c.Path != spelled && c.Path != CommentPath(job, t, spelled) {
				continue
			}
			if err := s.db.LoadFiles(ctx, job.ID, &f); err != nil {
				return err
			}
			last := patch.CountLines(charset.Decode(f.New.Content))
			if !f.New.Exists() {
				last = patch.CountLines(charset.Decode(f.Old.Content))
			}
			if c.Line >= 0 && c.Line <= last {
				return nil
			}
			refusal = fault.New(fault.Invalid, "There is no line %d in %s, which ends at line %d. Choose another line, or none for the whole file.", c.Line, c.Path, last)
		}
	}
	return refusal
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
			c.Path = strings.TrimSuffix(CommentPath(job, t, c.Path), ": ")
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
