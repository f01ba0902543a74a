package change

import (
	"slices"

	"flightroom/internal/domain/fault"
	"flightroom/internal/limits"
)

// State is where a job stands. Like every state in this package, it changes only through the package's methods.
type State string

// The states of a job.
const (
	Queued    State = "queued"
	Running   State = "running"
	Waiting   State = "waiting"
	Proposed  State = "proposed"
	Closed    State = "closed"
	NoChanges State = "no_changes"
	Failed    State = "failed"
	Stopped   State = "stopped"
)

// States lists every state.
func States() []State {
	return []State{Queued, Running, Waiting, Proposed, Closed, NoChanges, Failed, Stopped}
}

// moves is the one table of legal changes of state.
var moves = map[State][]State{
	Queued:    {Running, Stopped, Proposed},
	Running:   {Queued, Waiting, Proposed, Closed, NoChanges, Failed, Stopped},
	Waiting:   {Queued, Stopped, Proposed, Closed},
	Proposed:  {Queued, Closed},
	NoChanges: {Queued, Proposed},
	Failed:    {Queued, Proposed, Closed},
	Stopped:   {Queued, Proposed, Closed},
}

// CanBecome reports whether a job may go from s to next.
func (s State) CanBecome(next State) bool { return s == next || slices.Contains(moves[s], next) }

// Settled reports whether the latest run is over.
func (s State) Settled() bool { return !s.Busy() && s != Waiting }

// Busy reports whether a worker has the job, or soon will.
func (s State) Busy() bool { return s == Queued || s == Running }

var statuses = map[State]string{
	Queued: "Queued.", Running: "Started.", Waiting: "Waiting for an answer.", Proposed: "Ready for review.",
	Closed: "Closed.", NoChanges: "Finished with no changes.", Failed: "Failed.", Stopped: "Stopped.",
}

// Status says in a sentence where the job stands.
func (j *Job) Status() string {
	if j.Error == nil || j.State == Closed {
		return statuses[j.State]
	}
	return statuses[j.State] + " " + j.Error.Message
}

// Begin queues the job for a new turn.
func (j *Job) Begin(turn Turn) {
	turn.Work = Working
	j.Turns = append(j.Turns, turn)
	j.AddAuthors(turn.By)
	switch turn.Kind {
	case FixCI:
		j.Fixes++
	case FollowUp, Drop:
		j.Fixes = 0
	}
	j.Answers = nil
	j.requeue()
}

// RetryPush queues the job to push its finished drafts, with no new turn.
func (j *Job) RetryPush() {
	if turn := j.Turn(); turn.Work == Finished {
		turn.End = ""
	}
	j.requeue()
}

func (j *Job) requeue() {
	j.State = Queued
	j.Error = nil
	j.RunUsage = Usage{}
}

// Start gives a queued job to a worker.
func (j *Job) Start() { j.State = Running }

// HandBack returns a running job to the queue, for any worker to go on with.
func (j *Job) HandBack() { j.State = Queued }

// Restart hands back a job whose run broke off through no fault of the request.
// When that keeps happening, the job fails with the given failure.
func (j *Job) Restart(failure *fault.Error) {
	j.Restarts++
	if j.Restarts < limits.Restarts {
		j.HandBack()
		return
	}
	j.Fail(failure)
}

// RequestStop ends a run that no worker has, and asks the worker of any other to end it. Why may be nil.
func (j *Job) RequestStop(why *fault.Error) {
	switch j.State {
	case Running:
		j.StopRequested = true
		j.Error = why
	case Queued, Waiting:
		j.Stop(why)
	}
}

// Succeed ends a run that did all it could.
func (j *Job) Succeed() {
	j.endRun(nil)
	switch {
	case j.HasPending():
		j.propose()
	case j.HasDraft():
		j.State = Stopped // the turn only answered a question about unpushed work
	case j.HasProposal():
		j.close()
	default:
		j.State = NoChanges
	}
}

// ComeTooLate notes that all proposals were merged before the latest turn could add to them. An update has then nothing left to do.
func (j *Job) ComeTooLate() {
	if turn := j.Turn(); turn.Kind != Update && !j.TurnPushed(len(j.Turns)) {
		turn.End = EndFailed
		turn.Answer = "Note from Flightroom: the branch had been merged by then, so this request was not carried out. Ask for it in a new job."
	}
}

// Fail ends a run that could not go on.
func (j *Job) Fail(failure *fault.Error) { j.breakOff(Failed, EndFailed, failure) }

// Stop ends a run at a person's word, or for the given reason.
func (j *Job) Stop(why *fault.Error) { j.breakOff(Stopped, EndStopped, why) }

// worthResuming are the failures that say nothing against the work that they interrupted.
var worthResuming = []fault.Code{fault.RoundLimit, fault.SpendLimit, fault.PushRefused, fault.BranchChanged, fault.RepositoryUnreachable}

// breakOff ends a run early. A job that has been proposed goes back to that
// proposal, and keeps the run's edits beside it only if they are worth resuming.
func (j *Job) breakOff(state State, end End, failure *fault.Error) {
	if turn := j.Turn(); turn.End == "" && turn.Work != Answered {
		turn.End = end
	}
	revising := j.Offered > 0 && j.HasPending()
	resumable := j.OnDraft() || failure != nil && slices.Contains(worthResuming, failure.Code)
	// Once any part of the work may be on a host, dropping the rest would leave half a change.
	partlySent := slices.ContainsFunc(j.Targets, func(t Target) bool { return j.Behind(t) || t.draftIs(Pushing) })
	if revising && !resumable && !partlySent {
		for i := range j.Targets {
			j.Targets[i].Draft = nil
		}
	}
	j.endRun(failure)
	if revising {
		j.propose()
		return
	}
	j.State = state
}

func (j *Job) endRun(failure *fault.Error) {
	j.Error = failure
	j.Question = nil
	j.StopRequested = false
	j.Restarts = 0
	for i := range j.Targets {
		j.Targets[i].putDraftAway()
	}
	if !j.HasDraft() {
		j.Latest = j.Pushed
	}
	if j.HasPending() || j.HasLooseEnds() {
		j.LookSoon()
	}
}

// reconsider moves on a job that no worker has, after something happened to one of its proposals or drafts.
func (j *Job) reconsider() {
	switch {
	case j.State.Busy():
		// The end of the run does it.
	case j.HasDraft() && j.State != Proposed:
		// The rest of the first push is still to come.
	case j.HasPending():
		j.Question = nil
		if j.State != Proposed || j.failedOnlyToPush() {
			j.Error = nil
		}
		j.propose()
	default:
		j.close()
	}
}

// failedOnlyToPush reports whether the job's error is about a push that has since arrived or been given up.
func (j *Job) failedOnlyToPush() bool {
	if j.Error == nil || j.HasDraft() {
		return false
	}
	return j.Error.Code == fault.PushRefused || j.Error.Code == fault.RepositoryUnreachable && j.TurnPushed(len(j.Turns))
}

func (j *Job) propose() {
	j.State = Proposed
	if j.Offered == 0 {
		j.Offered = len(j.Turns)
	}
}

func (j *Job) close() {
	j.State = Closed
	j.Question = nil
	j.Error = nil
	for i := range j.Targets {
		j.withdraw(&j.Targets[i])
	}
}
