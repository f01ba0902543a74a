package azuredevops

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/microsoft/azure-devops-go-api/azuredevops/v7/git"

	"flightroom/internal/domain/change"
	"flightroom/internal/limits"
	"flightroom/internal/providers"
	"flightroom/internal/providers/adapterkit"
)

// statuses returns the latest of each name, on the commit or on its pull request.
func (s session) statuses(ctx context.Context, revision providers.Revision) (checks []adapterkit.Check, err error) {
	statuses, err := adapterkit.All(func(n int) ([]git.GitStatus, int, error) {
		found, err := s.git.GetStatuses(ctx, git.GetStatusesArgs{
			Project: s.project, RepositoryId: s.name, CommitId: &revision.Commit,
			LatestOnly: new(true), Top: new(limits.HostPageSize), Skip: new((n - 1) * limits.HostPageSize),
		})
		if len(value(found)) < limits.HostPageSize {
			return value(found), 0, err
		}
		return *found, n + 1, err
	})
	if err == nil && revision.PullRequest != 0 {
		var more []git.GitStatus
		more, err = s.pullRequestStatuses(ctx, revision)
		statuses = append(statuses, more...)
	}
	for _, status := range statuses {
		check := adapterkit.Check{Name: statusName(status), State: statusState(value(status.State)), URL: value(status.TargetUrl), Summary: value(status.Description)}
		// Every pipeline that publishes coverage posts this as a suggestion. Where a policy requires it, the host enforces that.
		if strings.EqualFold(path.Base(check.Name), "codecoverage") {
			check.State = change.CINone
		}
		checks = append(checks, check)
	}
	return checks, err
}

func statusName(status git.GitStatus) string {
	return path.Join(value(value(status.Context).Genre), value(value(status.Context).Name))
}

func statusState(state git.GitStatusState) change.CIState {
	switch state {
	case "succeeded":
		return change.CIPassed
	case "", "notSet", "pending":
		return change.CIPending
	case "notApplicable", "partiallySucceeded":
		return change.CINone
	}
	return change.CIFailed
}

// pullRequestStatuses keeps those that are about the commit. A status names an
// iteration, which is one push, or else belongs to the last push before it.
func (s session) pullRequestStatuses(ctx context.Context, revision providers.Revision) (kept []git.GitStatus, err error) {
	found, err := s.git.GetPullRequestStatuses(ctx, git.GetPullRequestStatusesArgs{Project: s.project, RepositoryId: s.name, PullRequestId: &revision.PullRequest})
	statuses := value(found)
	if len(statuses) == 0 {
		return nil, err
	}
	iterations, err := s.git.GetPullRequestIterations(ctx, git.GetPullRequestIterationsArgs{Project: s.project, RepositoryId: s.name, PullRequestId: &revision.PullRequest})
	slices.SortFunc(statuses, func(x, y git.GitPullRequestStatus) int { return cmp.Compare(value(y.Id), value(x.Id)) })
	for _, status := range statuses {
		var commit string
		for _, push := range value(iterations) {
			if value(status.IterationId) == value(push.Id) ||
				status.IterationId == nil && !value(push.CreatedDate).Time.After(value(status.CreationDate).Time) {
				commit = value(value(push.SourceRefCommit).CommitId)
			}
		}
		if commit == revision.Commit {
			kept = append(kept, git.GitStatus{Context: status.Context, State: status.State, TargetUrl: status.TargetUrl, Description: status.Description})
		}
	}
	return adapterkit.First(kept, statusName), err
}
