package jobs

import (
	"context"
	"fmt"
	"slices"

	"flightroom/internal/access"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/store"
)

// FollowUp is the next request in a job's conversation. It needs a request,
// comments or a file to drop; dropping files alone calls no model.
type FollowUp struct {
	Request        string           `json:"request,omitempty"`
	Comments       []change.Comment `json:"comments,omitempty" doc:"Remarks on lines of the diff"`
	Fingerprint    string           `json:"fingerprint,omitempty" doc:"That of the diff whose lines the comments are on; they are refused if it has changed"`
	Drop           []change.Place   `json:"drop,omitempty" doc:"Files to take out of the proposal"`
	ReviewComments bool             `json:"review_comments,omitempty" doc:"Also take the unresolved comments of the job's pull requests"`
	BaseBranch     string           `json:"base_branch,omitempty" doc:"Corrects the base branch of a job that has no draft or proposal yet"`
	Choices
	// Recipe is what a campaign adds when it asks again.
	Recipe change.Recipe `json:"-"`
}

// FollowUp queues another run of the job, which adds a commit to the same branch.
func (s *Service) FollowUp(ctx context.Context, actor org.Actor, id string, f FollowUp) (*change.Job, error) {
	job, situation, err := access.JobFor(ctx, s.db.Queries, actor, id, change.DoFollowUp)
	if err != nil {
		return nil, err
	}
	// A job that takes no follow-up says so before any comment is judged.
	if err := situation.Enforce(job, change.DoFollowUp, nil); err != nil {
		return nil, err
	}
	turn := newTurn(actor, change.FollowUp, "")
	turn.Recipe = f.Recipe
	if turn.Base, err = org.CleanBranch(f.BaseBranch); err != nil {
		return nil, err
	}
	if turn.Comments, err = s.comments(ctx, job, f); err != nil {
		return nil, err
	}
	if turn.Drop, err = dropped(job, f.Drop); err != nil {
		return nil, err
	}
	switch empty := safetext.Trim(f.Request) == ""; {
	case empty && len(turn.Comments) > 0:
		turn.Request = "Address the review comments."
	case empty && turn.Base != "" && len(turn.Drop) == 0:
		turn.Request = "Make the change on the branch " + turn.Base + "."
	case empty && len(turn.Drop) > 0:
		turn.Kind = change.Drop
		turn.Request = "Take " + turn.Drop[0].Path + " out of the change"
		if more := len(turn.Drop) - 1; more > 0 {
			turn.Request += fmt.Sprintf(", and %d more", more)
		}
	default:
		if turn.Request, err = CleanRequest(f.Request); err != nil {
			return nil, err
		}
	}
	return s.continueWith(ctx, situation, job, change.DoFollowUp, turn, f.Choices)
}

// TryAgain sends the job's latest request, which failed, once more with its comments.
// Number is that request's, so that a later one is never repeated in its place.
func (s *Service) TryAgain(ctx context.Context, actor org.Actor, id string, number int) (*change.Job, error) {
	job, situation, err := access.JobFor(ctx, s.db.Queries, actor, id, change.DoFollowUp)
	if err != nil {
		return nil, err
	}
	if number != len(job.Turns) || !job.Repeatable() {
		return nil, fault.New(fault.WrongState, "The job has moved on since that request failed. Read it as it is now.")
	}
	turn := newTurn(actor, change.FollowUp, job.Turn().Request)
	turn.Comments = job.Turn().Comments
	return s.continueWith(ctx, situation, job, change.DoFollowUp, turn, Choices{})
}

func dropped(job *change.Job, places []change.Place) ([]change.Place, error) {
	var found []change.Place
	for _, place := range places {
		t, err := job.Target(place.Repository)
		if err != nil {
			return nil, err
		}
		if _, changed := t.Whole().Find(place.Path); !changed || t.Decided() {
			return nil, fault.New(fault.Invalid, "The job has no undecided change to %q in %s.", safetext.Line(place.Path, 200), t.Repository)
		}
		place.Repository = t.Repository
		if !slices.Contains(found, place) {
			found = append(found, place)
		}
	}
	return found, nil
}

// Updating says what to update.
type Updating struct {
	Repository string `json:"repository,omitempty" doc:"Only this repository; by default all whose base has moved"`
}

// Update merges the base's tip into the proposal's own branch, so that its pull
// request stays. The agent redoes only files that really conflict.
func (s *Service) Update(ctx context.Context, actor org.Actor, id string, u Updating) (*change.Job, error) {
	job, situation, err := access.JobFor(ctx, s.db.Queries, actor, id, change.DoUpdate)
	if err != nil {
		return nil, err
	}
	turn := newTurn(actor, change.Update, "Update the change to the latest base.")
	if u.Repository != "" {
		target, err := job.Target(u.Repository)
		if err != nil {
			return nil, err
		}
		turn.Repository = target.Repository
	}
	return s.continueWith(ctx, situation, job, change.DoUpdate, turn, Choices{})
}

// FixCI gives the agent the logs of the failed checks.
func (s *Service) FixCI(ctx context.Context, actor org.Actor, id string) (*change.Job, error) {
	job, situation, err := access.JobFor(ctx, s.db.Queries, actor, id, change.DoFixCI)
	if err != nil {
		return nil, err
	}
	turn := newTurn(actor, change.FixCI, "Fix the failing CI checks.")
	if actor.Via == org.ViaAutomation && !job.Turn().Unattended() {
		turn.Origin = change.ByFailedCI
	}
	return s.continueWith(ctx, situation, job, change.DoFixCI, turn, Choices{})
}

// continueWith queues a settled job for another turn.
func (s *Service) continueWith(ctx context.Context, situation access.Situation, job *change.Job, action change.Action, turn change.Turn, c Choices) (queued *change.Job, err error) {
	if err := s.mayPush(ctx, situation, job, action, turn); err != nil {
		return nil, err
	}
	err = s.db.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
		if err := s.admit(ctx, tx, situation.Actor, job.ProjectID); err != nil {
			return err
		}
		queued, err = tx.UpdateJob(ctx, job.ID, func(j *change.Job) error {
			if err := mayContinue(situation, j, action, turn); err != nil {
				return err
			}
			if err := j.ChangeBase(turn.Base); err != nil {
				return err
			}
			store.EndLease(j)
			j.Begin(turn)
			// An update can do without an AI until it meets a conflict.
			err := choose(ctx, tx.Queries, j, c, turn.Kind != change.Drop && turn.Replace == nil)
			if err != nil && (turn.Kind != change.Update || !fault.Is(err, fault.AINotAllowed)) {
				return err
			}
			return tx.Began(ctx, situation.Actor, j)
		})
		return err
	})
	return queued, err
}

func mayContinue(situation access.Situation, j *change.Job, action change.Action, turn change.Turn) error {
	targets, err := j.Chosen(turn.Repository)
	if err != nil {
		return err
	}
	if err := notLeased(j); err != nil {
		return err
	}
	if err := situation.Enforce(j, action, targets); err != nil {
		return err
	}
	if refusal := access.Unfinished(j, turn.Drop); refusal != nil && turn.Kind == change.Drop {
		return refusal
	}
	return nil
}

// RetryPush pushes a finished draft again, after the host refused it or did not
// answer. If that push has turned out to have arrived, there is nothing to do.
func (s *Service) RetryPush(ctx context.Context, actor org.Actor, id string) (*change.Job, error) {
	job, situation, err := access.JobFor(ctx, s.db.Queries, actor, id, change.DoRetryPush)
	if err != nil {
		return nil, err
	}
	if err := s.needWrite(ctx, situation, job, isOpenToChange); err != nil {
		return nil, err
	}
	return s.db.UpdateJob(ctx, job.ID, func(ctx context.Context, tx *store.Tx, j *change.Job) error {
		if j.State == change.Proposed && !j.HasDraft() && j.Turn().End == change.EndFailed && j.TurnPushed(len(j.Turns)) {
			return nil
		}
		if err := notLeased(j); err != nil {
			return err
		}
		if err := situation.Enforce(j, change.DoRetryPush, nil); err != nil {
			return err
		}
		store.EndLease(j)
		j.RetryPush()
		return tx.Audit(ctx, actor.Did("job.retry_push", j.Project, j.ID, ""))
	})
}
