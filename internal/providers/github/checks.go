package github

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	gh "github.com/google/go-github/v62/github"

	"flightroom/internal/change"
	"flightroom/internal/providers"
	"flightroom/internal/providers/hostapi"
)

// state reads a status's state, or a run's conclusion, which is empty until it ends.
func state(outcome string) change.CIState {
	switch outcome {
	case "", "pending":
		return change.CIPending
	case "success":
		return change.CIPassed
	case "skipped", "neutral":
		return change.CINone
	}
	return change.CIFailed
}

// Checks joins commit statuses, check runs and workflow runs.
func (a *Adapter) Checks(ctx context.Context, repo hostapi.Repo, revision providers.Revision) ([]hostapi.Check, error) {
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
	suites, suitesErr := s.checkRuns(ctx, revision.Commit)
	if suitesErr != nil && !hostapi.Refused(suitesErr, http.StatusForbidden) {
		return nil, suitesErr
	}
	runs, err := s.workflowRuns(ctx, revision.Commit)
	if err != nil && (suitesErr != nil || !hostapi.Refused(err, http.StatusForbidden, http.StatusNotFound)) {
		return nil, err
	}
	for _, run := range hostapi.First(runs, func(r *gh.WorkflowRun) string { return fmt.Sprint(r.GetWorkflowID(), r.GetEvent()) }) {
		jobs := suites[run.GetCheckSuiteID()]
		if suitesErr != nil {
			if jobs, err = s.jobs(ctx, run.GetID()); err != nil {
				return nil, err
			}
		}
		whole := hostapi.Check{Name: run.GetName(), State: state(run.GetConclusion()), URL: run.GetHTMLURL(), Summary: run.GetConclusion()}
		checks = append(checks, hostapi.WithWhole(jobs, whole)...)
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

// statuses ignores the combined state, which is "pending" when there are none.
func (s session) statuses(ctx context.Context, commit string) (checks []hostapi.Check, err error) {
	statuses, err := all(func(p gh.ListOptions) ([]*gh.RepoStatus, *gh.Response, error) {
		combined, response, err := s.Repositories.GetCombinedStatus(ctx, s.owner, s.name, commit, &p)
		if err != nil {
			return nil, nil, err
		}
		return combined.Statuses, response, nil
	})
	for _, status := range statuses {
		checks = append(checks, hostapi.Check{Name: status.GetContext(), State: state(status.GetState()), URL: status.GetTargetURL(), Summary: status.GetDescription()})
	}
	return checks, err
}

// checkRuns returns the latest runs by their suite's id.
func (s session) checkRuns(ctx context.Context, commit string) (map[int64][]hostapi.Check, error) {
	runs, err := all(func(p gh.ListOptions) ([]*gh.CheckRun, *gh.Response, error) {
		found, response, err := s.Checks.ListCheckRunsForRef(ctx, s.owner, s.name, commit, &gh.ListCheckRunsOptions{Filter: new("latest"), ListOptions: p})
		if err != nil {
			return nil, nil, err
		}
		return found.CheckRuns, response, nil
	})
	suites := map[int64][]hostapi.Check{}
	for _, run := range runs {
		suite := run.GetCheckSuite().GetID()
		suites[suite] = append(suites[suite], hostapi.Check{
			Name: run.GetName(), State: state(run.GetConclusion()), URL: run.GetHTMLURL(),
			Summary: cmp.Or(run.GetOutput().GetSummary(), run.GetOutput().GetTitle(), run.GetConclusion()),
			Log:     func(ctx context.Context) (string, error) { return s.report(ctx, run) },
		})
	}
	return suites, err
}

func (s session) workflowRuns(ctx context.Context, commit string) ([]*gh.WorkflowRun, error) {
	return all(func(p gh.ListOptions) ([]*gh.WorkflowRun, *gh.Response, error) {
		found, response, err := s.Actions.ListRepositoryWorkflowRuns(ctx, s.owner, s.name, &gh.ListWorkflowRunsOptions{HeadSHA: commit, ListOptions: p})
		if err != nil {
			return nil, nil, err
		}
		return found.WorkflowRuns, response, nil
	})
}

func (s session) jobs(ctx context.Context, run int64) (checks []hostapi.Check, err error) {
	jobs, err := all(func(p gh.ListOptions) ([]*gh.WorkflowJob, *gh.Response, error) {
		found, response, err := s.Actions.ListWorkflowJobs(ctx, s.owner, s.name, run, &gh.ListWorkflowJobsOptions{ListOptions: p})
		if err != nil {
			return nil, nil, err
		}
		return found.Jobs, response, nil
	})
	for _, job := range jobs {
		checks = append(checks, hostapi.Check{
			Name: job.GetName(), State: state(job.GetConclusion()), URL: job.GetHTMLURL(), Summary: job.GetConclusion(),
			Log: func(ctx context.Context) (string, error) { return s.jobLog(ctx, job.GetID()) },
		})
	}
	return checks, err
}

// report returns a job's log, or else what the check run says of itself.
func (s session) report(ctx context.Context, run *gh.CheckRun) (string, error) {
	if run.GetApp().GetSlug() == "github-actions" {
		// A job and its check run share an id.
		if log, err := s.jobLog(ctx, run.GetID()); err == nil {
			return log, nil
		}
	}
	lines := []string{run.GetOutput().GetText(), run.GetOutput().GetSummary()}
	annotations, _, err := s.Checks.ListCheckRunAnnotations(ctx, s.owner, s.name, run.GetID(), new(page(1)))
	for _, a := range annotations {
		if a.GetAnnotationLevel() != "notice" {
			lines = append(lines, fmt.Sprintf("%s:%d: %s", a.GetPath(), a.GetStartLine(), a.GetMessage()))
		}
	}
	return strings.Join(lines, "\n"), err
}

// jobLog ends at the last error: what follows is the runner cleaning up.
func (s session) jobLog(ctx context.Context, job int64) (string, error) {
	var download strings.Builder
	_, err := s.get(hostapi.ForLog(ctx), fmt.Sprintf("actions/jobs/%d/logs", job), &download)
	log := download.String()
	if i := strings.LastIndex(log, "##[error]"); i >= 0 {
		last, _, _ := strings.Cut(log[i:], "\n")
		log = log[:i] + last
	}
	return log, err
}
