package gitea

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	sdk "code.gitea.io/sdk/gitea"

	"flightroom/internal/domain/change"
	"flightroom/internal/providers"
	"flightroom/internal/providers/adapterkit"
)

func state(status sdk.StatusState) change.CIState {
	switch status {
	case sdk.StatusSuccess:
		return change.CIPassed
	case sdk.StatusPending:
		return change.CIPending
	case "skipped", sdk.StatusWarning: // Gitea's versions disagree on whether a warning passes.
		return change.CINone
	}
	return change.CIFailed
}

// Checks returns the latest status of each name. Gitea Actions reports as statuses too.
func (a *Adapter) Checks(ctx context.Context, repo adapterkit.Repo, revision providers.Revision) (checks []adapterkit.Check, err error) {
	s, err := a.open(ctx)
	if err != nil {
		return nil, err
	}
	statuses, err := all(func(p sdk.ListOptions) ([]*sdk.Status, *sdk.Response, error) {
		return s.ListStatuses(repo.Owner(), repo.Name, revision.Commit, sdk.ListStatusesOption{ListOptions: p})
	})
	slices.SortFunc(statuses, func(x, y *sdk.Status) int { return cmp.Compare(y.ID, x.ID) })
	for _, status := range adapterkit.First(statuses, func(s *sdk.Status) string { return s.Context }) {
		check := adapterkit.Check{Name: status.Context, State: state(status.State), URL: status.TargetURL, Summary: status.Description}
		check.Run = fmt.Sprint(status.ID)
		check.Cancelled = check.State == change.CIFailed && status.Description == "Has been cancelled"
		if strings.HasPrefix(check.URL, "/") {
			check.URL = repo.Origin + check.URL
		}
		if _, run, ok := strings.Cut(check.URL, "/actions/runs/"); ok {
			check.Log = func(ctx context.Context) (string, error) {
				return a.jobLog(ctx, repo, revision.Commit, "/actions/runs/"+run)
			}
		}
		checks = append(checks, check)
	}
	return checks, err
}

// jobLog finds a job by how its page's address ends: the numbers there are not the API's.
func (a *Adapter) jobLog(ctx context.Context, repo adapterkit.Repo, commit, ending string) (string, error) {
	s, err := a.open(ctx)
	if err != nil {
		return "", err
	}
	runs, _, err := s.ListRepoActionRuns(repo.Owner(), repo.Name, sdk.ListRepoActionRunsOptions{ListOptions: page(1), HeadSHA: commit})
	if err != nil {
		return "", err
	}
	runEnding, _, _ := strings.Cut(ending, "/jobs/")
	run := slices.IndexFunc(runs.WorkflowRuns, func(r *sdk.ActionWorkflowRun) bool { return strings.HasSuffix(r.HTMLURL, runEnding) })
	if run < 0 {
		return "", adapterkit.ErrUnreadable
	}
	jobs, _, err := s.ListRepoActionRunJobs(repo.Owner(), repo.Name, runs.WorkflowRuns[run].ID, sdk.ListRepoActionJobsOptions{ListOptions: page(1)})
	if err != nil {
		return "", err
	}
	job := slices.IndexFunc(jobs.Jobs, func(j *sdk.ActionWorkflowJob) bool { return strings.HasSuffix(j.HTMLURL, ending) })
	if job < 0 {
		return "", adapterkit.ErrUnreadable
	}
	s.SetContext(adapterkit.ForLog(ctx))
	log, _, err := s.GetRepoActionJobLogs(repo.Owner(), repo.Name, jobs.Jobs[job].ID)
	return string(log), err
}
