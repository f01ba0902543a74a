package github

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	gh "github.com/google/go-github/v62/github"

	"flightroom/internal/domain/change"
	"flightroom/internal/limits"
	"flightroom/internal/providers"
	"flightroom/internal/providers/adapterkit"
)

// outcome reads a status's state, or a run's conclusion, which is empty until it ends.
func outcome(name, conclusion, url string) adapterkit.Check {
	check := adapterkit.Check{Name: name, State: change.CIFailed, URL: url, Summary: conclusion}
	switch conclusion {
	case "", "pending", "action_required": // The last waits for somebody's approval.
		check.State = change.CIPending
	case "success":
		check.State = change.CIPassed
	case "skipped", "neutral":
		check.State = change.CINone
	case "cancelled", "stale":
		check.Cancelled = true
	}
	return check
}

// Checks joins commit statuses, check runs and workflow runs.
func (a *Adapter) Checks(ctx context.Context, repo adapterkit.Repo, revision providers.Revision) ([]adapterkit.Check, error) {
	s, err := a.open(ctx, repo)
	if err != nil {
		return nil, err
	}
	checks, err := s.statuses(ctx, revision.Commit)
	if err != nil {
		return nil, err
	}
	// A fine-grained token cannot have the Checks API, and an App may lack
	// Actions. Either will do, but one of them must answer.
	runs, runsErr := s.workflowRuns(ctx, revision.Commit)
	if runsErr != nil && !adapterkit.Refused(runsErr, http.StatusForbidden, http.StatusNotFound) {
		return nil, runsErr
	}
	var suites map[int64][]adapterkit.Check
	if runsErr != nil || !a.lacksChecks(ctx, repo) {
		suites, err = s.checkRuns(ctx, revision.Commit)
		switch {
		case err == nil:
			a.withoutChecks.Delete(repo.String())
		case runsErr == nil && adapterkit.Refused(err, http.StatusForbidden):
			a.withoutChecks.Store(repo.String(), time.Now())
		default:
			return nil, err
		}
	}
	for _, run := range standing(runs) {
		jobs := suites[run.GetCheckSuiteID()]
		if suites == nil {
			jobs, err = s.jobs(ctx, run.GetID())
			if err != nil {
				return nil, err
			}
		}
		checks = append(checks, withRun(jobs, run)...)
	}
	// What is left comes from other apps. A run that a later one replaced does not count.
	for _, run := range runs {
		delete(suites, run.GetCheckSuiteID())
	}
	for _, id := range slices.Sorted(maps.Keys(suites)) {
		checks = append(checks, suites[id]...)
	}
	return checks, nil
}

// lacksChecks spares polls a refusal that they had a short while ago, since GitHub counts each.
func (a *Adapter) lacksChecks(ctx context.Context, repo adapterkit.Repo) bool {
	_, background := providers.InBackground(ctx)
	refused, ok := a.withoutChecks.Load(repo.String())
	return background && ok && time.Since(refused.(time.Time)) < limits.HostRightRetry
}

// standing returns each workflow's latest run for each event, from a list that is newest first.
// A cancelled one gives way to any later one: a pull request's run often cancels that of the push.
func standing(runs []*gh.WorkflowRun) (kept []*gh.WorkflowRun) {
	ranLater := map[int64]bool{}
	for _, run := range adapterkit.First(runs, func(r *gh.WorkflowRun) string { return fmt.Sprint(r.GetWorkflowID(), r.GetEvent()) }) {
		if run.GetConclusion() != "cancelled" || !ranLater[run.GetWorkflowID()] {
			kept = append(kept, run)
		}
		if run.GetConclusion() != "skipped" {
			ranLater[run.GetWorkflowID()] = true
		}
	}
	return kept
}

func withRun(jobs []adapterkit.Check, run *gh.WorkflowRun) []adapterkit.Check {
	whole := outcome(run.GetName(), run.GetConclusion(), run.GetHTMLURL())
	// GitHub starts these itself: CodeQL's default setup, Dependabot, Pages.
	whole.Incidental = run.GetEvent() == "dynamic"
	for i, job := range jobs {
		if whole.State == change.CIPassed && job.State == change.CIFailed {
			jobs[i].State = change.CINone // It has continue-on-error.
		}
	}
	return adapterkit.WithWhole(jobs, whole)
}

// statuses ignores the combined state, which is "pending" when there are none.
func (s session) statuses(ctx context.Context, commit string) (checks []adapterkit.Check, err error) {
	statuses, err := all(func(p gh.ListOptions) ([]*gh.RepoStatus, *gh.Response, error) {
		combined, response, err := s.Repositories.GetCombinedStatus(ctx, s.owner, s.name, commit, &p)
		if err != nil {
			return nil, nil, err
		}
		return combined.Statuses, response, nil
	})
	for _, status := range statuses {
		check := outcome(status.GetContext(), status.GetState(), status.GetTargetURL())
		check.Summary = status.GetDescription()
		checks = append(checks, check)
	}
	return checks, err
}

// checkRuns returns the latest runs by their suite's id.
func (s session) checkRuns(ctx context.Context, commit string) (map[int64][]adapterkit.Check, error) {
	runs, err := all(func(p gh.ListOptions) ([]*gh.CheckRun, *gh.Response, error) {
		found, response, err := s.Checks.ListCheckRunsForRef(ctx, s.owner, s.name, commit, &gh.ListCheckRunsOptions{Filter: new("latest"), ListOptions: p})
		if err != nil {
			return nil, nil, err
		}
		return found.CheckRuns, response, nil
	})
	if err != nil {
		return nil, err
	}
	suites := map[int64][]adapterkit.Check{}
	for _, run := range runs {
		check := outcome(run.GetName(), run.GetConclusion(), run.GetHTMLURL())
		check.Summary = cmp.Or(run.GetOutput().GetSummary(), run.GetOutput().GetTitle(), check.Summary)
		check.Incidental = slices.Contains(incidentalApps, run.GetApp().GetSlug())
		check.Run = fmt.Sprint(run.GetID(), run.GetCompletedAt())
		check.Log = func(ctx context.Context) (string, error) { return s.report(ctx, run) }
		suite := run.GetCheckSuite().GetID()
		suites[suite] = append(suites[suite], check)
	}
	return suites, nil
}

// incidentalApps scan or preview a commit, and test nothing.
var incidentalApps = strings.Fields(`github-advanced-security github-code-scanning dependabot gitguardian socket-security
	semgrep-app vercel netlify cloudflare-workers-and-pages dco`)

func (s session) workflowRuns(ctx context.Context, commit string) ([]*gh.WorkflowRun, error) {
	return all(func(p gh.ListOptions) ([]*gh.WorkflowRun, *gh.Response, error) {
		found, response, err := s.Actions.ListRepositoryWorkflowRuns(ctx, s.owner, s.name, &gh.ListWorkflowRunsOptions{HeadSHA: commit, ListOptions: p})
		if err != nil {
			return nil, nil, err
		}
		return found.WorkflowRuns, response, nil
	})
}

func (s session) jobs(ctx context.Context, run int64) (checks []adapterkit.Check, err error) {
	jobs, err := all(func(p gh.ListOptions) ([]*gh.WorkflowJob, *gh.Response, error) {
		found, response, err := s.Actions.ListWorkflowJobs(ctx, s.owner, s.name, run, &gh.ListWorkflowJobsOptions{ListOptions: p})
		if err != nil {
			return nil, nil, err
		}
		return found.Jobs, response, nil
	})
	for _, job := range jobs {
		check := outcome(job.GetName(), job.GetConclusion(), job.GetHTMLURL())
		check.Run = fmt.Sprint(job.GetID(), job.GetCompletedAt())
		check.Log = func(ctx context.Context) (string, error) { return s.jobLog(ctx, job.GetID()) }
		checks = append(checks, check)
	}
	return checks, err
}
