package actions

import (
	"context"
	"fmt"
	"strings"

	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/jobs"
	"flightroom/internal/jobs/campaign"
	"flightroom/internal/limits"
)

type campaignArguments struct {
	InProject
	campaign.Request
}

type onCampaign struct {
	Campaign string `json:"campaign"`
}

func (k *call) getCampaign(ctx context.Context, in onCampaign) (apitypes.Campaign, error) {
	overview, err := k.Campaigns.Get(ctx, k.Actor, in.Campaign)
	if err != nil {
		return apitypes.Campaign{}, err
	}
	if err := k.enter(org.Project{ID: overview.ProjectID, Name: overview.Project}); err != nil {
		return apitypes.Campaign{}, err
	}
	return overview.View(k.Screens.PublicURL), nil
}

func (k *call) startCampaign(ctx context.Context, in campaignArguments) (apitypes.Campaign, error) {
	project, err := k.project(ctx, in.Project)
	if err != nil {
		return apitypes.Campaign{}, err
	}
	// Which repositories are skipped, and which change, tells what they contain.
	screen, err := k.screen(ctx)
	if err != nil {
		return apitypes.Campaign{}, err
	}
	if err := screen.NeedFiles(); err != nil {
		return apitypes.Campaign{}, err
	}
	overview, err := k.Campaigns.Start(ctx, k.Actor, project.Name, in.Request)
	return overview.View(k.Screens.PublicURL), err
}

func (k *call) describeCampaign(ctx context.Context, in *campaignArguments) (said facts, err error) {
	project, err := k.project(ctx, in.Project)
	if err != nil {
		return nil, err
	}
	planned, err := k.Campaigns.Plan(ctx, k.Actor, project.Name, in.Request)
	if err != nil {
		return nil, err
	}
	in.Request.Request = planned.Request
	in.Choices = jobs.Choices{AI: planned.AI, Effort: planned.Effort, Mode: planned.Mode, ReviewRounds: planned.ReviewRounds}
	in.Repositories = nil
	for _, t := range planned.Targets {
		in.Repositories = append(in.Repositories, t.Repository)
	}
	said.add("Request", planned.Request)
	said.add("Repositories", fmt.Sprintf("%d: %s", len(in.Repositories), safetext.Line(strings.Join(in.Repositories, ", "), limits.EventCharacters)))
	if r := planned.Replace; r != nil {
		said.add("Replace", fmt.Sprintf("%q with %q (regular expression: %t, path: %q, glob: %q)", r.Pattern, r.Replacement, r.Regex, r.Path, r.Glob))
	}
	optional := []Fact{{"Only if containing", planned.Containing}, {"Base", planned.BaseBranch}, {"Ticket", planned.Ticket}, {"AI", planned.AI}, {"Effort", string(planned.Effort)}, {"Mode", string(planned.Mode)}}
	for _, fact := range optional {
		if fact.Value != "" {
			said.add(fact.Label, fact.Value)
		}
	}
	if planned.ReviewRounds != nil {
		said.add("Review rounds", fmt.Sprint(*planned.ReviewRounds))
	}
	if planned.MaxUSD != nil {
		said.add("Spending limit", fmt.Sprintf("$%.2f", *planned.MaxUSD))
	}
	said.add("Effect", campaignEffect(planned))
	return said, nil
}

func campaignEffect(planned campaign.Overview) string {
	effect := "Starts a job in each repository, with no pause. Each may push a new ai/ branch"
	if planned.Canary > 0 {
		effect = fmt.Sprintf("Starts %d jobs, and pauses before the rest. Each may push a new ai/ branch", planned.Canary)
	}
	if planned.PullRequest {
		effect += " and open a pull request"
	}
	return effect + ". No base branch moves."
}
