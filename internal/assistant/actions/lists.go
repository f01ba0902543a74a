package actions

import (
	"slices"
	"sync"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/org"
	"flightroom/internal/jobs"
)

// ForMCP returns the tools of the MCP server. None answers a question or changes policy.
func ForMCP() []Action { return forMCP() }

// ForMaestro returns Maestro's tools. None answers a question, changes policy or presses a card.
func ForMaestro() []Action { return forMaestro() }

var forMCP = sync.OnceValue(func() []Action {
	return slices.Concat([]Action{
		define(Action{Name: "list_projects", Title: "List projects", Description: "List the projects that the user can see."}, (*call).listProjects),
	}, reads(), writes())
})

var forMaestro = sync.OnceValue(func() []Action {
	return slices.Concat(reads(), []Action{
		define(Action{Name: "get_usage", Title: "Add up usage", Description: "Add up the project's tokens and cost by day, user or AI."}, (*call).getUsage),
		define(Action{
			Name: "get_guardrails", Title: "Read the guardrails",
			Description: "Get the policies of the organization, the project and the user, of which the strictest wins, with the user's role and the project's AIs.",
		}, (*call).getGuardrails),
		define(Action{
			Name: "test_path", Title: "Test a path",
			Description: "See whether the agent may read and edit a path, and which built-in guard or rule decides.",
		}, (*call).testPath),
	}, writes())
})

func reads() []Action {
	return []Action{
		define(Action{Name: "list_repositories", Title: "List repositories", Description: "List the repositories that a project may change."}, (*call).listRepositories),
		define(Action{
			Name: "list_jobs", Title: "List jobs",
			Description: "List a project's jobs, newest first, without CI logs. A job is one requested change and all that came of it.",
		}, (*call).listJobs),
		define(Action{
			Name: "get_job", Title: "Get a job",
			Description: "Get a job's state, summary, fingerprint, proposals and CI results, with the logs of failed checks. " +
				"A job that is waiting has a question, which only a person can answer, at the job's url.",
		}, (*call).getJob),
		define(Action{
			Name: "get_diff", Title: "Get a diff",
			Description: "Get a job's diff for reading, with the fingerprint that names it. Secrets are masked, and policy may withhold files.",
		}, (*call).getDiff),
		define(Action{
			Name: "get_campaign", Title: "Get a campaign",
			Description: "Get a campaign's state, counts, cost and groups of equal diffs. Only a person can continue a paused one, at its url.",
		}, (*call).getCampaign),
	}
}

func writes() []Action {
	return []Action{
		defineWrite(Action{
			Name: "ask_for_change", Title: "Ask for a change", Needs: org.Propose,
			Description: "Start a job, which pushes the change to a new branch; get_job follows it. In a checkout, give its git remote's URL as the repository, and no project.",
		}, (*call).ask, (*call).describeAsk),
		defineWrite(Action{
			Name: "start_campaign", Title: "Start a campaign", Needs: org.Propose,
			Description: "Ask for one change in many repositories, as one job each. It pauses after the first few. No base branch moves.",
		}, (*call).startCampaign, (*call).describeCampaign),
		defineWrite(Action{
			Name: "follow_up", Title: "Follow up", Needs: org.Propose,
			Description: "Add a commit to a job's branch: by a request, comments, or files to drop.",
		}, (*call).followUp, (*call).describeFollowUp),
		defineWrite(Action{
			Name: "update_job", Title: "Update the change", Needs: org.Propose,
			Description: "Merge the latest base into a job's branch.",
		}, (*call).update, (*call).describeUpdate),
		rerun(Action{Name: "fix_ci", Title: "Fix CI", Needs: org.Propose, Description: "Have the agent fix a job's failed checks."},
			change.DoFixCI, (*jobs.Service).FixCI, "Runs the job again on the failed checks' logs, which may push to its branch."),
		rerun(Action{Name: "retry_push", Title: "Retry the push", Needs: org.Propose, Description: "Push a finished change that the host refused."},
			change.DoRetryPush, (*jobs.Service).RetryPush, "Pushes the finished change to its branch again."),
		rerun(Action{Name: "revert", Title: "Revert the change", Needs: org.Decide, Description: "Propose the inverse of a landed job, as a new job."},
			change.DoRevert, (*jobs.Service).Revert, "Starts a job that proposes the inverse on a new branch."),
		defineWrite(Action{
			Name: "stop_job", Title: "Stop the job", Needs: org.Propose, Destructive: true, Repeatable: true,
			Description: "Stop a job that is queued, running or waiting.",
		}, (*call).stop, (*call).describeStop),
		defineWrite(Action{
			Name: "open_pull_request", Title: "Open a pull request", Needs: org.Propose, Repeatable: true,
			Description: "Open a pull request for each of a job's proposals.",
		}, (*call).openPullRequest, (*call).describePullRequest),
		defineWrite(Action{
			Name: "discard", Title: "Discard the change", Needs: org.Decide, Destructive: true, Repeatable: true,
			Description: "Discard a job's change: close its pull request, delete its branch and drop its draft.",
		}, (*call).discard, (*call).describeDiscard),
		defineWrite(Action{
			Name: "apply", Title: "Apply the change", Needs: org.Decide, Destructive: true, Repeatable: true,
			Description: "Land a job's change on its base branch. Give the fingerprint of the diff that was reviewed; if the change is another by now, nothing lands.",
		}, (*call).apply, (*call).describeApply),
	}
}
