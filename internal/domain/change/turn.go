package change

import (
	"slices"
	"time"

	"flightroom/internal/domain/fault"
)

// TurnKind says what was asked for.
type TurnKind string

// The kinds of turn.
const (
	Ask      TurnKind = "ask"
	FollowUp TurnKind = "follow_up"
	FixCI    TurnKind = "fix_ci"
	Update   TurnKind = "update"
	Revert   TurnKind = "revert"
	Drop     TurnKind = "drop"
	Adopt    TurnKind = "adopt"
)

// Origin says what set a turn going.
type Origin string

// The origins.
const (
	ByPerson Origin = "person"
	// ByAutomation is a saved request, which nobody is there to answer for.
	ByAutomation Origin = "automation"
	// ByCampaign is one of many requests that a person made at once.
	ByCampaign Origin = "campaign"
	// ByComment is a person's comment on the host.
	ByComment Origin = "comment"
	// ByFailedCI is a project's auto_fix_ci, on a person's job.
	ByFailedCI Origin = "failed_ci"
)

// Work is how far a turn has got.
type Work string

// The states of a turn's work.
const (
	Working Work = "working"
	// Answered is a reply in words that adds nothing to the change.
	Answered Work = "answered"
	// Needless is a campaign's request of a repository that does not contain what it looks for.
	Needless Work = "needless"
	// Finished is work that is done, whether or not it has been pushed.
	Finished Work = "finished"
)

// End says why a turn's run ended early. It is empty if the run did not.
type End string

// The early ends.
const (
	EndStopped End = "stopped"
	EndFailed  End = "failed"
)

// Turn is one request and the agent's answer to it. Turns are numbered from 1.
type Turn struct {
	Kind    TurnKind  `json:"kind"`
	Origin  Origin    `json:"origin"`
	By      Person    `json:"by"`
	At      time.Time `json:"at"`
	Request string    `json:"request"`
	// Comments came with the request, from reviewers.
	Comments []Comment `json:"comments,omitempty"`
	// Issue is what the first request is about, if anything.
	Issue *Issue `json:"issue,omitempty"`
	// Command is the id of the comment on the host that made the request.
	Command string `json:"command,omitempty"`
	Recipe
	// Repository confines an update to one of the job's.
	Repository string `json:"repository,omitempty"`
	// Base is a base branch that the request puts in place of the job's.
	Base string `json:"base,omitempty"`
	// Drop lists files to take out of the proposal.
	Drop []Place `json:"drop,omitempty"`

	Work Work `json:"work"`
	End  End  `json:"end,omitempty"`
	// Title and Answer are the agent's words for what it did.
	Title  string `json:"title,omitempty"`
	Answer string `json:"answer,omitempty"`
	// LeftOut lists files that clashed with newer commits, and were not changed again.
	LeftOut []Place `json:"left_out,omitempty"`
}

// Place is a path in one of a job's repositories.
type Place struct {
	Repository string `json:"repository,omitempty"`
	Path       string `json:"path"`
}

// Unattended reports whether no person is there to answer for the turn.
func (t Turn) Unattended() bool { return t.Origin == ByAutomation }

// Over reports whether the agent has nothing more to do in the turn. A run on such a turn only pushes.
func (t Turn) Over() bool { return t.Work != Working || t.End != "" }

// Turn returns the latest turn.
func (j *Job) Turn() *Turn { return &j.Turns[len(j.Turns)-1] }

// Repeatable reports whether the latest request failed in a way that asking the same again could mend.
func (j *Job) Repeatable() bool {
	if j.Error == nil || j.Error.Code == fault.SpendLimit || j.Error.Reason == "no_branch" {
		return false
	}
	turn := j.Turn()
	return (turn.Kind == Ask || turn.Kind == FollowUp) && len(turn.Drop) == 0
}

// Reply ends the latest turn's work with an answer that leaves the drafts as they are.
func (j *Job) Reply(answer string) {
	turn := j.Turn()
	turn.Work = Answered
	turn.Answer = answer
}

// Skip ends the latest turn's work before it has begun.
func (j *Job) Skip() { j.Turn().Work = Needless }

// Finish ends the latest turn's work, and makes the drafts ready to push.
func (j *Job) Finish(title, answer string) {
	turn := j.Turn()
	turn.Work = Finished
	turn.Title = title
	turn.Answer = answer
	for _, t := range j.Targets {
		if t.Draft != nil {
			t.Draft.finish(len(j.Turns))
		}
	}
}

// Describing returns the latest finished one of the numbered turns, whose words describe their work.
func (j *Job) Describing(turns []int) Turn {
	for _, number := range slices.Backward(turns) {
		if turn := j.Turns[number-1]; turn.Work == Finished {
			return turn
		}
	}
	return Turn{}
}

// TurnPushed reports whether the numbered turn's work is in a proposal.
func (j *Job) TurnPushed(number int) bool {
	return slices.ContainsFunc(j.Targets, func(t Target) bool { return t.Proposal != nil && slices.Contains(t.Proposal.Turns, number) })
}

// OnDraft reports whether the latest turn began on unpushed work.
func (j *Job) OnDraft() bool {
	return slices.ContainsFunc(j.Targets, func(t Target) bool {
		return t.Draft != nil && len(t.Draft.Turns) > 0 && t.Draft.Turns[0] < len(j.Turns)
	})
}

// DraftedUnattended reports whether any unpushed work comes from a turn that nobody attended.
func (j *Job) DraftedUnattended() bool {
	unattended := func(number int) bool { return j.Turns[number-1].Unattended() }
	return slices.ContainsFunc(j.Targets, func(t Target) bool { return t.HasDraft() && slices.ContainsFunc(t.Draft.Turns, unattended) })
}

// Behind reports whether a repository lacks its part of a turn that another has got.
func (j *Job) Behind(t Target) bool {
	if !t.HasDraft() {
		return false
	}
	return slices.ContainsFunc(j.Targets, func(other Target) bool {
		if other.Proposal == nil || other.Proposal.State == Discarded {
			return false
		}
		return slices.ContainsFunc(t.Draft.Turns, func(number int) bool { return slices.Contains(other.Proposal.Turns, number) })
	})
}

// ChangedByOthers reports whether, since the job was first proposed, its
// proposals were changed by anything but the user's own requests.
func (j *Job) ChangedByOthers(userID string) bool {
	for number := j.Offered + 1; number <= len(j.Turns); number++ {
		turn := j.Turns[number-1]
		if j.TurnPushed(number) && (turn.By.ID != userID || turn.Origin != ByPerson) {
			return true
		}
	}
	return false
}
