package console

import (
	"strconv"
	"strings"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/jobs"
	"flightroom/internal/jobs/campaign"
)

func (c *Console) campaignRoutes() {
	c.page("/projects/:project/campaigns", c.campaignsPage, nil)
	c.page("/projects/:project/new-campaign", c.newCampaignPage, forms{"start": c.startCampaign})
	c.page("/campaigns/:id", c.campaignPage, c.campaignForms())
	c.page("/campaigns/:id/targets.csv", c.downloadTargets, nil)
}

type campaignsPage struct {
	inProject
	Campaigns []campaign.Overview
	Next      string
}

func (c *Console) campaignsPage(v *visit) (err error) {
	var page campaignsPage
	if page.inProject, err = v.enterProject(v.param("project"), "Campaigns"); err != nil {
		return err
	}
	if page.Campaigns, page.Next, err = c.Campaigns.List(v.ctx, v.Actor, page.Project.Name, jobs.Page{Cursor: v.Query("cursor"), Limit: 10}); err != nil {
		return err
	}
	return v.render("campaigns", page)
}

type newCampaignPage struct {
	inProject
	// Pattern keeps its spaces, which may be part of what is looked for.
	Pattern string
	// Findings are nil until somebody has searched, and Unsearched says why a search could not be made.
	Findings   *campaign.Findings
	Unsearched *fault.Error
}

func (c *Console) newCampaignPage(v *visit) (err error) {
	page := newCampaignPage{Pattern: v.echo.QueryParam("pattern")}
	if page.inProject, err = v.enterProject(v.param("project"), "Campaigns"); err != nil {
		return err
	}
	if err := v.Actor.May(org.Propose, page.Role); err != nil {
		return err
	}
	if page.Pattern == "" {
		return v.render("new-campaign", page)
	}
	query := campaign.Query{Pattern: page.Pattern, Glob: v.Query("glob"), Repositories: names(v.Query("in")), Cursor: v.Query("cursor")}
	query.Limit, _ = strconv.Atoi(v.Query("limit")) // or all at once
	findings, err := c.Campaigns.Search(v.ctx, v.Actor, page.Project.Name, query)
	if err == nil {
		page.Findings = &findings
	} else {
		page.Unsearched = fault.Public(c.Log, err)
	}
	return v.render("new-campaign", page)
}

// names splits a typed list. An empty one is nil.
func names(typed string) []string {
	if safetext.Trim(typed) == "" {
		return nil
	}
	return strings.FieldsFunc(typed, func(r rune) bool { return r == ',' || r == ' ' || r == '\n' || r == '\r' })
}

func (c *Console) startCampaign(v *visit) error {
	choices, err := v.choices()
	if err != nil {
		return err
	}
	n := numbers{visit: v}
	r := campaign.Request{
		Request: v.posted("request"), Repositories: names(v.posted("in")), PullRequest: v.ticked("pull_request"), BaseBranch: v.posted("base_branch"),
		Canary: number[int](&n, "canary", "the jobs to try first"), MaxUSD: number[float64](&n, "max_usd", "the spending limit"), Choices: choices,
	}
	if n.err != nil {
		return n.err
	}
	if v.ticked("searched") {
		r.Repositories = append([]string{}, v.form["repository"]...)
	}
	if v.posted("replace") != "" {
		r.Replace = &change.Replacement{Pattern: v.posted("replace"), Replacement: v.posted("with"), Regex: v.ticked("regex"), Glob: safetext.Trim(v.posted("glob"))}
	}
	overview, err := c.Campaigns.Start(v.ctx, v.Actor, v.param("project"), r)
	if err != nil {
		return err
	}
	return v.redirect(overview.Link(""))
}

func campaignBadge(state change.CampaignState) badge {
	return map[change.CampaignState]badge{
		change.CampaignRunning: {"Running", "info", "busy"}, change.CampaignPaused: {"Paused", "warn", "pause"},
		change.CampaignFinished: {"Finished", "done", "check"}, change.CampaignCancelled: {"Cancelled", "quiet", "stop"},
	}[state]
}

// targetBadge names a target after its proposal, once its job is at rest with one.
func targetBadge(t change.CampaignTarget) badge {
	switch {
	case t.State == change.Pending:
		return badge{"Not started", "quiet", "dash"}
	case t.State == change.Skipped:
		return badge{"Skipped", "quiet", "dash"}
	case t.State == change.Closed && t.ProposalState == "":
		return proposalBadge(change.Discarded)
	case t.State == change.Proposed || t.State == change.Closed:
		return proposalBadge(t.ProposalState)
	}
	return stateBadges[t.State]
}

func bulkLabel(action change.BulkAction) string {
	return map[change.BulkAction]string{
		change.BulkAllowPush: "Allow the push", change.BulkPullRequest: "Open pull requests", change.BulkApply: "Apply", change.BulkDiscard: "Discard",
		change.BulkUpdate: "Update", change.BulkFixCI: "Fix CI", change.BulkFollowUp: "Follow up", change.BulkRetry: "Retry",
	}[action]
}

// filtered joins a path and a query that is encoded already.
func filtered(path, query string) string { return path + "?" + query }
