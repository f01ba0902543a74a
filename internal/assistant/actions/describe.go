package actions

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/jobs"
)

// Fact is one line of a confirmation card.
type Fact struct{ Label, Value string }

type facts []Fact

// add spells out hidden characters, so that what the user reads is all that will be sent.
func (f *facts) add(label, value string) {
	*f = append(*f, Fact{Label: label, Value: safetext.Visible(strings.ReplaceAll(value, "\r\n", "\n"))})
}

func (k *call) describeAsk(ctx context.Context, in *askArguments) (said facts, err error) {
	project, err := k.locate(ctx, in)
	if err != nil {
		return nil, err
	}
	job, err := k.Jobs.Plan(ctx, k.Actor, project.Name, in.Request)
	if err != nil {
		return nil, err
	}
	in.Request.Request = job.Turn().Request
	in.Repositories = nil
	in.Choices = jobs.Choices{AI: job.AI, Effort: job.Effort, Mode: job.Mode, ReviewRounds: &job.ReviewRounds}
	said.add("Request", in.Request.Request)
	for _, t := range job.Targets {
		in.Repositories = append(in.Repositories, t.Repository)
		said.add("Repository", t.Repository+", from "+cmp.Or(t.Base, "its default branch"))
	}
	said.add("AI", fmt.Sprintf("%s, with %s effort", job.AI, job.Effort))
	said.add("Mode", string(job.Mode))
	if job.ReviewRounds > 0 {
		said.add("Review rounds", strconv.Itoa(job.ReviewRounds))
	}
	for _, fact := range []Fact{{"Issue", in.Issue}, {"Ticket", job.Ticket()}} {
		if fact.Value != "" {
			said.add(fact.Label, fact.Value)
		}
	}
	if in.PullRequest {
		said.add("Pull request", "Opens one as soon as the change is pushed.")
	}
	said.add("Effect", "Starts a job, which may push a new ai/ branch. No base branch moves.")
	return said, nil
}

func (k *call) describeFollowUp(ctx context.Context, in *followUpArguments) (facts, error) {
	job, said, err := k.describeJob(ctx, &in.OnJob, org.Propose)
	if err != nil {
		return nil, err
	}
	// A job that is at work will have come to rest by the time that the card is pressed.
	if !job.State.Busy() {
		if err := k.allowed(ctx, job, change.DoFollowUp, ""); err != nil {
			return nil, err
		}
	}
	if in.Request != "" || len(in.Comments)+len(in.Drop) == 0 && !in.ReviewComments {
		in.Request, err = jobs.CleanRequest(in.Request)
		said.add("Request", in.Request)
	}
	describeRemarks(&said, in.FollowUp)
	for _, choice := range []Fact{{"AI", in.AI}, {"Effort", string(in.Effort)}, {"Mode", string(in.Mode)}} {
		if choice.Value != "" {
			said.add(choice.Label, choice.Value)
		}
	}
	if in.ReviewRounds != nil {
		said.add("Review rounds", strconv.Itoa(*in.ReviewRounds))
	}
	said.add("Effect", "Runs the job again, which may push to its ai/ branch. No base branch moves.")
	return said, err
}

func (k *call) describeStop(ctx context.Context, in *OnJob) (facts, error) {
	_, said, err := k.describeJob(ctx, in, org.Propose)
	said.add("Effect", "Stops the job if it is queued, running or waiting. What it has pushed stays.")
	return said, err
}

func (k *call) describePullRequest(ctx context.Context, in *pullRequestArguments) (facts, error) {
	said, err := k.describeDecision(ctx, &in.Reviewed, change.DoPullRequest, in.Confirm)
	kind := "a pull request"
	if in.Draft {
		kind = "a draft pull request"
	}
	said.add("Effect", "Opens "+kind+" for each of these changes. No base branch moves.")
	return said, err
}

func (k *call) describeDiscard(ctx context.Context, in *Reviewed) (facts, error) {
	said, err := k.describeDecision(ctx, in, change.DoDiscard, false)
	said.add("Effect", "Closes any pull request, deletes the branch and drops what has not been pushed. This cannot be undone.")
	return said, err
}

func (k *call) describeApply(ctx context.Context, in *applyArguments) (facts, error) {
	reviewed := Reviewed{Deciding: in.Deciding, Fingerprint: &in.Fingerprint}
	said, err := k.describeDecision(ctx, &reviewed, change.DoApply, in.Confirm)
	in.Deciding = reviewed.Deciding
	in.Fingerprint = *reviewed.Fingerprint
	said.add("Effect", "Commits these changes to their base branches, with no pull request. What has not been pushed is dropped.")
	return said, err
}

// allowed returns the refusal that an action would meet whatever the hosts say.
func (k *call) allowed(ctx context.Context, job *change.Job, action change.Action, repository string) error {
	targets, err := job.Chosen(repository)
	if err != nil {
		return err
	}
	situation, err := k.Jobs.Situation(ctx, k.Actor, job)
	if err != nil {
		return err
	}
	return situation.Enforce(job, action, targets)
}

// describeJob checks beforehand what the operation will, so that nobody is shown a card that cannot work for them.
func (k *call) describeJob(ctx context.Context, in *OnJob, action org.Action) (job *change.Job, said facts, err error) {
	job, err = k.job(ctx, in.Job)
	if err == nil {
		job, err = k.Jobs.WithContents(ctx, k.Actor, job.ID, action)
	}
	if err != nil {
		return nil, nil, err
	}
	in.Job = job.ID
	said.add("Job", fmt.Sprintf("%s (%s, asked for by %s)", job.Title, job.ID, job.Asker().Email))
	return job, said, nil
}

// describeDecision ties a decision to the change as it is now.
func (k *call) describeDecision(ctx context.Context, in *Reviewed, action change.Action, confirm bool) (facts, error) {
	job, said, err := k.describeJob(ctx, &in.OnJob, org.See)
	if err != nil {
		return nil, err
	}
	if err := k.allowed(ctx, job, action, in.Repository); err != nil {
		return nil, err
	}
	switch fingerprint := job.Fingerprint(); {
	case fingerprint == "":
		return nil, fault.New(fault.WrongState, "The job has no change to decide on. Its state is: %s.", safetext.Keyword(job.State))
	case in.Fingerprint != nil && safetext.Trim(*in.Fingerprint) != "" && safetext.Word(*in.Fingerprint) != fingerprint:
		return nil, fault.New(fault.NotWhatWasReviewed, "The change is no longer the one with that fingerprint. Review it again.")
	}
	in.Fingerprint = new(job.Fingerprint())
	targets, _ := job.Chosen(in.Repository) // allowed has checked the name
	for _, t := range targets {
		if t.Pending() || t.HasDraft() {
			said.add("Change to "+t.Name(), describeChange(job, *t))
		}
	}
	said.add("Fingerprint", *in.Fingerprint)
	if confirm {
		said.add("Review", "Goes on even if the AI reviewer has not agreed to this change.")
	}
	return said, nil
}

func describeChange(job *change.Job, t change.Target) string {
	lines := []string{"Not pushed; based on " + t.Base}
	if p := t.Proposal; p.Pending() {
		lines[0] = fmt.Sprintf("%s onto %s; CI: %s", p.Branch, t.Base, cmp.Or(p.CI.State, change.CINone))
	}
	for _, f := range job.Shown(t).Joined() {
		lines = append(lines, f.Kind()+" "+strings.ReplaceAll(strings.TrimPrefix(f.From+" to "+f.Path, " to "), "\n", "<U+000A>"))
	}
	return strings.Join(lines, "\n")
}
