package change

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"time"

	"flightroom/internal/fault"
	"flightroom/internal/llm"
	"flightroom/internal/policy"
)

// State is where a job stands.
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
	NoChanges: {Queued},
	Failed:    {Queued, Proposed, Closed},
	Stopped:   {Queued, Proposed, Closed},
}

// CanBecome reports whether a job may go from s to next.
func (s State) CanBecome(next State) bool { return s == next || slices.Contains(moves[s], next) }

// Settled reports whether the latest run is over.
func (s State) Settled() bool { return !s.Busy() && s != Waiting }

// Busy reports whether a worker has the job, or soon will.
func (s State) Busy() bool { return s == Queued || s == Running }

// Job is a conversation about one change, and everything that came of it. Its
// JSON form is what the database stores; fields tagged "-" have columns of their own.
type Job struct {
	ID        string    `json:"-"`
	ProjectID string    `json:"-"`
	Project   string    `json:"-"`
	State     State     `json:"-"`
	CreatedAt time.Time `json:"-"`
	ActiveAt  time.Time `json:"-"`
	// Attempt numbers the leases on the job. It fences off a holder that lost its own.
	Attempt    int       `json:"-"`
	LeaseUntil time.Time `json:"-"`
	// PollAt is when to ask the hosts about CI and pull requests next; zero for never.
	PollAt time.Time `json:"-"`
	// Automation is the id of the automation that started the job.
	Automation string `json:"-"`

	Turns   []Turn   `json:"turns"`
	Targets []Target `json:"targets"`
	Title   string   `json:"title"`
	Summary string   `json:"summary,omitempty"`

	AIID string `json:"ai_id,omitempty"`
	AI   string `json:"ai,omitempty"`
	// Effort is what the model is asked for, and EffortUsed what it really took.
	Effort       llm.Effort  `json:"effort,omitempty"`
	EffortUsed   llm.Effort  `json:"effort_used,omitempty"`
	Mode         policy.Mode `json:"mode"`
	ReviewRounds int         `json:"review_rounds,omitempty"`
	Usage        Usage       `json:"usage"`
	// RunUsage is the part of Usage that the latest run spent.
	RunUsage Usage `json:"run_usage,omitzero"`

	Error    *fault.Error `json:"error,omitempty"`
	Question *Question    `json:"question,omitempty"`
	// Answers holds, by key, what people said about the call or push at hand.
	Answers map[string]bool `json:"answers,omitempty"`
	// Latest is about the work so far, and Pushed about the proposals, which a run that fails leaves as they were.
	Latest Findings `json:"latest,omitzero"`
	Pushed Findings `json:"pushed,omitzero"`

	// Reverts is the id of the job that this one undoes.
	Reverts string `json:"reverts,omitempty"`
	// WantsPullRequest has a pull request opened as soon as there is a proposal.
	WantsPullRequest bool `json:"wants_pull_request,omitempty"`
	// Fixes counts the tries at CI since a person last followed up or CI passed.
	Fixes int `json:"fixes,omitempty"`
	// PolledAt is when the hosts were last asked.
	PolledAt time.Time `json:"polled_at,omitzero"`
	// FixTried names the commits for which Fix CI was last started by itself.
	FixTried      string `json:"fix_tried,omitempty"`
	StopRequested bool   `json:"stop_requested,omitempty"`
	LostLeases    int    `json:"lost_leases,omitempty"`
}

// Person is who asked, as they were known at the time.
type Person struct {
	ID    string `json:"id"`
	Email string `json:"email"`
	Name  string `json:"name"`
}

// TurnKind says what started a run.
type TurnKind string

// The kinds of turn.
const (
	Ask      TurnKind = "ask"
	FollowUp TurnKind = "follow_up"
	FixCI    TurnKind = "fix_ci"
	Update   TurnKind = "update"
	Revert   TurnKind = "revert"
	Drop     TurnKind = "drop"
)

// Turn is one request and the agent's answer to it.
type Turn struct {
	Kind    TurnKind  `json:"kind"`
	By      Person    `json:"by"`
	At      time.Time `json:"at"`
	Request string    `json:"request"`
	// Comments came with the request, from reviewers.
	Comments []Comment `json:"comments,omitempty"`
	// Revises marks a turn that began on a proposal, and OnDraft one that began on unpushed work.
	Revises bool `json:"revises,omitempty"`
	OnDraft bool `json:"on_draft,omitempty"`
	// Drop lists files to take out of the proposal.
	Drop []Place `json:"drop,omitempty"`
	// LeftOut lists files that clashed with newer commits, and were not changed again.
	LeftOut []Place `json:"left_out,omitempty"`
	// Finished reports that the work is done, pushed or not; Title and Answer describe it.
	Finished bool   `json:"finished,omitempty"`
	Title    string `json:"title,omitempty"`
	Answer   string `json:"answer,omitempty"`
	// Pushed reports that its work is in the proposal, and Stopped and Failed that its run ended early.
	Pushed  bool `json:"pushed,omitempty"`
	Stopped bool `json:"stopped,omitempty"`
	Failed  bool `json:"failed,omitempty"`
	// Unattended marks a run that no person is there to answer for.
	Unattended bool `json:"unattended,omitempty"`
}

// Place is a path in one of a job's repositories.
type Place struct {
	Repository string `json:"repository,omitempty"`
	Path       string `json:"path"`
}

// QuestionKind says what a question is about.
type QuestionKind string

// The kinds of question.
const (
	AboutEdit   QuestionKind = "edit"
	AboutRead   QuestionKind = "read"
	AboutRepeat QuestionKind = "repeat"
	AboutPush   QuestionKind = "push"
)

// Question is what a waiting job needs a person to allow.
type Question struct {
	ID   string       `json:"id"`
	Kind QuestionKind `json:"kind"`
	Text string       `json:"text"`
	// Key sums up exactly what would happen. An answer counts for that key alone.
	Key string `json:"key"`
	// Repository and Files are what an edit would do.
	Repository string `json:"repository,omitempty"`
	Files      Files  `json:"files,omitempty"`
}

// Error lets a question travel up from a tool call like a refusal.
func (q *Question) Error() string { return q.Text }

// Turn returns the latest turn.
func (j *Job) Turn() *Turn { return &j.Turns[len(j.Turns)-1] }

// Described returns the latest turn that gave its work a title, which a mere answer does not.
func (j *Job) Described() Turn {
	for _, turn := range slices.Backward(j.Turns) {
		if turn.Title != "" {
			return turn
		}
	}
	return Turn{}
}

// Asker returns who made the first request.
func (j *Job) Asker() Person { return j.Turns[0].By }

// Involves reports whether the user asked or followed up.
func (j *Job) Involves(userID string) bool {
	return slices.ContainsFunc(j.Turns, func(t Turn) bool { return t.By.ID == userID })
}

// Held reports whether somebody holds the job's lease.
func (j *Job) Held(now time.Time) bool { return j.LeaseUntil.After(now) }

// Shown returns the change that a reviewer sees for a target: the pushed
// proposal while there is one to act on, otherwise the work so far.
func (j *Job) Shown(t Target) Files {
	if j.State == Proposed && t.Proposal == nil {
		return nil
	}
	if j.State == Proposed {
		return t.Proposal.Files
	}
	return t.Whole()
}

// Fingerprint names exactly the change that is shown. It is empty if there is none.
func (j *Job) Fingerprint() string {
	sum, empty := sha256.New(), true
	fmt.Fprintln(sum, j.ID)
	for _, t := range j.Targets {
		generation := t.Generation
		if t.Draft != nil && t.Draft.Replaces && j.State != Proposed {
			generation++
		}
		fmt.Fprintln(sum, generation)
		empty = empty && t.Proposal == nil // one that a follow-up has undone still awaits a decision
		for _, f := range j.Shown(t) {
			fmt.Fprintf(sum, "%q %q %o %s %o %s\n", t.Repository, f.Path, f.Old.Mode, f.Old.Hash, f.New.Mode, f.New.Hash)
			empty = false
		}
	}
	if empty {
		return ""
	}
	return hex.EncodeToString(sum.Sum(nil))[:32]
}

// Status says in a sentence where the job stands.
func (j *Job) Status() string {
	status := map[State]string{
		Queued: "Queued.", Running: "Started.", Waiting: "Waiting for an answer.", Proposed: "Ready for review.",
		Closed: "Closed.", NoChanges: "Finished with no changes.", Failed: "Failed.", Stopped: "Stopped.",
	}[j.State]
	if j.Error != nil && j.State != Closed {
		status += " " + j.Error.Message
	}
	return status
}

// ShownEffort is the effort really used once a round has run, which is "none"
// for a model that takes no such setting.
func (j *Job) ShownEffort() llm.Effort {
	if j.Usage.Rounds == 0 {
		return j.Effort
	}
	return cmp.Or(j.EffortUsed, "none")
}

// Link returns the job's page on a server with the given public address.
func (j *Job) Link(publicURL string) string { return publicURL + "/jobs/" + j.ID }
