// Package apitypes gives jobs the JSON form that the API, the MCP server and the
// command line share. It is a promise to users; the stored form is not.
package apitypes

import (
	"cmp"
	"time"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/policy"
)

// Job is a job.
type Job struct {
	ID           string        `json:"id"`
	URL          string        `json:"url" doc:"Its page in the console"`
	Project      string        `json:"project"`
	State        change.State  `json:"state"`
	Request      string        `json:"request" doc:"The first request, with any secret masked"`
	Title        string        `json:"title"`
	Summary      string        `json:"summary" doc:"Markdown by the model, about the whole change"`
	Answer       string        `json:"answer,omitempty" doc:"Markdown by the model, about the latest request"`
	User         string        `json:"user" doc:"The email address of who asked"`
	Authors      []string      `json:"authors" doc:"The addresses of everybody who wrote, started or changed it"`
	Repositories []string      `json:"repositories"`
	Ticket       string        `json:"ticket,omitempty"`
	Issue        *Issue        `json:"issue,omitempty"`
	AI           string        `json:"ai"`
	Effort       policy.Effort `json:"effort" doc:"The effort really used; none if the model takes no such setting"`
	Mode         policy.Mode   `json:"mode"`
	ReviewRounds int           `json:"review_rounds"`
	Usage        Usage         `json:"usage"`
	Fingerprint  string        `json:"fingerprint" doc:"Names exactly the diff; empty while there is none"`
	Error        *fault.Error  `json:"error,omitempty"`
	Question     *Question     `json:"question,omitempty"`
	Delay        string        `json:"delay,omitempty" doc:"Set while a running job is waiting for its AI"`
	Proposals    []Proposal    `json:"proposals" doc:"What has been pushed"`
	Drafts       []Draft       `json:"drafts,omitempty" doc:"What has not"`

	Review    *change.Review            `json:"review,omitempty" doc:"The AI reviewer's verdict on one fingerprint"`
	Warnings  []string                  `json:"warnings,omitempty" doc:"Flaws that code found in the change"`
	Allowed   map[change.Action]Outlook `json:"allowed,omitempty" doc:"What the caller can do next, by action; left out of lists"`
	Turns     []Turn                    `json:"turns"`
	Campaign  string                    `json:"campaign,omitempty" doc:"The id of the campaign that it is part of"`
	Reverts   string                    `json:"reverts,omitempty" doc:"The id of the job that this one undoes"`
	CreatedAt time.Time                 `json:"created_at"`
	UpdatedAt time.Time                 `json:"updated_at"`
}

// Turn is one request of a job's conversation.
type Turn struct {
	Kind    change.TurnKind `json:"kind"`
	Origin  change.Origin   `json:"origin"`
	User    string          `json:"user"`
	At      time.Time       `json:"at"`
	Request string          `json:"request"`
	Answer  string          `json:"answer,omitempty"`
	Pushed  bool            `json:"pushed,omitempty" doc:"Its work is in the proposal"`
	Stopped bool            `json:"stopped,omitempty"`
	Failed  bool            `json:"failed,omitempty"`
}

// Issue is the issue or work item that a job is to resolve.
type Issue struct {
	Number int    `json:"number"`
	URL    string `json:"url"`
	Title  string `json:"title"`
}

// Question is what a waiting job asks.
type Question struct {
	ID         string              `json:"id"`
	Kind       change.QuestionKind `json:"kind"`
	Text       string              `json:"text"`
	Repository string              `json:"repository,omitempty"`
	Files      []File              `json:"files,omitempty" doc:"What an edit would change; its diff is the part question"`
}

// Proposal is a pushed branch.
type Proposal struct {
	Repository    string               `json:"repository" doc:"As it was called when the job was asked"`
	RenamedTo     string               `json:"renamed_to,omitempty" doc:"What the repository is called today, if that is something else"`
	State         change.ProposalState `json:"state"`
	Base          string               `json:"base"`
	Branch        string               `json:"branch"`
	Commit        string               `json:"commit"`
	AppliedCommit string               `json:"applied_commit,omitempty"`
	DecidedBy     string               `json:"decided_by,omitempty" doc:"The email address of who applied or discarded it here"`
	DecidedAt     time.Time            `json:"decided_at,omitzero"`
	Others        change.Others        `json:"others,omitempty" doc:"Other people's commits on the branch: unseen, or adopted"`
	RevertedBy    string               `json:"reverted_by,omitempty" doc:"The id of the latest job that was started to undo it"`
	Revert        change.RevertState   `json:"revert,omitempty" doc:"How far that job has come: waiting, landed, or undone by a revert of its own"`
	Files         []File               `json:"files"`
	PullRequest   *change.PullRequest  `json:"pull_request,omitempty"`
	Reviews       change.Reviews       `json:"reviews,omitzero" required:"false" doc:"People's verdicts on the pull request"`
	CI            change.CI            `json:"ci"`
	Apply         *Outlook             `json:"apply,omitempty" doc:"Whether Apply can work, as far as is known; left out of lists"`
}

// Name is what the repository is called today.
func (p Proposal) Name() string { return cmp.Or(p.RenamedTo, p.Repository) }

// Outlook says beforehand whether an action is possible.
type Outlook struct {
	Possible bool         `json:"possible"`
	Obstacle *fault.Error `json:"obstacle,omitempty"`
}

// Draft is unpushed work in one repository.
type Draft struct {
	Repository string `json:"repository"`
	Files      []File `json:"files"`
}

// File is a changed file.
type File struct {
	Path   string `json:"path"`
	Change string `json:"change" doc:"added, modified, deleted or moved"`
	From   string `json:"from,omitempty"`
}

// Usage is what model rounds took. A null count is one that the provider did not report.
type Usage struct {
	InputTokens      *int64   `json:"input_tokens"`
	OutputTokens     *int64   `json:"output_tokens"`
	CachedTokens     *int64   `json:"cached_tokens" doc:"Part of the input"`
	ReasoningTokens  *int64   `json:"reasoning_tokens" doc:"Part of the output"`
	CostUSD          *float64 `json:"cost_usd" doc:"Null without prices"`
	Rounds           int      `json:"rounds"`
	UnreportedRounds int      `json:"unreported_rounds,omitempty" doc:"Rounds that the counts leave out"`
}

// NewUsage converts usage.
func NewUsage(u change.Usage) Usage {
	usage := Usage{Rounds: u.Rounds, UnreportedRounds: u.Unreported}
	if u.Unknown() {
		return usage
	}
	usage.InputTokens = &u.Input
	usage.OutputTokens = &u.Output
	usage.CachedTokens = &u.Cached
	usage.ReasoningTokens = &u.Reasoning
	if u.Unpriced < u.Rounds {
		usage.CostUSD = &u.USD
	}
	return usage
}

// NewJob converts a job. With no outlook, it leaves out what can be done next.
func NewJob(j *change.Job, publicURL string, outlook *change.Outlook) Job {
	job := Job{
		ID: j.ID, URL: j.Link(publicURL), Project: j.Project, State: j.State, Request: j.Turns[0].Request, Title: j.Title,
		Summary: j.Summary, Answer: j.Turn().Answer, User: j.Asker().Email, AI: j.AI, Effort: j.ShownEffort(), Mode: j.Mode,
		ReviewRounds: j.ReviewRounds, Usage: NewUsage(j.Usage), Fingerprint: j.Fingerprint(), Proposals: []Proposal{},
		Review: j.Findings().Review, Campaign: j.Campaign, Reverts: j.Reverts, CreatedAt: j.CreatedAt, UpdatedAt: j.ActiveAt,
	}
	job.Ticket = j.Ticket()
	if issue := j.Issue(); issue != nil {
		job.Issue = &Issue{Number: issue.Number, URL: issue.URL, Title: issue.Title}
	}
	if !j.State.Busy() {
		job.Error = j.Error
	}
	if j.State == change.Running {
		job.Delay = j.Delay
	}
	if q := j.Question; q != nil {
		job.Question = &Question{ID: q.ID, Kind: q.Kind, Text: q.Text, Repository: q.Repository, Files: newFiles(q.Files)}
	}
	for _, author := range j.Authors {
		job.Authors = append(job.Authors, author.Email)
	}
	for _, warning := range j.Findings().Warnings {
		job.Warnings = append(job.Warnings, warning.Text)
	}
	for i, turn := range j.Turns {
		job.Turns = append(job.Turns, Turn{
			Kind: turn.Kind, Origin: turn.Origin, User: turn.By.Email, At: turn.At, Request: turn.Request, Answer: turn.Answer,
			Pushed: j.TurnPushed(i + 1), Stopped: turn.End == change.EndStopped, Failed: turn.End == change.EndFailed,
		})
	}
	for _, t := range j.Targets {
		job.Repositories = append(job.Repositories, t.Repository)
		if t.HasDraft() {
			job.Drafts = append(job.Drafts, Draft{Repository: t.Repository, Files: newFiles(t.Unpushed())})
		}
		if t.Proposal != nil {
			job.Proposals = append(job.Proposals, newProposal(t, outlook))
		}
	}
	if outlook != nil {
		job.Allowed = map[change.Action]Outlook{}
		for _, action := range change.Actions() {
			job.Allowed[action] = newOutlook(outlook.Refusals[action])
		}
	}
	return job
}

func newOutlook(obstacle *fault.Error) Outlook {
	return Outlook{Possible: obstacle == nil, Obstacle: obstacle}
}

func newProposal(t change.Target, outlook *change.Outlook) Proposal {
	p := t.Proposal
	proposal := Proposal{
		Repository: t.Repository, State: p.State, Base: t.Base, Branch: p.Branch, Commit: p.Commit,
		Others: p.OthersNow(), RevertedBy: p.RevertedBy, Files: newFiles(p.Files), PullRequest: p.PullRequest, Reviews: p.Reviews, CI: p.CI,
		DecidedBy: t.Decision.By.Email, DecidedAt: t.Decision.At, RenamedTo: t.RenamedTo, Revert: p.Revert,
	}
	if len(p.Files) > 0 {
		proposal.AppliedCommit = p.LandedAs
	}
	if outlook != nil && p.Pending() {
		proposal.Apply = new(newOutlook(outlook.Alone[t.Repository][change.DoApply]))
	}
	return proposal
}

func newFiles(files change.Files) []File {
	converted := []File{}
	for _, f := range files.Joined() {
		converted = append(converted, File{Path: f.Path, Change: f.Kind(), From: f.From})
	}
	return converted
}
