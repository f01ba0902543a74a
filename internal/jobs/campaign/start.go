package campaign

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"flightroom/internal/access"
	"flightroom/internal/agent"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/domain/secrets"
	"flightroom/internal/jobs"
	"flightroom/internal/limits"
	"flightroom/internal/spend"
	"flightroom/internal/store"
)

// Request asks for a change in many repositories.
type Request struct {
	Request      string              `json:"request" doc:"What should change, in plain words"`
	Replace      *change.Replacement `json:"replace,omitempty" doc:"Make the change by replacing text, with no model"`
	Repositories []string            `json:"repositories,omitempty" doc:"Names or globs; by default all of the project's"`
	Containing   string              `json:"containing,omitempty" doc:"RE2; a repository with no match is skipped"`
	Canary       *int                `json:"canary,omitempty" doc:"How many jobs to try before pausing; 3 by default, 0 for none"`
	MaxUSD       *float64            `json:"max_usd,omitempty" doc:"Pause once this much is spent"`
	PullRequest  bool                `json:"pull_request,omitempty" doc:"Open a pull request for each proposal"`
	BaseBranch   string              `json:"base_branch,omitempty"`
	Ticket       string              `json:"ticket,omitempty" doc:"For the project's conventions; by default the one that the request names"`
	Issue        string              `json:"issue,omitempty" doc:"The address of an issue or work item of one of the repositories. Every job is given its text."`
	jobs.Choices
}

const defaultCanary = 3

// Start creates a campaign and sets it going.
func (s *Service) Start(ctx context.Context, actor org.Actor, projectName string, r Request) (Overview, error) {
	planned, err := s.Plan(ctx, actor, projectName, r)
	if err != nil {
		return Overview{}, err
	}
	c := planned.Campaign
	entry := actor.Did("campaign.start", c.Project, c.ID, fmt.Sprintf("%d repositories: %s", len(planned.Targets), describe(c)))
	return planned, s.DB.Audited(ctx, entry, func(ctx context.Context, tx *store.Tx) error {
		if err := spend.Admit(ctx, tx, actor, s.PerMinute); err != nil {
			return err
		}
		return tx.CreateCampaign(ctx, c, planned.Targets)
	})
}

// Plan makes all of Start's checks but those of pause and rate, and returns the campaign that Start would create.
func (s *Service) Plan(ctx context.Context, actor org.Actor, projectName string, r Request) (Overview, error) {
	project, err := access.Project(ctx, s.DB.Queries, actor, projectName, org.Propose)
	if err != nil {
		return Overview{}, err
	}
	c := change.Campaign{
		ID: org.NewID(), ProjectID: project.ID, Project: project.Name, CreatedAt: store.Now(),
		Request: r.Request, Recipe: change.Recipe{Replace: r.Replace, Containing: r.Containing}, BaseBranch: r.BaseBranch, Ticket: r.Ticket,
		AI: r.AI, Effort: r.Effort, Mode: r.Mode, ReviewRounds: r.ReviewRounds, PullRequest: r.PullRequest, MaxUSD: r.MaxUSD,
	}
	c.Continue(access.Person(actor))
	c.Canary = defaultCanary
	if r.Canary != nil {
		c.Canary = *r.Canary
	}
	repositories, err := s.choose(ctx, project, r.Repositories)
	if err != nil {
		return Overview{}, err
	}
	if err := s.checkPullRequests(ctx, c, repositories); err != nil {
		return Overview{}, err
	}
	c.Issue, err = s.readIssue(ctx, repositories, r.Issue)
	if err != nil {
		return Overview{}, err
	}
	if err := s.check(ctx, actor, &c, repositories[0].Name); err != nil {
		return Overview{}, err
	}
	if err := s.Jobs.CheckBaseOfAny(ctx, repositories, r.BaseBranch); err != nil {
		return Overview{}, err
	}
	targets := make([]change.CampaignTarget, len(repositories))
	for i, repository := range repositories {
		targets[i] = change.CampaignTarget{RepositoryID: repository.ID, Repository: repository.Name}
		targets[i].Reset()
	}
	return Overview{Campaign: c, Targets: targets}, nil
}

// checkPullRequests refuses to promise pull requests if no repository can have one. Among others that can, such a one fails alone.
func (s *Service) checkPullRequests(ctx context.Context, c change.Campaign, repositories []org.Repository) error {
	if !c.PullRequest {
		return nil
	}
	for _, repository := range repositories {
		provider, err := s.DB.ProviderOf(ctx, repository.ID)
		if err != nil || provider != org.PlainGit {
			return err
		}
	}
	return fault.New(fault.PullRequestsUnsupported, "These repositories are on a plain git host, which has no pull requests. Turn pull requests off for this campaign.")
}

// readIssue returns nil if no address was given.
func (s *Service) readIssue(ctx context.Context, repositories []org.Repository, pasted string) (*change.Issue, error) {
	if safetext.Trim(pasted) == "" {
		return nil, nil
	}
	holder, number, err := s.Jobs.FindIssue(ctx, repositories, pasted)
	if err != nil {
		return nil, err
	}
	return holder.Issue(ctx, number)
}

// check refuses now what every one of the jobs would be refused for, and settles the request and the AI.
func (s *Service) check(ctx context.Context, actor org.Actor, c *change.Campaign, repository string) error {
	if c.Canary < 0 || c.Canary > limits.CampaignRepositories {
		return fault.New(fault.Invalid, "The canary, or number of jobs to try first, must be between 0 and %s.", safetext.Number(limits.CampaignRepositories))
	}
	if err := checkRecipe(c.Recipe); err != nil {
		return err
	}
	job, err := s.Jobs.Plan(ctx, actor, c.Project, request(*c, repository))
	if err != nil {
		return err
	}
	c.Request = job.Turn().Request
	c.AI = job.AI
	if c.MaxUSD == nil {
		return nil
	}
	if *c.MaxUSD <= 0 {
		return fault.New(fault.Invalid, "The spending limit must be more than 0. Leave it out for none.")
	}
	if job.AIID == "" {
		return nil
	}
	ais, err := s.DB.ProjectAIs(ctx, c.ProjectID)
	if slices.ContainsFunc(ais, func(ai org.AI) bool { return ai.ID == job.AIID && !ai.Priced() }) {
		return fault.New(fault.Invalid, "The AI %s has no prices, so a spending limit could not be kept. An administrator can give it some.", job.AI)
	}
	return err
}

func checkRecipe(r change.Recipe) error {
	texts := []string{r.Containing}
	if r.Containing != "" {
		if err := agent.CheckSearch(r.Containing, ""); err != nil {
			return fault.New(fault.Invalid, "The text to look for cannot be used: %v.", err)
		}
	}
	if r.Replace != nil {
		if err := agent.CheckReplacement(*r.Replace); err != nil {
			return fault.New(fault.Invalid, "The replacement cannot be used: %v.", err)
		}
		texts = append(texts, r.Replace.Pattern, r.Replace.Replacement)
	}
	// These are stored and shown as they are, where a request's secrets would be masked.
	if slices.ContainsFunc(texts, func(text string) bool { return secrets.MaskForms(text) != text }) {
		return fault.New(fault.Invalid, "The pattern or the replacement holds a secret. Flightroom neither finds nor writes one.")
	}
	return nil
}

// choose returns the project's repositories that the names or globs match, or all of them.
func (s *Service) choose(ctx context.Context, project org.Project, patterns []string) ([]org.Repository, error) {
	if len(patterns) > limits.CampaignRepositories {
		return nil, tooMany(len(patterns))
	}
	every, err := s.DB.Repositories(ctx, project.ID)
	if err != nil {
		return nil, err
	}
	wanted := map[string]bool{}
	for _, pattern := range patterns {
		matches, err := matching(every, pattern)
		if err != nil {
			return nil, err
		}
		for _, repository := range matches {
			wanted[repository.ID] = true
		}
	}
	chosen := slices.DeleteFunc(every, func(r org.Repository) bool { return patterns != nil && !wanted[r.ID] })
	switch {
	case len(chosen) == 0:
		return nil, fault.New(fault.Invalid, "No repository is chosen. Name some of the project's, or leave the list out for all of them.")
	case len(chosen) > limits.CampaignRepositories:
		return nil, tooMany(len(chosen))
	}
	return chosen, nil
}

func matching(every []org.Repository, typed string) (matches []org.Repository, err error) {
	pattern := strings.ToLower(safetext.Trim(typed))
	if _, err := path.Match(pattern, ""); err != nil || len(pattern) > limits.GlobBytes {
		return nil, fault.New(fault.Invalid, "%q is neither a repository's name nor a glob such as svc-*.", safetext.Line(typed, limits.NameCharacters))
	}
	for _, repository := range every {
		if matched, _ := path.Match(pattern, strings.ToLower(repository.Name)); matched {
			matches = append(matches, repository)
		}
	}
	if len(matches) == 0 {
		return nil, fault.New(fault.Invalid, "The project has no repository that matches %q.", safetext.Line(typed, limits.NameCharacters))
	}
	return matches, nil
}

func tooMany(n int) error {
	return fault.New(fault.Invalid, "A campaign or a search takes at most %d repositories, not %d. Choose fewer, by name or glob.", limits.CampaignRepositories, n)
}

// request is what a campaign asks of one repository.
func request(c change.Campaign, repository string) jobs.Request {
	return jobs.Request{
		Request: c.Request, Repositories: []string{repository}, BaseBranch: c.BaseBranch, Ticket: c.Ticket, About: c.Issue,
		Choices: jobs.Choices{AI: c.AI, Effort: c.Effort, Mode: c.Mode, ReviewRounds: c.ReviewRounds},
		Authors: c.Authors, Campaign: c.ID, Recipe: c.Recipe, PullRequest: c.PullRequest,
	}
}

// describe spells out a campaign's change for the audit log.
func describe(c change.Campaign) string {
	text := c.Request
	if r := c.Replace; r != nil {
		text = fmt.Sprintf("replace %q with %q: %s", r.Pattern, r.Replacement, text)
	}
	return safetext.Line(text, limits.EventCharacters)
}
