package automation

import (
	"context"
	"errors"
	"time"

	"flightroom/internal/access"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/hostrepo"
	"flightroom/internal/limits"
	"flightroom/internal/spend"
	"flightroom/internal/store"
)

var errTaken = fault.New(fault.WrongState, "The automation is starting a run right now. Look at its jobs in a moment.")

// RunNow starts a run as the schedule would, as the creator and also while
// paused, and leaves the schedule as it is. What would skip a run is its error.
func (s *Service) RunNow(ctx context.Context, actor org.Actor, projectName, id string) (*change.Job, error) {
	a, err := s.find(ctx, actor, projectName, id, org.Manage)
	if err != nil {
		return nil, err
	}
	a, err = s.hold(ctx, a, store.Now(), func(ctx context.Context, tx *store.Tx, a Automation) error {
		if err := spend.Admit(ctx, tx, actor, s.PerMinute); err != nil {
			return err
		}
		return tx.Audit(ctx, actor.Did("automation.run", a.Project, a.Name, ""))
	})
	if err != nil {
		return nil, err
	}
	return s.run(ctx, a, store.Now(), time.Time{}, access.Person(actor))
}

// RunDue gives a turn to the automations whose time has come by now. Every
// replica may call it. However many turns were missed, each gets one.
func (s *Service) RunDue(ctx context.Context, now time.Time) error {
	due, failed := s.DB.DueAutomations(ctx, now)
	for _, a := range due {
		held, err := s.hold(ctx, a, now, func(_ context.Context, _ *store.Tx, stored Automation) error {
			if !stored.NextAt.Equal(a.NextAt) {
				return errTaken
			}
			return nil
		})
		if err == nil {
			_, err = s.run(ctx, held, now, held.NextAt)
		}
		if _, refused := fault.As(err); !refused {
			failed = errors.Join(failed, err)
		}
	}
	return failed
}

// hold keeps everybody else from starting a run, if admit agrees. Should this
// replica die, the hold lapses with the turn still due.
func (s *Service) hold(ctx context.Context, a Automation, now time.Time, admit func(context.Context, *store.Tx, Automation) error) (held Automation, err error) {
	err = s.DB.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
		held, err = tx.UpdateAutomation(ctx, a.ProjectID, a.ID, func(a *Automation) error {
			if a.HeldUntil.After(now) {
				return errTaken
			}
			a.HeldUntil = now.Add(limits.AutomationLease)
			return admit(ctx, tx, *a)
		})
		return err
	})
	return held, err
}

// run plays a held automation's turn and records it. Due is zero for a turn outside
// the schedule, and whoever started such a turn is an author of its job.
func (s *Service) run(ctx context.Context, held Automation, now, due time.Time, starters ...change.Person) (*change.Job, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), limits.AutomationLease/4)
	defer cancel()
	var job *change.Job
	creator, outcome := access.Standing(ctx, s.DB.Queries, held.Creator, held.ProjectID, org.Manage)
	if outcome == nil {
		job, outcome = s.ask(ctx, creator, held, due, starters)
	}
	refusal, refused := fault.As(outcome)
	if outcome != nil && !refused {
		return nil, outcome
	}
	err := s.DB.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
		_, err := tx.UpdateAutomation(ctx, held.ProjectID, held.ID, func(a *Automation) error {
			a.HeldUntil = time.Time{}
			a.LastRun = &Run{At: now}
			if !due.IsZero() && a.NextAt.Equal(due) {
				schedule, err := ParseSchedule(a.Schedule, a.TimeZone)
				if err != nil {
					pause(a, err.Error())
				} else {
					a.NextAt = schedule.Next(now)
				}
			}
			if refused {
				return skip(ctx, tx, a, held.Creator, refusal)
			}
			a.LastRun.Job = job.ID
			return nil
		})
		return err
	})
	if err != nil && !fault.Is(err, fault.NotFound) {
		return nil, err
	}
	if refused {
		s.Log.Info("automation_skipped", "project", held.Project, "automation", held.Name, "code", refusal.Code)
	}
	return job, outcome
}

// skip records why a turn started no job, and pauses an automation whose creator has lost their rights.
func skip(ctx context.Context, tx *store.Tx, a *Automation, ranAs change.Person, refusal *fault.Error) error {
	entry := org.AuditEntry{Via: org.ViaAutomation, Action: "automation.skip", Project: a.Project, Subject: a.Name, Detail: refusal.Message}
	a.LastRun.Skipped = refusal.Message
	if refusal.Code == fault.Forbidden && refusal.Reason != hostrepo.ReasonNoWrite && a.Creator.ID == ranAs.ID {
		pause(a, "Its creator, "+ranAs.Email+", may no longer manage this project's automations. Whoever resumes it becomes its creator.")
		entry.Action = "automation.pause"
		entry.Detail = a.PausedReason
	}
	return tx.Audit(ctx, entry)
}

func (s *Service) ask(ctx context.Context, creator org.Actor, a Automation, due time.Time, starters []change.Person) (*change.Job, error) {
	latest, _, err := s.DB.Jobs(ctx, a.ProjectID, store.JobFilter{Automation: a.ID}, store.Page{Limit: 1})
	if err != nil {
		return nil, err
	}
	if len(latest) > 0 {
		switch last := &latest[0]; {
		case !due.IsZero() && !last.CreatedAt.Before(due):
			return last, nil // a replica started this turn's job and died before it could say so
		case !last.State.Settled():
			return nil, fault.New(fault.WrongState, "The automation's last job, %s, is still %s.", last.ID, last.State)
		case last.HasPending():
			return nil, fault.New(fault.WrongState, "The proposal of the automation's last job, %s, is unanswered. Apply, merge or discard it.", last.ID)
		}
	}
	r, err := s.atFloor(ctx, creator, a)
	if err != nil {
		return nil, err
	}
	r.Authors = append(r.Authors, starters...)
	return s.Jobs.Ask(ctx, creator, a.Project, r)
}
