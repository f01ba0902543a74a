package runner

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"

	"flightroom/internal/access"
	"flightroom/internal/change"
	"flightroom/internal/fault"
	"flightroom/internal/gate"
	"flightroom/internal/limits"
	"flightroom/internal/org"
	"flightroom/internal/plain"
	"flightroom/internal/spend"
	"flightroom/internal/store"
)

// recheck comes before every model call and push: rights, policy and the
// project's AIs may all have changed since the job was asked for.
func (r *run) recheck(ctx context.Context) error {
	err := r.recheckAll(ctx)
	if fault.Is(err, fault.AINotAllowed) && r.doesWithoutAI() {
		return nil
	}
	return err
}

// doesWithoutAI reports that, so far, the turn has nothing of a model's to push that the host lacks.
func (r *run) doesWithoutAI() bool {
	turn, started := r.job.Turn(), r.state.Turn == len(r.job.Turns)
	return !turn.OnDraft && (turn.Kind == change.Drop || turn.Kind == change.Update) && (!started || r.state.Modelless)
}

func (r *run) recheckAll(ctx context.Context) error {
	q, job, turn := r.DB.Queries, r.job, r.job.Turn()
	if err := spend.NotPaused(ctx, q); err != nil {
		return err
	}
	if _, err := access.Standing(ctx, q, turn.By, job.ProjectID, org.Propose); err != nil {
		return err
	}
	rules, err := q.Policy(ctx, job.ProjectID, turn.By.ID)
	if err != nil {
		return err
	}
	r.terms = gate.Terms{Policy: rules, Mode: rules.Tighten(job.Mode, turn.Unattended), Unattended: turn.Unattended}
	if r.gate != nil {
		r.gate.Terms = r.terms
	}
	if job.AIID != "" {
		r.meter.AI, err = spend.Choose(ctx, q, job.ProjectID, job.AIID, rules)
	}
	return err
}

// Check implements agent.Supervisor.
func (r *run) Check(ctx context.Context) error {
	if err := r.recheckAll(ctx); err != nil {
		return err
	}
	return r.meter.WithinCeilings(ctx, r.DB.Queries, r.terms.Policy, r.job.Usage)
}

// Checkpoint implements agent.Supervisor. The receipts are committed before the request leaves.
func (r *run) Checkpoint(ctx context.Context, sending []change.Excerpt) error {
	for _, p := range r.places {
		p.noteOwn(sending)
	}
	return r.save(ctx, func(ctx context.Context, tx *store.Tx, j *change.Job) error {
		if j.StopRequested {
			return errStopped
		}
		return tx.AddReceipts(ctx, store.Delivery{Job: j.ID, Project: j.Project, AI: r.meter.AI}, sending)
	})
}

// Report implements agent.Supervisor.
func (r *run) Report(event change.Event, cause error) {
	r.events = append(r.events, event)
	if _, refused := errors.AsType[*gate.Refusal](cause); refused {
		r.record("job.refusal", event.Text)
	} else if cause != nil {
		r.log.Error("tool_call_failed", "error", cause)
	}
}

func (r *run) tell(kind change.EventKind, text string) {
	r.events = append(r.events, change.Event{Kind: kind, Text: plain.Line(text, limits.EventCharacters)})
}

func (r *run) record(action, detail string) {
	r.audit = append(r.audit, org.AuditEntry{
		Actor: r.job.Turn().By.Email, Via: org.ViaAgent, Action: action, Project: r.job.Project, Subject: r.job.ID,
		Detail: plain.Line(detail, 4*limits.EventCharacters),
	})
}

// save writes all that the run has done so far, and whatever then adds, in one
// transaction that the lease fences.
func (r *run) save(ctx context.Context, then func(context.Context, *store.Tx, *change.Job) error) error {
	var state []byte
	if r.gate != nil {
		r.sync()
		var err error
		if state, err = json.Marshal(&r.state); err != nil {
			return err
		}
	}
	saved, err := r.lease.Update(ctx, func(ctx context.Context, tx *store.Tx, j *change.Job) error {
		spent, err := r.meter.Save(ctx, tx)
		if err != nil {
			return err
		}
		j.Usage.Add(spent)
		if j.RunUsage.Add(spent); spent.Rounds > 0 {
			j.EffortUsed, j.LostLeases = r.meter.EffortUsed, 0
		}
		ours := r.job
		j.Turns, j.Targets, j.Answers = ours.Turns, append([]change.Target(nil), ours.Targets...), ours.Answers
		j.Title, j.Summary, j.Latest, j.Pushed = ours.Title, ours.Summary, ours.Latest, ours.Pushed
		if state != nil {
			err = tx.SaveCheckpoint(ctx, j.ID, state)
		}
		if err := cmp.Or(err, tx.AddEvents(ctx, j.ID, r.events...), tx.Audit(ctx, r.audit...)); err != nil {
			return err
		}
		if err := tx.AddMoves(ctx, j.Project, r.state.Ledger.Moves); err != nil {
			return err
		}
		return then(ctx, tx, j)
	})
	if err == nil {
		r.job.Usage, r.job.RunUsage, r.events, r.audit = saved.Usage, saved.RunUsage, nil, nil
	}
	return err
}

// end saves the run's outcome and gives up the lease.
func (r *run) end(ctx context.Context, outcome error) error {
	if errors.Is(outcome, store.ErrLeaseLost) {
		return outcome
	}
	outcome = spend.Explain(r.log, r.meter.AI, outcome)
	question, asks := errors.AsType[*change.Question](outcome)
	failure, failed := fault.As(outcome)
	switch {
	case asks:
		question.ID = org.NewID()
		r.tell(change.EventQuestion, question.Text)
		r.record("job.question", question.Text)
	case failed:
		r.record("job.fail", string(failure.Code)+": "+failure.Message)
	}
	return r.save(ctx, func(_ context.Context, _ *store.Tx, j *change.Job) error {
		store.EndLease(j)
		switch {
		case outcome == nil:
			j.End(change.NoChanges, nil)
		case failed && failure.Code == fault.Paused:
			j.End(change.Stopped, failure)
		case failed && !j.StopRequested:
			j.End(change.Failed, asJobError(failure))
		case j.StopRequested:
			j.End(change.Stopped, cmp.Or(j.Error, failure))
		case asks:
			j.State, j.Question = change.Waiting, question
		case errors.Is(outcome, errShutdown):
			j.State = change.Queued
		default:
			giveAnotherTry(j, fault.Public(r.log, outcome))
		}
		return nil
	})
}

// asJobError spells a host's faults in the codes that a failed job has.
func asJobError(failure *fault.Error) *fault.Error {
	spelled := *failure
	switch failure.Code {
	case fault.HostUnreachable:
		spelled.Code = fault.RepositoryUnreachable
	case fault.ProtectedBranch:
		spelled.Code, spelled.Reason = fault.PushRefused, string(fault.ProtectedBranch)
	}
	return &spelled
}

// giveAnotherTry requeues a job whose run broke off, unless that keeps happening.
func giveAnotherTry(j *change.Job, failure *fault.Error) {
	if j.LostLeases++; j.LostLeases < limits.LostLeases {
		j.State = change.Queued
		return
	}
	j.End(change.Failed, failure)
}

// abandon leaves the job to the sweep, if it still exists. What was spent counts all the same.
func (r *run) abandon(ctx context.Context, cause error) {
	var spent change.Usage
	err := r.DB.Write(ctx, func(ctx context.Context, tx *store.Tx) (err error) {
		spent, err = r.meter.Save(ctx, tx)
		return err
	})
	r.log.Warn("job_abandoned", "error", errors.Join(cause, err))
	if _, err := r.DB.Job(ctx, r.job.ID); fault.Is(err, fault.NotFound) {
		r.job.State, r.job.EffortUsed = change.Stopped, r.meter.EffortUsed
		r.job.RunUsage.Add(spent)
		spend.LogRun(r.Log, r.job)
	}
}
