package jobs

import (
	"context"
	"errors"
	"time"

	"flightroom/internal/access"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/limits"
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
	_, err = s.db.UpdateJob(ctx, job.ID, func(ctx context.Context, tx *store.Tx, j *change.Job) error {
		j.RequestStop(nil)
		return tx.Audit(ctx, actor.Did("job.stop", j.Project, j.ID, ""))
	})
	if err != nil {
		return nil, err
	}
	return s.awaitRest(ctx, job.ID, 3*time.Second)
}

// Await returns a job once it is no longer queued or running. The caller has checked the actor.
func (s *Service) Await(ctx context.Context, id string) (*change.Job, error) {
	job, err := s.awaitRest(ctx, id, limits.PushWait)
	if err == nil && job.State.Busy() {
		return nil, fault.New(fault.WrongState, "Your yes is recorded, and the job is still waiting for its turn to push. Press again once it is proposed.")
	}
	return job, err
}

// awaitRest returns a job when it comes to rest, or as it stands when patience runs out.
func (s *Service) awaitRest(ctx context.Context, id string, patience time.Duration) (*change.Job, error) {
	changed, unwatch := s.db.Watch(id)
	defer unwatch()
	for deadline := time.After(patience); ; {
		job, err := s.db.Job(ctx, id)
		if err != nil || !job.State.Busy() {
			return job, err
		}
		select {
		case <-changed:
		case <-deadline:
			return job, nil
		case <-ctx.Done():
			return nil, errors.Join(ctx.Err(), context.Cause(ctx))
		}
	}
}

// Answer is a person's yes or no to one question.
type Answer struct {
	Question string `json:"question" doc:"The question's id"`
	Allow    bool   `json:"allow"`
}

// Answer lets a waiting job go on. No to a push stops it, with nothing on the host.
func (s *Service) Answer(ctx context.Context, actor org.Actor, id string, answer Answer) (*change.Job, error) {
	job, situation, err := access.JobFor(ctx, s.db.Queries, actor, id, change.DoAnswer)
	if err != nil {
		return nil, err
	}
	if err := s.needWrite(ctx, situation, job, isOpenToChange); err != nil {
		return nil, err
	}
	return s.db.UpdateJob(ctx, job.ID, func(ctx context.Context, tx *store.Tx, j *change.Job) error {
		q := j.Question
		if q != nil && q.ID != safetext.Word(answer.Question) {
			return fault.New(fault.WrongState, "That is not the job's open question. Read the open one, and answer it by its id.")
		}
		if err := situation.Enforce(j, change.DoAnswer, nil); err != nil {
			return err
		}
		if err := notLeased(j); err != nil {
			return err
		}
		j.Answer(answer.Allow)
		if j.State == change.Queued {
			if err := spend.NotPaused(ctx, tx.Queries); err != nil {
				return err
			}
		}
		word := "no"
		if answer.Allow {
			word = "yes"
		}
		if err := tx.AddEvents(ctx, j.ID, change.Event{Kind: change.EventAnswer, Text: actor.Name + " said " + word + "."}); err != nil {
			return err
		}
		return tx.Audit(ctx, actor.Did("job.answer", j.Project, j.ID, word+" to: "+safetext.Line(q.Text, limits.EventCharacters)))
	})
}

// Paused reports whether the organization has stopped all AI work. Anybody may know.
func (s *Service) Paused(ctx context.Context) (bool, error) { return s.db.Paused(ctx) }

// SetPaused stops every queued and running job and refuses new ones, or lifts that.
func (s *Service) SetPaused(ctx context.Context, actor org.Actor, paused bool) error {
	if err := actor.May(org.Administer, ""); err != nil {
		return err
	}
	if !paused {
		return s.db.Audited(ctx, actor.Did("pause.lift", "", "", ""), func(ctx context.Context, tx *store.Tx) error { return tx.SetPaused(ctx, false) })
	}
	return s.db.Audited(ctx, actor.Did("pause.set", "", "", ""), func(ctx context.Context, tx *store.Tx) error {
		if err := tx.SetPaused(ctx, true); err != nil {
			return err
		}
		busy, err := tx.BusyJobs(ctx)
		if err != nil {
			return err
		}
		for _, id := range busy {
			_, err := tx.UpdateJob(ctx, id, func(j *change.Job) error {
				j.RequestStop(access.Paused())
				return nil
			})
			if err != nil && !fault.Is(err, fault.NotFound) {
				return err
			}
		}
		return nil
	})
}
