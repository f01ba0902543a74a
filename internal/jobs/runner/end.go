package runner

import (
	"cmp"
	"context"
	"errors"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/spend"
	"flightroom/internal/store"
	"flightroom/internal/workcopy"
)

// restart ends a run that another should take up at once, from its checkpoint
// and on fresh work copies. The job fails with the cause if that keeps happening.
type restart struct{ cause error }

func (r restart) Error() string { return r.cause.Error() }

// end saves the run's outcome and gives up the lease.
func (r *run) end(ctx context.Context, outcome error) error {
	if errors.Is(outcome, store.ErrLeaseLost) {
		return outcome
	}
	if workcopy.IsDamage(outcome) {
		outcome = restart{outcome}
	}
	outcome = spend.Explain(r.log, r.meter.AI, outcome)
	question, asks := errors.AsType[*change.Question](outcome)
	again, restarts := errors.AsType[restart](outcome)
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
			j.Succeed()
		case failed && failure.Code == fault.Paused:
			j.Stop(failure)
		case j.StopRequested:
			j.Stop(cmp.Or(j.Error, failure))
		case failed:
			j.Fail(asJobError(failure))
		case asks:
			j.Wait(question)
		case errors.Is(outcome, errHandBack):
			j.HandBack()
		case restarts:
			j.Restart(asJobError(fault.Public(r.log, again.cause)))
		default:
			j.Restart(fault.Public(r.log, outcome))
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
		spelled.Code = fault.PushRefused
		spelled.Reason = string(fault.ProtectedBranch)
	}
	return &spelled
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
		r.job.Stop(nil)
		r.job.EffortUsed = r.meter.EffortUsed
		r.job.RunUsage.Add(spent)
		spend.LogRun(r.Log, r.job)
	}
}
