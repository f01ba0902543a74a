package runner

import (
	"context"
	"encoding/json"
	"slices"

	"flightroom/internal/access"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/gate"
	"flightroom/internal/limits"
	"flightroom/internal/memory"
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
	return !r.job.OnDraft() && (turn.Kind == change.Drop || turn.Kind == change.Update) && (!started || r.state.Modelless)
}

func (r *run) recheckAll(ctx context.Context) error {
	q, job, turn := r.DB.Queries, r.job, r.job.Turn()
	if err := spend.NotPaused(ctx, q); err != nil {
		return err
	}
	if _, err := access.Standing(ctx, q, turn.By, job.ProjectID, org.Propose); err != nil {
		return err
	}
	rules, err := q.JobPolicy(ctx, job, turn.By.ID)
	if err != nil {
		return err
	}
	r.terms = gate.Terms{Policy: rules, Mode: rules.Tighten(job.Mode, turn.Unattended()), Unattended: turn.Unattended()}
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
	r.forget()
	return r.meter.WithinCeilings(ctx, r.DB.Queries, r.terms.Policy, r.job.Usage)
}

// Checkpoint implements agent.Supervisor. The receipts are committed before the request leaves.
func (r *run) Checkpoint(ctx context.Context, sending []change.Excerpt) error {
	if err := r.needIntact(); err != nil {
		return err
	}
	defer r.claim.Release(memory.Passing) // a model may think for minutes
	for _, o := range r.targets {
		o.noteOwn(sending)
	}
	r.noteSent(sending)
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
	if cause != nil {
		r.record("job.refusal", event.Text)
	}
}

// needIntact fails once a clone has turned out damaged. Whatever passed over
// a file that it could not read, no model and no host gets the result.
func (r *run) needIntact() error {
	for _, o := range r.targets {
		if err := o.work.Damage(); err != nil {
			r.state.Author.System = "" // it may lack a repository's instructions
			return err
		}
	}
	return nil
}

func (r *run) tell(kind change.EventKind, text string) {
	r.events = append(r.events, change.Event{Kind: kind, Text: safetext.Line(text, limits.EventCharacters)})
}

// note puts something that the run did on the host in both the timeline and the audit log.
func (r *run) note(action, text string) {
	r.tell(change.EventHost, text)
	r.record(action, text)
}

func (r *run) record(action, detail string) {
	r.audit = append(r.audit, org.AuditEntry{
		Actor: r.job.Turn().By.Email, Via: org.ViaAgent, Action: action, Project: r.job.Project, Subject: r.job.ID,
		Detail: safetext.Line(detail, 4*limits.EventCharacters),
	})
}

// save writes all that the run has done so far, and whatever then adds, in one
// transaction that the lease fences.
func (r *run) save(ctx context.Context, then store.JobEdit) error {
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
		j.RunUsage.Add(spent)
		if spent.Rounds > 0 {
			j.EffortUsed = r.meter.EffortUsed
			j.Restarts = 0
		}
		r.copyInto(j)
		if state != nil {
			if err := tx.SaveCheckpoint(ctx, j.ID, state); err != nil {
				return err
			}
		}
		if err := tx.AddEvents(ctx, j.ID, r.events...); err != nil {
			return err
		}
		if err := tx.Audit(ctx, r.audit...); err != nil {
			return err
		}
		if err := tx.AddMoves(ctx, j.Project, r.state.Ledger.Moves); err != nil {
			return err
		}
		return then(ctx, tx, j)
	})
	if err != nil {
		return err
	}
	r.job.Usage = saved.Usage
	r.job.RunUsage = saved.RunUsage
	r.events = nil
	r.audit = nil
	return nil
}

// copyInto writes the parts of the job that a run owns over the stored ones.
func (r *run) copyInto(j *change.Job) {
	j.Turns = r.job.Turns
	j.Targets = slices.Clone(r.job.Targets)
	j.Answers = r.job.Answers
	j.Delay = ""
	j.Title = r.job.Title
	j.Summary = r.job.Summary
	j.Latest = r.job.Latest
	j.Pushed = r.job.Pushed
}
