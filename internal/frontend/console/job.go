package console

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"flightroom/internal/apply"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/policy"
	"flightroom/internal/jobs"
	"flightroom/internal/limits"
)

func (c *Console) jobRoutes() {
	c.page("/jobs/:id", c.jobPage, c.jobForms())
	c.page("/jobs/:id/events", c.streamJob, nil)
	c.page("/jobs/:id/file", c.filePage, forms{"view": c.markViewed})
	c.page("/jobs/:id/patch", c.downloadPatch, nil)
	c.page("/jobs/:id/commits", c.commitsPage, forms{"adopt": c.adopt})
	c.page("/jobs/:id/moved", c.movedPage, nil)
	c.page("/jobs/:id/receipts", c.jobReceiptsPage, nil)
}

// onJob is what every page of a job knows.
type onJob struct {
	inProject
	Job *change.Job
}

func (v *visit) enterJob() (onJob, error) {
	job, err := v.console.Jobs.Get(v.ctx, v.Actor, v.param("id"))
	if err != nil {
		return onJob{}, err
	}
	project, err := v.enterProject(job.Project, "Jobs")
	return onJob{project, job}, err
}

// subjectOf names what a person is asked to judge: the diff and the question.
// A page never swaps one for another by itself. It is empty while the agent works.
func subjectOf(j *change.Job) string {
	switch {
	case j.State.Busy():
		return ""
	case j.Question != nil:
		return j.Fingerprint() + "-" + j.Question.ID
	}
	return fmt.Sprintf("%s-%d", j.Fingerprint(), len(j.Turns))
}

// stampOf changes whenever the job's page would, except by steps of the timeline.
func stampOf(j *change.Job, paused bool) string {
	var proposals []*change.Proposal
	var present []string
	for _, t := range j.Targets {
		proposals = append(proposals, t.Proposal)
		present = append(present, t.RenamedTo)
		if t.Proposal != nil {
			present = append(present, string(t.Proposal.Revert))
		}
	}
	shown, _ := json.Marshal([]any{j.State, j.Error, j.Delay, j.StopRequested, subjectOf(j), proposals, present, paused}) // it is stored as JSON
	return fmt.Sprintf("%.8x", sha256.Sum256(shown))
}

type jobPage struct {
	onJob
	standing
	Subject, Stamp string
	Turns          []turn
	LastEvent      int
	// Changes are nil while the agent works, and when a script asks only for the status.
	Changes  *changes
	Question *changes
}

// StatusOnly reports whether a script is asking for just the parts of the page that it keeps fresh.
func (v *visit) StatusOnly() bool { return v.Query("only") == "status" }

func (c *Console) jobPage(v *visit) error {
	shown, err := v.enterReview(v.param("id"))
	if err != nil {
		return err
	}
	job := shown.Job
	page := jobPage{onJob: shown.onJob, Subject: subjectOf(job), Stamp: stampOf(job, v.Paused)}
	events, err := c.Jobs.Events(v.ctx, v.Actor, job.ID, 0, limits.TimelineEvents)
	if err != nil {
		return err
	}
	page.Turns = turnsOf(job, events)
	if len(events) > 0 {
		page.LastEvent = events[len(events)-1].Number
	}
	if err := page.weigh(); err != nil {
		return err
	}
	if v.StatusOnly() || job.State.Busy() {
		return v.render("job", page)
	}
	if page.Changes, err = shown.chosenChanges(); err != nil {
		return err
	}
	if page.Question, err = shown.show(jobs.Asked); err != nil {
		return err
	}
	// Neither of these is worth losing the page for, as on a full disk.
	if err := shown.reading.Record(v.ctx); err != nil {
		c.Log.Warn("visit_not_recorded", "job", job.ID, "error", err)
	}
	if err := c.Watcher.Soon(v.ctx, job); err != nil {
		c.Log.Warn("poll_not_hastened", "job", job.ID, "error", err)
	}
	return v.render("job", page)
}

// Continues reports whether the actor can start another run.
func (p onJob) Continues() bool {
	return p.Proposes() && p.Job.State.Settled() && p.Job.State != change.Closed
}

// NoFollowUp is why a follow-up in words would be refused, or nil.
func (p jobPage) NoFollowUp() *fault.Error {
	refusal := p.Refusal(change.DoFollowUp)
	if refusal == nil && len(p.AIs) == 0 {
		return fault.New(fault.AINotAllowed, "This project has no AI to follow up with.")
	}
	return refusal
}

// NeedsLink reports whether the actor has to link a host account before anything else.
func (p jobPage) NeedsLink() bool {
	return p.situation.Unlinked != nil && p.situation.Unlinked.Code == fault.HostAccountNeeded && p.Proposes()
}

// Updates reports whether to offer an update. A draft with no proposal needs one only to be asked about again, or after a conflict.
func (p jobPage) Updates() bool {
	return p.Can(change.DoUpdate) && (p.Job.HasPending() || p.Conflicted() || slices.ContainsFunc(p.Job.Targets, change.Target.Held))
}

// Conflicted reports whether the change is known to clash with its base.
func (p jobPage) Conflicted() bool {
	return p.Problem != nil && p.Problem.Code == fault.Conflict || p.Job.Error != nil && p.Job.Error.Code == fault.Conflict ||
		slices.ContainsFunc(p.Job.Targets, func(t change.Target) bool { return t.Proposal.Pending() && len(t.Proposal.Conflicts) > 0 })
}

// PlanModes are the modes in which the job's plan can be run, if it has one.
func (p jobPage) PlanModes() []option {
	if !hasPlan(p.Job) || !p.Continues() {
		return nil
	}
	return slices.DeleteFunc(modes(p.Policy.ModeFloor), func(o option) bool { return o.Value == string(policy.Plan) })
}

// TypedComments returns the line comments of a refused follow-up, and room for one more.
func (p jobPage) TypedComments() []typedComment {
	var comments []typedComment
	if p.Refused("follow-up") {
		comments = p.typedComments()
	}
	return append(comments, typedComment{})
}

type movedPage struct {
	onJob
	Drifts []apply.Drift
}

func (c *Console) movedPage(v *visit) (err error) {
	var page movedPage
	if page.onJob, err = v.enterJob(); err != nil {
		return err
	}
	if page.Drifts, err = c.Apply.Moved(v.ctx, v.Actor, page.Job.ID); err != nil {
		return err
	}
	return v.render("moved", page)
}
