package console

import (
	"slices"
	"strings"

	"flightroom/internal/accounts/admin"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/policy"
)

func (c *Console) policyRoutes() {
	for path, level := range map[string]policy.Level{
		"/admin/policy": policy.Organization, "/projects/:project/policy": policy.Project, "/account/policy": policy.Member,
	} {
		posts := forms{"save": func(v *visit) error {
			typed, err := v.typedPolicy()
			if err == nil {
				_, err = c.Admin.SetPolicy(v.ctx, v.Actor, level, v.param("project"), typed, v.seen())
			}
			return v.back(err, "The policy is saved.")
		}}
		if level != policy.Member {
			posts["try"] = func(v *visit) error {
				v.unsaved = "save"
				trial, err := c.Admin.TryRules(v.ctx, v.Actor, v.param("project"), v.posted("rules"), "")
				if err != nil {
					return err
				}
				return c.policyPage(v, level, &trial)
			}
		}
		if level == policy.Organization {
			posts["pause"] = func(v *visit) error { return v.back(c.Jobs.SetPaused(v.ctx, v.Actor, true), "") }
			posts["resume"] = func(v *visit) error { return v.back(c.Jobs.SetPaused(v.ctx, v.Actor, false), "AI work can go on.") }
		}
		c.page(path, func(v *visit) error { return c.policyPage(v, level, nil) }, posts)
	}
}

type policyPage struct {
	*visit
	Level    policy.Level
	Policy   admin.LevelPolicy
	Editable bool
	// Verdict is on the path that was typed into the tester.
	Verdict *admin.PathVerdict
	// Repositories are the names that the tester offers.
	Repositories []string
	Settings     []policy.Setting
	// Trial is set in the answer to the button that tries the typed rules.
	Trial *admin.Trial
}

// JobsHit counts the jobs among the trial's hits, which come job by job.
func (p policyPage) JobsHit() int {
	return len(slices.CompactFunc(slices.Clone(p.Trial.Hits), func(a, b admin.TrialHit) bool { return a.Job == b.Job }))
}

func (c *Console) policyPage(v *visit, level policy.Level, trial *admin.Trial) (err error) {
	page := policyPage{visit: v, Level: level, Trial: trial}
	project := v.param("project")
	switch level {
	case policy.Project:
		in, err := v.enterProject(project, "Policy")
		if err != nil {
			return err
		}
		page.Editable = in.Manages()
		for _, r := range in.Repositories {
			page.Repositories = append(page.Repositories, r.Name)
		}
	case policy.Member:
		v.enterAccount("My policy")
		page.Editable = v.Actor.Can(org.Decide, org.Editor)
	default:
		// Everybody may read the rules that bind them.
		page.Editable = v.Administers()
		if v.Inspects() {
			v.enterAdministration("Policy")
		}
	}
	if page.Policy, err = c.Admin.Policy(v.ctx, v.Actor, level, project); err != nil {
		return err
	}
	if page.Settings, err = c.Admin.PolicyInForce(v.ctx, v.Actor, project); err != nil {
		return err
	}
	if path := v.Query("path"); path != "" {
		verdict, err := c.Admin.TestPath(v.ctx, v.Actor, admin.PathQuery{Project: project, Repository: v.Query("repository"), Path: path})
		if err != nil {
			v.refuse(err)
		} else {
			page.Verdict = &verdict
		}
	}
	return v.render("policy", page)
}

func (v *visit) typedPolicy() (policy.Policy, error) {
	n := numbers{visit: v}
	yesOrNo := func(name string) *bool {
		if !v.ticked(name) {
			return nil
		}
		return new(v.posted(name) != "false")
	}
	typed := policy.Policy{
		Rules:              v.posted("rules"),
		TeamAllowsOnly:     yesOrNo("team_allows_only"),
		HoldRiskyPushes:    yesOrNo("hold_risky_pushes"),
		UnreviewedApply:    policy.Unreviewed(v.posted("unreviewed_apply")),
		ModeFloor:          policy.Mode(v.posted("mode_floor")),
		StartMode:          policy.Mode(v.posted("start_mode")),
		StartEffort:        policy.Effort(v.posted("start_effort")),
		StartReviewRounds:  number[int](&n, "start_review_rounds", "the review rounds"),
		MinReviewRounds:    number[int](&n, "min_review_rounds", "the review rounds"),
		JudgeSentences:     strings.Split(v.posted("judge_sentences"), "\n"),
		ProductionMarkers:  strings.Split(v.posted("production_markers"), "\n"),
		ProductionAction:   policy.Action(v.posted("production_action")),
		ExposureAction:     policy.Action(v.posted("exposure_action")),
		MaxFiles:           number[int](&n, "max_files", "the files per repository"),
		MaxRunningJobs:     number[int](&n, "max_running_jobs", "the jobs at once"),
		MaxToolCalls:       number[int](&n, "max_tool_calls", "the tool calls per job"),
		MaxFailedFixes:     number[int](&n, "max_failed_fixes", "the tries at fixing CI"),
		MaxJobUSD:          number[float64](&n, "max_job_usd", "the dollars per job"),
		MaxJobTokens:       number[int64](&n, "max_job_tokens", "the tokens per job"),
		MaxMonthUSD:        number[float64](&n, "max_month_usd", "the dollars per month"),
		AutomationProfile:  policy.Profile(v.posted("automation_profile")),
		RequireHostAccount: v.ticked("require_host_account"),
		SecondPerson:       v.ticked("second_person"),
		PullRequestOnly:    v.ticked("pull_request_only"),
		ApplyNeedsGreen:    v.ticked("apply_needs_green"),
		RequiredChecks:     strings.Split(v.posted("required_checks"), "\n"),
	}
	return typed, n.err
}
