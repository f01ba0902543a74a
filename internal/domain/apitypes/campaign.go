package apitypes

import (
	"time"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
)

// Campaign is one request over many repositories.
type Campaign struct {
	ID          string               `json:"id"`
	URL         string               `json:"url" doc:"Its page in the console"`
	Project     string               `json:"project"`
	State       change.CampaignState `json:"state"`
	Reason      string               `json:"reason,omitempty" doc:"Why it is paused"`
	Request     string               `json:"request"`
	Replace     *change.Replacement  `json:"replace,omitempty"`
	Containing  string               `json:"containing,omitempty"`
	Canary      int                  `json:"canary" doc:"0 once somebody has continued"`
	MaxUSD      *float64             `json:"max_usd,omitempty"`
	PullRequest bool                 `json:"pull_request"`
	User        string               `json:"user" doc:"Who started it or last continued it"`
	Targets     int                  `json:"targets"`
	Counts      map[change.State]int `json:"counts" doc:"Targets by state"`

	Proposals           map[change.ProposalState]int `json:"proposals" doc:"Targets by the state of their proposal"`
	CI                  map[change.CIState]int       `json:"ci" doc:"Undecided proposals by CI's verdict"`
	Groups              []Group                      `json:"groups" doc:"The largest first, 20 at most"`
	PendingActions      int                          `json:"pending_actions" doc:"Bulk actions that are still to be carried out"`
	PendingPullRequests int                          `json:"pending_pull_requests" doc:"Those that the campaign is still to open by itself"`
	FailedActions       int                          `json:"failed_actions" doc:"Targets whose last action failed"`
	Usage               Usage                        `json:"usage"`
	ExpectedUSD         *float64                     `json:"expected_usd" doc:"What the pending targets would cost, going by the jobs so far"`
	CreatedAt           time.Time                    `json:"created_at"`
}

// Group is the targets of a campaign whose added and removed lines are the same.
type Group struct {
	Group   string `json:"group"`
	Targets int    `json:"targets"`
	Job     string `json:"job" doc:"One of their jobs, whose diff stands for all"`
}

// Target is one repository of a campaign.
type Target struct {
	Repository    string               `json:"repository"`
	State         change.State         `json:"state" doc:"pending, skipped, or the job's"`
	Job           string               `json:"job"`
	Fingerprint   string               `json:"fingerprint"`
	Group         string               `json:"group"`
	Paths         []string             `json:"paths,omitempty" doc:"The files that it changes, which may differ within a group"`
	Question      change.QuestionKind  `json:"question,omitempty" doc:"The kind of the job's open question"`
	HeldBecause   string               `json:"held_because,omitempty" doc:"The text of a question about its push"`
	ProposalState change.ProposalState `json:"proposal_state,omitempty"`
	CI            *change.CI           `json:"ci,omitempty"`
	PullRequest   *change.PullRequest  `json:"pull_request,omitempty"`
	Error         *fault.Error         `json:"error,omitempty"`
	PendingAction change.BulkAction    `json:"pending_action,omitempty"`
	LastAction    *change.Outcome      `json:"last_action,omitempty"`
}

// NewTarget converts a campaign's target.
func NewTarget(t change.CampaignTarget) Target {
	target := Target{
		Repository: t.Repository, State: t.State, Job: t.Job, Fingerprint: t.Fingerprint, Group: t.Group, Question: t.Question,
		ProposalState: t.ProposalState, PullRequest: t.PullRequest, Error: t.Error, LastAction: t.Outcome, Paths: t.Paths, HeldBecause: t.Reasons,
	}
	if t.CI != "" {
		target.CI = &change.CI{State: t.CI}
	}
	if t.Order != nil {
		target.PendingAction = t.Order.Action
	}
	return target
}

// Progress returns as much of the target's progress as tells which actions suit it.
func (t Target) Progress() change.Progress {
	p := change.Progress{State: t.State, Job: t.Job, Question: t.Question, PullRequest: t.PullRequest}
	if t.CI != nil {
		p.CI = t.CI.State
	}
	return p
}
