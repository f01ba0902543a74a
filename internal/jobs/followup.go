package jobs

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"flightroom/internal/access"
	"flightroom/internal/change"
	"flightroom/internal/fault"
	"flightroom/internal/limits"
	"flightroom/internal/org"
	"flightroom/internal/plain"
	"flightroom/internal/secrets"
	"flightroom/internal/spend"
	"flightroom/internal/store"
)

// FollowUp is the next request in a job's conversation. It needs a request,
// comments or a file to drop; dropping files alone calls no model.
type FollowUp struct {
	Request        string           `json:"request,omitempty"`
	Comments       []change.Comment `json:"comments,omitempty" doc:"Remarks on lines of the diff"`
	Drop           []change.Place   `json:"drop,omitempty" doc:"Files to take out of the proposal"`
	ReviewComments bool             `json:"review_comments,omitempty" doc:"Also take the unresolved comments of the job's pull requests"`
	Choices
}

// FollowUp queues another run of the job, which adds a commit to the same branch.
func (s *Service) FollowUp(ctx context.Context, actor org.Actor, id string, f FollowUp) (*change.Job, error) {
	job, err := access.Job(ctx, s.db.Queries, actor, id, org.Propose)
	if err != nil {
		return nil, err
	}
	turn := newTurn(actor, change.FollowUp, "")
	if turn.Comments, err = s.comments(ctx, job, f); err != nil {
		return nil, err
	}
	if turn.Drop, err = dropped(job, f.Drop); err != nil {
		return nil, err
	}
	switch empty := plain.Trim(f.Request) == ""; {
	case empty && len(turn.Comments) > 0:
		turn.Request = "Address the review comments."
	case empty && len(turn.Drop) > 0:
		turn.Kind, turn.Request = change.Drop, "Take "+turn.Drop[0].Path+" out of the change"
		if more := len(turn.Drop) - 1; more > 0 {
			turn.Request += fmt.Sprintf(", and %d more", more)
		}
	default:
		if turn.Request, err = CleanRequest(f.Request); err != nil {
			return nil, err
		}
	}
	return s.continueWith(ctx, actor, job, turn, f.Choices, func(j *change.Job) error {
		if j.Fixes = 0; turn.Kind == change.Drop {
			return needFinished(j, turn.Drop)
		}
		return nil
	})
}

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
		Author: plain.Line(c.Author, limits.NameCharacters), Path: plain.Line(c.Path, limits.PathBytes), Line: c.Line,
		Text: plain.Cut(secrets.Mask(plain.Trim(c.Text)), limits.CommentCharacters),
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
			stored := clean(c)
			handled := func(turn change.Turn) bool { return turn.Pushed && slices.Contains(turn.Comments, stored) }
			if !general || !slices.ContainsFunc(job.Turns, handled) {
				comments = append(comments, c)
			}
		}
	}
	if len(comments) == 0 {
		return nil, fault.New(fault.WrongState, "No open pull request of this job has an unresolved comment.")
	}
	return comments, nil
}

func dropped(job *change.Job, places []change.Place) ([]change.Place, error) {
	var found []change.Place
	for _, place := range places {
		t, err := job.Target(place.Repository)
		if err != nil {
			return nil, err
		}
		if _, changed := t.Whole().Find(place.Path); !changed || t.Proposal != nil && !t.Proposal.Pending() {
			return nil, fault.New(fault.Invalid, "The job has no undecided change to %q in %s.", plain.Line(place.Path, 200), t.Repository)
		}
		if place.Repository = t.Repository; !slices.Contains(found, place) {
			found = append(found, place)
		}
	}
	return found, nil
}

// Update carries the change onto the newest base, on a fresh branch. The agent
// redoes only the files that conflict.
func (s *Service) Update(ctx context.Context, actor org.Actor, id string) (*change.Job, error) {
	job, err := access.Job(ctx, s.db.Queries, actor, id, org.Propose)
	if err != nil {
		return nil, err
	}
	return s.continueWith(ctx, actor, job, newTurn(actor, change.Update, "Update the change to the latest base."), Choices{}, func(j *change.Job) error {
		if !j.HasPending() && !j.HasDraft() {
			return wrongState(j, "It has no change to update.")
		}
		// The update closes an automation's pull request, and nobody is there to open the next.
		inReview := func(t change.Target) bool { return t.Proposal.Pending() && t.Proposal.PullRequest != nil }
		j.WantsPullRequest = j.WantsPullRequest || j.Automation != "" && slices.ContainsFunc(j.Targets, inReview)
		return needFinished(j, nil)
	})
}

// needFinished refuses a turn that may call no model, if it would push work that none has finished.
func needFinished(j *change.Job, dropping []change.Place) error {
	for _, t := range j.Targets {
		if !t.Unfinished() {
			continue
		}
		if _, left := t.Draft.Files.Split(t.PathsAmong(dropping)); len(left) > 0 {
			refusal := fault.New(fault.WrongState, "The job has unfinished work in %s: %s. Follow up to have it finished, or drop those files.",
				t.Repository, strings.Join(left.Paths(), ", ")).Because("unfinished")
			refusal.Files = left.Paths()
			return refusal
		}
	}
	return nil
}

// ReasonOutOfFixes marks the refusal of one Fix CI too many.
const ReasonOutOfFixes = "max_failed_fixes"

// FixCI gives the agent the logs of the failed checks.
func (s *Service) FixCI(ctx context.Context, actor org.Actor, id string) (*change.Job, error) {
	job, err := access.Job(ctx, s.db.Queries, actor, id, org.Propose)
	if err != nil {
		return nil, err
	}
	rules, err := s.db.Policy(ctx, job.ProjectID, actor.ID)
	if err != nil {
		return nil, err
	}
	turn := newTurn(actor, change.FixCI, "Fix the failing CI checks.")
	turn.Unattended = actor.Via == org.ViaAutomation && job.Turn().Unattended
	return s.continueWith(ctx, actor, job, turn, Choices{}, func(j *change.Job) error {
		var names []string
		for _, checks := range j.FailedChecks() {
			for _, check := range checks {
				names = append(names, check.Name)
			}
		}
		if len(names) == 0 {
			return fault.New(fault.WrongState, "No check of this job has failed.")
		}
		if slices.Sort(names); rules.MaxFailedFixes > 0 && j.Fixes >= rules.MaxFailedFixes {
			return fault.New(fault.BlockedByPolicy, "Fix CI has stopped after %d tries. Still failing: %s. The agent last reported: %s Follow up with what to try, or fix it by hand.",
				j.Fixes, plain.Line(strings.Join(names, ", "), 300), plain.Line(j.Turn().Answer, 600)).Because(ReasonOutOfFixes)
		}
		j.Fixes++
		return nil
	})
}

// continueWith queues a settled job for another turn, if prepare agrees.
func (s *Service) continueWith(ctx context.Context, actor org.Actor, job *change.Job, turn change.Turn, c Choices, prepare func(*change.Job) error) (queued *change.Job, err error) {
	err = s.db.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
		if err := s.admit(ctx, tx, actor, job.ProjectID); err != nil {
			return err
		}
		queued, err = tx.UpdateJob(ctx, job.ID, func(j *change.Job) error {
			if len(j.Turns) == limits.TurnsPerJob {
				return fault.New(fault.Invalid, "A job takes at most %d requests. Ask for a new change.", limits.TurnsPerJob)
			}
			if err := requeue(j); err != nil {
				return err
			}
			if err := prepare(j); err != nil {
				return err
			}
			turn.Revises, turn.OnDraft = j.State == change.Proposed, j.HasDraft()
			j.Turns, j.Answers = append(j.Turns, turn), nil
			// An update can do without an AI until it meets a conflict.
			optional := turn.Kind == change.Update
			if err := choose(ctx, tx.Queries, j, c, turn.Kind != change.Drop); err != nil && (!optional || !fault.Is(err, fault.AINotAllowed)) {
				return err
			}
			j.State = change.Queued
			return began(ctx, tx, actor, j)
		})
		return err
	})
	return queued, err
}

// requeue readies a settled job for another run.
func requeue(j *change.Job) error {
	switch {
	case j.State == change.Waiting:
		return wrongState(j, "Answer its question, or stop it, first.")
	case j.State.Busy():
		return wrongState(j, "Wait until it has finished, or stop it.")
	case j.State == change.Closed:
		return wrongState(j, "Ask for a new change.")
	}
	if err := notHeld(j); err != nil {
		return err
	}
	if slices.ContainsFunc(j.Targets, func(t change.Target) bool { return t.Proposal.Pending() && t.Proposal.Landing != "" }) {
		return fault.New(fault.WrongState, "An Apply was interrupted, and may have landed. Press Apply again, or discard the job.")
	}
	j.Error, j.RunUsage = nil, change.Usage{}
	store.EndLease(j)
	return nil
}

// RetryPush pushes a finished draft again, after the host refused it or did not answer.
func (s *Service) RetryPush(ctx context.Context, actor org.Actor, id string) (*change.Job, error) {
	job, err := access.Job(ctx, s.db.Queries, actor, id, org.Propose)
	if err != nil {
		return nil, err
	}
	return s.update(ctx, job.ID, func(ctx context.Context, tx *store.Tx, j *change.Job) error {
		if !j.CanRetryPush() {
			return wrongState(j, "It has no finished change that is waiting to be pushed again.")
		}
		if err := spend.NotPaused(ctx, tx.Queries); err != nil {
			return err
		}
		if err := requeue(j); err != nil {
			return err
		}
		j.State, j.Turn().Finished = change.Queued, true
		return tx.Audit(ctx, actor.Did("job.retry_push", j.Project, j.ID, ""))
	})
}
