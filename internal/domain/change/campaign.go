package change

import (
	"slices"
	"time"

	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/policy"
	"flightroom/internal/domain/safetext"
)

// CampaignState is where a campaign stands.
type CampaignState string

// The states of a campaign.
const (
	CampaignRunning CampaignState = "running"
	CampaignPaused  CampaignState = "paused"
	// CampaignFinished means that no job is left to start, and none is at work.
	CampaignFinished  CampaignState = "finished"
	CampaignCancelled CampaignState = "cancelled"
)

// Campaign is one request over many repositories, as one ordinary job each.
// Its JSON form is what the database stores; fields tagged "-" have columns of their own.
type Campaign struct {
	ID        string    `json:"-"`
	ProjectID string    `json:"-"`
	Project   string    `json:"-"`
	CreatedAt time.Time `json:"-"`

	State CampaignState `json:"state"`
	// Reason says why it is paused.
	Reason string `json:"reason,omitempty"`
	// FinishedAt is when it first had nothing left to do.
	FinishedAt time.Time `json:"finished_at,omitzero"`

	Request string `json:"request"`
	Recipe
	BaseBranch   string        `json:"base_branch,omitempty"`
	Ticket       string        `json:"ticket,omitempty"`
	Issue        *Issue        `json:"issue,omitempty"`
	AI           string        `json:"ai,omitempty"`
	Effort       policy.Effort `json:"effort,omitempty"`
	Mode         policy.Mode   `json:"mode,omitempty"`
	ReviewRounds *int          `json:"review_rounds,omitempty"`
	PullRequest  bool          `json:"pull_request,omitempty"`
	// Canary is how many jobs to try before pausing. It is zero once somebody has continued.
	Canary int      `json:"canary,omitempty"`
	MaxUSD *float64 `json:"max_usd,omitempty"`

	// By started it or last continued it, and asks for its jobs. Authors are all who did.
	By      Person   `json:"by"`
	Authors []Person `json:"authors"`
}

// Recipe is what a campaign adds to the request of each of its jobs.
type Recipe struct {
	// Replace makes the change with no model.
	Replace *Replacement `json:"replace,omitempty"`
	// Containing is a pattern. A repository with no match is skipped.
	Containing string `json:"containing,omitempty"`
	// Example is the id of a job whose diff the agent is shown.
	Example string `json:"example,omitempty"`
}

// Replacement is the arguments of the agent's tool replace_in_files.
type Replacement struct {
	Pattern     string `json:"pattern"`
	Replacement string `json:"replacement"`
	Regex       bool   `json:"regex,omitempty" doc:"The pattern is RE2, and the replacement may use $1"`
	Path        string `json:"path,omitempty"`
	Glob        string `json:"glob,omitempty"`
}

// Title is the beginning of the request.
func (c Campaign) Title() string { return safetext.Line(c.Request, 72) }

// Link returns the campaign's page on a server with the given public address.
func (c Campaign) Link(publicURL string) string { return publicURL + "/campaigns/" + c.ID }

// Pause keeps a running campaign from starting more jobs.
func (c *Campaign) Pause(reason string) {
	if c.State == CampaignRunning {
		c.State = CampaignPaused
		c.Reason = reason
	}
}

// Continue lets a paused campaign go on to its end, in a person's name.
func (c *Campaign) Continue(by Person) {
	c.State = CampaignRunning
	c.Reason = ""
	c.Canary = 0
	c.By = by
	if !slices.ContainsFunc(c.Authors, func(author Person) bool { return author.ID == by.ID }) {
		c.Authors = append(c.Authors, by)
	}
}

// Reopen notes that a finished campaign has work again, such as a follow-up in bulk.
func (c *Campaign) Reopen() {
	if c.State == CampaignFinished {
		c.State = CampaignRunning
	}
}

// Finish notes that nothing is left to do.
func (c *Campaign) Finish(now time.Time) {
	if c.FinishedAt.IsZero() {
		c.FinishedAt = now
	}
	c.State = CampaignFinished
	c.Reason = ""
	c.Canary = 0
}

// Cancel ends a campaign for good. Its proposals can still be decided on.
func (c *Campaign) Cancel() {
	c.State = CampaignCancelled
	c.Reason = ""
}

// The states that a campaign's target has while it has no job. It is also failed if none could be started.
const (
	Pending State = "pending"
	Skipped State = "skipped"
)

// CampaignTarget is one repository of a campaign.
type CampaignTarget struct {
	RepositoryID string `json:"repository_id"`
	Repository   string `json:"repository"`
	// Host is known only in a list of the campaign's targets.
	Host org.HostKind `json:"-"`
	Progress
	// Order is a bulk action that has not been carried out yet, and Outcome what came of the last one.
	Order   *Order   `json:"order,omitempty"`
	Outcome *Outcome `json:"outcome,omitempty"`
	// OfferedAt and DecidedAt are when its proposal was pushed, and when that landed or was discarded.
	OfferedAt time.Time `json:"offered_at,omitzero"`
	DecidedAt time.Time `json:"decided_at,omitzero"`
}

// Progress is what a campaign shows of one job. It is kept apart from the job, so that a thousand are read as quickly as a few.
type Progress struct {
	State       State        `json:"state"`
	Job         string       `json:"job,omitempty"`
	Fingerprint string       `json:"fingerprint,omitempty"`
	Group       string       `json:"group,omitempty"`
	Paths       []string     `json:"paths,omitempty"`
	Warnings    int          `json:"warnings,omitempty"`
	Question    QuestionKind `json:"question,omitempty"`
	// Reasons are those of a question about the push.
	Reasons       string        `json:"reasons,omitempty"`
	Concerns      []Concern     `json:"concerns,omitempty"`
	ProposalState ProposalState `json:"proposal_state,omitempty"`
	CI            CIState       `json:"ci,omitempty"`
	PullRequest   *PullRequest  `json:"pull_request,omitempty"`
	// Opening reports that the pull request which was asked for with the job is still to be opened.
	Opening bool         `json:"opening,omitempty"`
	Error   *fault.Error `json:"error,omitempty"`
	Usage   Usage        `json:"usage,omitzero"`
}

// Progress sums up a campaign's job. It is empty for any other.
func (j *Job) Progress() Progress {
	if j.Campaign == "" {
		return Progress{}
	}
	if j.Turns[0].Work == Needless && j.State.Settled() {
		return Progress{State: Skipped}
	}
	p := Progress{State: j.State, Job: j.ID, Usage: j.Usage}
	t := j.Targets[0]
	if t.Proposal != nil {
		p.ProposalState = t.Proposal.State
		p.CI = t.Proposal.CI.State
		p.PullRequest = t.Proposal.PullRequest
	}
	if j.State.Busy() {
		return p
	}
	p.Opening = j.State == Proposed && j.WantsPullRequest && p.PullRequest == nil
	p.Error = j.Error
	p.Fingerprint = j.Fingerprint()
	p.Paths = j.Shown(t).Paths()
	p.Warnings = len(j.Findings().Warnings)
	if j.Question != nil {
		p.Question = j.Question.Kind
	}
	if j.WaitsToPush() {
		p.Reasons = j.Question.Text
	}
	p.Concerns = j.Concerns([]*Target{&t})
	// A change that was altered after it was grouped stands alone.
	p.Group = p.Fingerprint
	if group := j.Findings().Group; group.Fingerprint == p.Fingerprint {
		p.Group = group.Key
	}
	return p
}

// Track takes in the progress of the target's job.
func (t *CampaignTarget) Track(p Progress, now time.Time) {
	t.Progress = p
	if p.ProposalState != "" && t.OfferedAt.IsZero() {
		t.OfferedAt = now
	}
	if p.ProposalState != "" && p.State == Closed && t.DecidedAt.IsZero() {
		t.DecidedAt = now
	}
}

// Refuse notes that no job could be started, or that it is gone.
func (t *CampaignTarget) Refuse(why *fault.Error) {
	t.Progress = Progress{State: Failed, Error: why, Usage: t.Usage}
	t.OfferedAt = time.Time{}
}

// Reset puts a target that has no job back in line.
func (t *CampaignTarget) Reset() { t.Progress = Progress{State: Pending} }

// Skip takes a target that has no job out of line.
func (t *CampaignTarget) Skip() { t.Progress = Progress{State: Skipped} }

// BulkAction is something that can be done to many targets at once.
type BulkAction string

// The bulk actions.
const (
	BulkAllowPush   BulkAction = "allow_push"
	BulkPullRequest BulkAction = "pull_request"
	BulkApply       BulkAction = "apply"
	BulkDiscard     BulkAction = "discard"
	BulkUpdate      BulkAction = "update"
	BulkFixCI       BulkAction = "fix_ci"
	BulkFollowUp    BulkAction = "follow_up"
	BulkRetry       BulkAction = "retry"
)

// BulkActions lists them all.
func BulkActions() []BulkAction {
	return []BulkAction{BulkAllowPush, BulkPullRequest, BulkApply, BulkDiscard, BulkUpdate, BulkFixCI, BulkFollowUp, BulkRetry}
}

// Runs reports whether the action puts a job to work.
func (a BulkAction) Runs() bool { return a != BulkPullRequest && a != BulkApply && a != BulkDiscard }

// Vouches reports whether the action lets a diff go on with no further review, so that its person must have read that.
func (a BulkAction) Vouches() bool { return a == BulkApply || a == BulkAllowPush }

// Takes is Suits, and also knows that a plain git host has no pull requests.
func (t CampaignTarget) Takes(a BulkAction) bool {
	return a.Suits(t.Progress) && (a != BulkPullRequest || t.Host != org.PlainGit)
}

// Suits reports whether the action can mean anything for a target. It spares people
// a refusal on every other row; the single action's own checks decide.
func (a BulkAction) Suits(p Progress) bool {
	held := p.Question == AboutPush
	switch a {
	case BulkAllowPush:
		return held
	case BulkPullRequest:
		return p.PullRequest == nil && (p.State == Proposed || held)
	case BulkApply:
		return p.State == Proposed || held
	case BulkDiscard:
		return p.State == Proposed || p.State == Waiting || p.Job != "" && (p.State == Failed || p.State == Stopped)
	case BulkFixCI:
		return p.State == Proposed && p.CI == CIFailed
	case BulkRetry:
		return p.State == Failed || p.State == Stopped
	}
	return p.State == Proposed
}

// Order is a bulk action on one target, with all that the person said and was shown.
type Order struct {
	Action      BulkAction `json:"action"`
	Fingerprint string     `json:"fingerprint"`
	Request     string     `json:"request,omitempty"`
	Accept      []Concern  `json:"accept,omitempty"`
	// By gave it, through the interface Via.
	By  Person    `json:"by"`
	Via string    `json:"via"`
	At  time.Time `json:"at"`
	// Begun reports that a task has been queued to carry it out.
	Begun bool `json:"begun,omitempty"`
}

// Outcome is what came of an order.
type Outcome struct {
	Action BulkAction   `json:"action"`
	User   string       `json:"user"`
	At     time.Time    `json:"at"`
	Error  *fault.Error `json:"error,omitempty"`
}
