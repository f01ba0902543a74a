package jobs

import (
	"context"
	"slices"
	"time"

	"flightroom/internal/access"
	"flightroom/internal/change"
	"flightroom/internal/fault"
	"flightroom/internal/limits"
	"flightroom/internal/org"
	"flightroom/internal/plain"
	"flightroom/internal/spend"
	"flightroom/internal/store"
)

// Stop ends the job's run, and waits a moment for its worker to let go. A push
// that has begun is completed. Stopping a job that is not running changes nothing.
func (s *Service) Stop(ctx context.Context, actor org.Actor, id string) (*change.Job, error) {
	job, err := access.Job(ctx, s.db.Queries, actor, id, org.Propose)
	if err != nil || job.State.Settled() {
		return job, err
	}
	changed, unwatch := s.db.Watch(job.ID)
	defer unwatch()
	job, err = s.update(ctx, job.ID, func(ctx context.Context, tx *store.Tx, j *change.Job) error {
		stop(j, nil)
		return tx.Audit(ctx, actor.Did("job.stop", j.Project, j.ID, ""))
	})
	for patience := time.After(3 * time.Second); err == nil && job.State.Busy(); {
		select {
		case <-changed:
			job, err = s.db.Job(ctx, job.ID)
		case <-patience:
			return job, nil
		}
	}
	return job, err
}

// stop leaves a running job to its worker, which alone knows what it has spent
// and pushed. So it does with a push that was cut off, which only the host can tell about.
func stop(j *change.Job, why *fault.Error) {
	if j.State == change.Running || j.State == change.Queued && slices.ContainsFunc(j.Targets, change.Target.Unsure) {
		j.StopRequested, j.Error = true, why
	} else if !j.State.Settled() {
		j.End(change.Stopped, why)
	}
}

// Answer is a person's yes or no to one question.
type Answer struct {
	Question string `json:"question" doc:"The question's id"`
	Allow    bool   `json:"allow"`
}

// Answer lets a waiting job go on. No to a push stops it, with nothing on the host.
func (s *Service) Answer(ctx context.Context, actor org.Actor, id string, answer Answer) (*change.Job, error) {
	job, err := access.Job(ctx, s.db.Queries, actor, id, org.Decide)
	if err != nil {
		return nil, err
	}
	rules, err := s.db.Policy(ctx, job.ProjectID, actor.ID)
	if err != nil {
		return nil, err
	}
	return s.update(ctx, job.ID, func(ctx context.Context, tx *store.Tx, j *change.Job) error {
		q := j.Question
		switch {
		case j.State != change.Waiting:
			return wrongState(j, "It has no open question.")
		case q.ID != plain.Word(answer.Question):
			return fault.New(fault.WrongState, "That is not the job's open question. Read the open one, and answer it by its id.")
		case rules.SecondPerson && j.Involves(actor.ID):
			return fault.New(fault.BlockedByPolicy, "Policy wants a second person: somebody who neither asked nor followed up must answer.").Because("second_person")
		}
		if err := notHeld(j); err != nil {
			return err
		}
		if q.Kind == change.AboutPush && !answer.Allow {
			j.End(change.Stopped, nil)
		} else {
			if err := spend.NotPaused(ctx, tx.Queries); err != nil {
				return err
			}
			if j.Answers == nil {
				j.Answers = map[string]bool{}
			}
			j.State, j.Question, j.Answers[q.Key] = change.Queued, nil, answer.Allow
		}
		word := map[bool]string{true: "yes", false: "no"}[answer.Allow]
		if err := tx.AddEvents(ctx, j.ID, change.Event{Kind: change.EventAnswer, Text: actor.Name + " said " + word + "."}); err != nil {
			return err
		}
		return tx.Audit(ctx, actor.Did("job.answer", j.Project, j.ID, word+" to: "+plain.Line(q.Text, limits.EventCharacters)))
	})
}

// Paused reports whether the organization has stopped all AI work. Anybody may know.
func (s *Service) Paused(ctx context.Context) (bool, error) { return s.db.Paused(ctx) }

// SetPaused stops every queued and running job and refuses new ones, or lifts that.
func (s *Service) SetPaused(ctx context.Context, actor org.Actor, paused bool) error {
	if err := actor.May(org.Administer, ""); err != nil {
		return err
	}
	return s.db.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
		if err := tx.SetPaused(ctx, paused); err != nil {
			return err
		}
		if !paused {
			return tx.Audit(ctx, actor.Did("pause.lift", "", "", ""))
		}
		busy, err := tx.BusyJobs(ctx)
		if err != nil {
			return err
		}
		for _, id := range busy {
			if _, err := tx.UpdateJob(ctx, id, func(j *change.Job) error {
				stop(j, spend.Paused())
				return nil
			}); err != nil && !fault.Is(err, fault.NotFound) {
				return err
			}
		}
		return tx.Audit(ctx, actor.Did("pause.set", "", "", ""))
	})
}
