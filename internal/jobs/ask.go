package jobs

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"flightroom/internal/access"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/policy"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/limits"
	"flightroom/internal/spend"
	"flightroom/internal/store"
)

// Choices say how a run is done. An empty one is left to policy, or in a follow-up to the job.
type Choices struct {
	AI           string        `json:"ai,omitempty" doc:"An AI's name; by default the project's oldest"`
	Effort       policy.Effort `json:"effort,omitempty" doc:"auto, low, medium or high"`
	Mode         policy.Mode   `json:"mode,omitempty" doc:"auto, smart, accept_edits, manual or plan"`
	ReviewRounds *int          `json:"review_rounds,omitempty" doc:"0 to 5"`
}

// Request asks for a change.
type Request struct {
	Request      string   `json:"request" required:"false" doc:"What should change, in plain words. With an issue it may be empty."`
	Repositories []string `json:"repositories,omitempty" doc:"Names; may be left out when the project has only one"`
	BaseBranch   string   `json:"base_branch,omitempty"`
	Ticket       string   `json:"ticket,omitempty" doc:"For the project's conventions; by default the one that the request names"`
	Issue        string   `json:"issue,omitempty" doc:"The address of an issue or work item of one of the repositories"`
	Choices
	// Campaign is the id of the campaign that asks, and Recipe what that adds.
	Campaign string        `json:"-"`
	Recipe   change.Recipe `json:"-"`
	// About is an issue that has been read already, in place of Issue.
	About *change.Issue `json:"-"`
	// Authors are further people who had a hand in the request.
	Authors []change.Person `json:"-"`
	// Automation is the id of the automation that asks.
	Automation  string `json:"-"`
	PullRequest bool   `json:"pull_request,omitempty" doc:"Open one as soon as the change is pushed"`
}

// Ask queues a job.
func (s *Service) Ask(ctx context.Context, actor org.Actor, projectName string, r Request) (*change.Job, error) {
	job, err := s.Plan(ctx, actor, projectName, r)
	if err != nil {
		return nil, err
	}
	return job, s.db.Write(ctx, func(ctx context.Context, tx *store.Tx) error { return s.create(ctx, tx, actor, job) })
}

// AskIn is Ask as part of a larger transaction.
func (s *Service) AskIn(ctx context.Context, tx *store.Tx, actor org.Actor, projectName string, r Request) error {
	job, err := plan(ctx, tx.Queries, actor, projectName, r)
	if err != nil {
		return err
	}
	return s.create(ctx, tx, actor, job)
}

func plan(ctx context.Context, q store.Queries, actor org.Actor, projectName string, r Request) (*change.Job, error) {
	project, err := access.Project(ctx, q, actor, projectName, org.Propose)
	if err != nil {
		return nil, err
	}
	if safetext.Trim(r.Request) == "" && (safetext.Trim(r.Issue) != "" || r.About != nil) {
		r.Request = resolveIssue
	}
	request, err := CleanRequest(r.Request)
	if err != nil {
		return nil, err
	}
	job := newJob(project.ID, project.Name, newTurn(actor, change.Ask, request))
	job.Automation = r.Automation
	job.WantsPullRequest = r.PullRequest
	job.Campaign = r.Campaign
	job.Turn().Recipe = r.Recipe
	job.Turn().Issue = r.About
	job.AddAuthors(r.Authors...)
	if job.Targets, err = targets(ctx, q, project, r); err != nil {
		return nil, err
	}
	if err := findTickets(ctx, q, job, r.Ticket); err != nil {
		return nil, err
	}
	return job, choose(ctx, q, job, r.Choices, r.Recipe.Replace == nil)
}

// findTickets gives each repository the ticket that its conventions want.
func findTickets(ctx context.Context, q store.Queries, j *change.Job, typed string) error {
	for i, t := range j.Targets {
		inForce, err := q.Conventions(ctx, t.RepositoryID)
		if err != nil {
			return err
		}
		j.Targets[i].Ticket, err = inForce.Ticket(typed, j.Turn().Request)
		if err != nil {
			return fault.New(fault.Invalid, "%s: %v", t.Repository, err)
		}
	}
	return nil
}

func newJob(projectID, project string, first change.Turn) *change.Job {
	job := &change.Job{ID: org.NewID(), ProjectID: projectID, Project: project, Title: safetext.Line(first.Request, 72)}
	job.Begin(first)
	return job
}

func (s *Service) create(ctx context.Context, tx *store.Tx, actor org.Actor, job *change.Job) error {
	if err := s.admit(ctx, tx, actor, job.ProjectID); err != nil {
		return err
	}
	if err := tx.CreateJob(ctx, job); err != nil {
		return err
	}
	return tx.Began(ctx, actor, job)
}

func targets(ctx context.Context, q store.Queries, project org.Project, r Request) ([]change.Target, error) {
	if len(r.Repositories) > limits.RepositoriesPerJob {
		return nil, fault.New(fault.Invalid, "A job takes at most %d repositories, not %d. Ask in several jobs.", limits.RepositoriesPerJob, len(r.Repositories))
	}
	base, err := org.CleanBranch(r.BaseBranch)
	if err != nil {
		return nil, err
	}
	if len(r.Repositories) == 0 {
		every, err := q.Repositories(ctx, project.ID)
		if err != nil {
			return nil, err
		}
		if r.Repositories != nil || len(every) != 1 {
			return nil, unchosen(every)
		}
		r.Repositories = []string{every[0].Name}
	}
	var targets []change.Target
	for _, name := range r.Repositories {
		repository, err := q.RepositoryByName(ctx, project.ID, safetext.Trim(name))
		if fault.Is(err, fault.NotFound) {
			return nil, fault.New(fault.Invalid, "The project %s has no repository %q.", project.Name, safetext.Line(name, limits.NameCharacters))
		} else if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(targets, func(t change.Target) bool { return t.RepositoryID == repository.ID }) {
			chosen := cmp.Or(base, repository.BaseBranch)
			targets = append(targets, change.Target{RepositoryID: repository.ID, Repository: repository.Name, Base: chosen, DefaultBase: chosen == ""})
		}
	}
	return targets, nil
}

func unchosen(every []org.Repository) error {
	if len(every) == 0 {
		return fault.New(fault.Invalid, "The project has no repositories. An administrator of the organization can add one.")
	}
	names := make([]string, len(every))
	for i, repository := range every {
		names[i] = repository.Name
	}
	return fault.New(fault.Invalid, "Choose at least one of the project's repositories: %s.", safetext.Line(strings.Join(names, ", "), limits.EventCharacters))
}

// choose settles the choices for the job's latest turn, within its user's policy.
func choose(ctx context.Context, q store.Queries, j *change.Job, c Choices, needsAI bool) error {
	rules, err := q.Policy(ctx, j.ProjectID, j.Turn().By.ID)
	if err != nil {
		return err
	}
	chosen := c.Mode != ""
	if !chosen && j.Mode != "" {
		c.Mode = rules.Tighten(j.Mode, false)
	}
	if j.Mode, err = rules.ChooseMode(c.Mode); err != nil {
		return err
	}
	// These have nothing to plan, so the strictest mode that can push stands in.
	if j.Mode == policy.Plan && !chosen && slices.Contains([]change.TurnKind{change.Revert, change.Drop, change.Update}, j.Turn().Kind) {
		j.Mode = rules.Tighten(policy.Manual, false)
	}
	if !needsAI {
		return nil
	}
	if j.AIID == "" {
		j.ReviewRounds = rules.StartReviewRounds
	}
	if c.ReviewRounds != nil {
		j.ReviewRounds = *c.ReviewRounds
	}
	if j.ReviewRounds < 0 || j.ReviewRounds > limits.ReviewRounds {
		return fault.New(fault.Invalid, "The review rounds must lie between 0 and %d.", limits.ReviewRounds)
	}
	j.ReviewRounds = max(j.ReviewRounds, rules.MinReviewRounds)
	effort, err := safetext.OneOf("effort", cmp.Or(c.Effort, j.Effort, rules.StartEffort), policy.EffortAuto, policy.EffortLow, policy.EffortMedium, policy.EffortHigh)
	if err != nil {
		return err
	}
	ai, err := spend.Choose(ctx, q, j.ProjectID, cmp.Or(c.AI, j.AIID), rules)
	if err != nil {
		return err
	}
	j.AIID = ai.ID
	j.AI = ai.Name
	j.Effort = effort.Settle(j.Turn().Request, len(j.Targets), ai.MaxEffort)
	return nil
}
