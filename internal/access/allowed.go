package access

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/limits"
)

// Allowed says what somebody may do with a job, and why not the rest. It does no
// I/O. Pages, cards and the API show it, and operations enforce it through Refusal.
func Allowed(j *change.Job, s Situation) change.Outlook {
	all, _ := j.Chosen("") // no name is never refused
	outlook := change.Outlook{Refusals: s.refusals(j, all), Alone: map[string]change.Refusals{}}
	for _, t := range all {
		outlook.Alone[t.Repository] = outlook.Refusals
		if len(all) > 1 {
			outlook.Alone[t.Repository] = s.refusals(j, []*change.Target{t})
		}
	}
	return outlook
}

func (s Situation) refusals(j *change.Job, targets []*change.Target) change.Refusals {
	refusals := change.Refusals{}
	for _, action := range change.Actions() {
		if refusal := cmp.Or(s.Refusal(j, action, targets), s.foreseen(j, action, targets)); refusal != nil {
			refusals[action] = refusal
		}
	}
	return refusals
}

func roleFor(action change.Action) org.Action {
	if slices.Contains([]change.Action{change.DoAnswer, change.DoApply, change.DoDiscard, change.DoRevert}, action) {
		return org.Decide
	}
	return org.Propose
}

// Refusal returns why the actor may not take the action on some of a job's
// repositories, or nil. It holds whatever the hosts would say.
func (s Situation) Refusal(j *change.Job, action change.Action, targets []*change.Target) *fault.Error {
	if refusal, refused := fault.As(s.Actor.May(roleFor(action), s.Role)); refused {
		return refusal
	}
	switch action {
	case change.DoFollowUp:
		return s.noTurn(j)
	case change.DoStop:
		return noStop(j)
	case change.DoAnswer:
		return s.noAnswer(j)
	case change.DoUpdate:
		return cmp.Or(s.noTurn(j), noUpdate(j, targets), s.removed(targets), Unfinished(j, nil))
	case change.DoAdopt:
		return cmp.Or(notProposed(j, targets, "adopt commits for"), landing(j), tooManyTurns(j), s.removed(targets))
	case change.DoFixCI:
		return cmp.Or(s.noTurn(j), s.noFix(j))
	case change.DoRetryPush:
		return cmp.Or(noRetry(j), s.noRun(j))
	case change.DoApply:
		return s.noApply(j, targets)
	case change.DoPullRequest:
		return s.noPullRequest(j, targets)
	case change.DoDiscard:
		return noDiscard(j, targets)
	default:
		return cmp.Or(noRevert(j), s.paused())
	}
}

// Enforce is Refusal as an error.
func (s Situation) Enforce(j *change.Job, action change.Action, targets []*change.Target) error {
	if refusal := s.Refusal(j, action, targets); refusal != nil {
		return refusal
	}
	return nil
}

func wrongState(j *change.Job, advice string) *fault.Error {
	return fault.New(fault.WrongState, "The job is %s. %s", strings.ReplaceAll(string(j.State), "no_changes", "finished with no changes"), advice)
}

// Paused is the refusal during a pause.
func Paused() *fault.Error {
	return fault.New(fault.Paused, "An administrator has paused all AI work. Try again once the pause is lifted.")
}

func (s Situation) paused() *fault.Error {
	if s.Paused {
		return Paused()
	}
	return nil
}

func (s Situation) noTurn(j *change.Job) *fault.Error { return cmp.Or(s.noRun(j), tooManyTurns(j)) }

func (s Situation) noRun(j *change.Job) *fault.Error {
	switch {
	case s.Paused:
		return Paused()
	case j.State == change.Waiting:
		return wrongState(j, "Answer its question, or stop it, first.")
	case j.State.Busy():
		return wrongState(j, "Wait until it has finished, or stop it.")
	case j.State == change.Closed:
		return wrongState(j, "Ask for a new change.")
	}
	return landing(j)
}

func tooManyTurns(j *change.Job) *fault.Error {
	if len(j.Turns) < limits.TurnsPerJob {
		return nil
	}
	return fault.New(fault.Invalid, "A job takes at most %d requests. Ask for a new change.", limits.TurnsPerJob)
}

func landing(j *change.Job) *fault.Error {
	if !slices.ContainsFunc(j.Targets, change.Target.Landing) {
		return nil
	}
	return fault.New(fault.WrongState, "The host has not confirmed an Apply, which may still land. Press Apply again, or wait: Flightroom finds out within %.0f minutes of the host answering.",
		limits.PushDoubt.Minutes()).Because("unconfirmed_apply")
}

func noStop(j *change.Job) *fault.Error {
	if j.State.Settled() {
		return wrongState(j, "There is no run to stop.")
	}
	return nil
}

func (s Situation) noAnswer(j *change.Job) *fault.Error {
	switch {
	case j.State != change.Waiting:
		return wrongState(j, "It has no open question.")
	case !s.InPerson():
		return wrongState(j, "Only a person can answer its question, in the console or on the command line.")
	case !s.SecondPerson(j):
		return needsSecondPerson("answer")
	}
	return nil
}

func needsSecondPerson(verb string) *fault.Error {
	return fault.New(fault.BlockedByPolicy, "Policy wants a second person: somebody who neither asked for the change nor had a hand in it must %s, and no service account can.", verb).Because("second_person")
}

func noUpdate(j *change.Job, targets []*change.Target) *fault.Error {
	if slices.ContainsFunc(targets, undecided) {
		return nil
	}
	return wrongState(j, "It has no change to update.")
}

func undecided(t *change.Target) bool { return t.Pending() || t.HasDraft() }

// removed refuses work on a repository that has left the project.
func (s Situation) removed(targets []*change.Target) *fault.Error {
	for _, t := range targets {
		if undecided(t) && s.Reach[t.RepositoryID] == Removed {
			return fault.New(fault.WrongState, "The repository %s has been removed from the project.", t.Name()).Because("removed")
		}
	}
	return nil
}

// Unfinished refuses a turn that may call no model, if it would push work that none has finished and that it does not drop.
func Unfinished(j *change.Job, dropping []change.Place) *fault.Error {
	for _, t := range j.Targets {
		if !t.Unfinished() {
			continue
		}
		if _, left := t.Draft.Files.Split(t.PathsAmong(dropping)); len(left) > 0 {
			refusal := fault.New(fault.WrongState, "The job has unfinished work in %s: %s. Follow up to have it finished, or drop those files.",
				t.Name(), strings.Join(left.Paths(), ", ")).Because("unfinished")
			refusal.Files = left.Paths()
			return refusal
		}
	}
	return nil
}

func (s Situation) noFix(j *change.Job) *fault.Error {
	var names []string
	for checks := range maps.Values(j.FailedChecks()) {
		for _, check := range checks {
			names = append(names, check.Name)
		}
	}
	if len(names) == 0 {
		return fault.New(fault.WrongState, "No check of this job has failed.")
	}
	if most := s.Policy.MaxFailedFixes; most == 0 || j.Fixes < most {
		return nil
	}
	slices.Sort(names)
	return fault.New(fault.BlockedByPolicy, "Fix CI has stopped after %d tries. Still failing: %s. The agent last reported: %s Follow up with what to try, or fix it by hand.",
		j.Fixes, safetext.Line(strings.Join(names, ", "), 300), safetext.Line(j.Turn().Answer, 600)).Because(change.ReasonOutOfFixes)
}

func noRetry(j *change.Job) *fault.Error {
	switch {
	case !j.HasDraft() || slices.ContainsFunc(j.Targets, change.Target.Unfinished):
		return wrongState(j, "It has no finished change that is waiting to be pushed again.")
	case j.State == change.Waiting:
		return wrongState(j, "Answer its question.")
	case slices.ContainsFunc(j.Targets, change.Target.Held):
		return wrongState(j, "Its push has not had the yes that it needs. Update the change, or follow up, to be asked again.")
	}
	return nil
}

func noDiscard(j *change.Job, targets []*change.Target) *fault.Error {
	whole := len(targets) == len(j.Targets)
	switch {
	case j.State.Busy():
		return wrongState(j, "Wait until it has finished, or stop it.")
	case j.State == change.Waiting && !whole:
		return wrongState(j, "Answer its question or stop it first, or discard all of it.")
	case slices.ContainsFunc(targets, undecided):
		return landing(j)
	case whole && j.State != change.Closed && j.State != change.NoChanges:
		return nil // there is only the job itself to close
	case slices.ContainsFunc(targets, func(t *change.Target) bool { return t.Proposal.Landed() }):
		return fault.New(fault.WrongState, "The change has landed, so it cannot be discarded. Revert it instead.")
	}
	return nothingTo(j, "discard")
}

func noRevert(j *change.Job) *fault.Error {
	if j.State.Busy() {
		return wrongState(j, "Wait until it has finished, or stop it.")
	}
	landed := false
	for _, t := range j.Targets {
		if !t.Proposal.Landed() {
			continue
		}
		landed = landed || len(t.Proposal.Files) > 0
		for _, f := range t.Proposal.Files.Joined() {
			if f.Share == change.Mixed {
				refusal := fault.New(fault.Conflict, "Somebody else's lines in %s of %s cannot be told from the change's, and a revert would undo them too. Ask for it in words, as a new change.", f.Path, t.Name())
				refusal.Files = []string{f.Path}
				return refusal
			}
		}
	}
	if !landed {
		return wrongState(j, "Only a change that was applied or merged can be reverted.")
	}
	return nil
}
