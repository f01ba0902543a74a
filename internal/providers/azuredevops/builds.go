package azuredevops

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/microsoft/azure-devops-go-api/azuredevops/v7/build"

	"flightroom/internal/domain/change"
	"flightroom/internal/limits"
	"flightroom/internal/providers"
	"flightroom/internal/providers/adapterkit"
)

// Checks returns each pipeline's latest build of the commit, and outside CI's statuses.
func (a *Adapter) Checks(ctx context.Context, repo adapterkit.Repo, revision providers.Revision) (checks []adapterkit.Check, err error) {
	s := a.open(repo)
	builds, err := s.builds(ctx, revision)
	if err != nil {
		return nil, err
	}
	for _, b := range adapterkit.First(builds, func(b build.Build) string {
		return fmt.Sprint(value(b.SourceBranch), " ", value(value(b.Definition).Id))
	}) {
		checks = append(checks, s.buildCheck(b))
	}
	statuses, err := s.statuses(ctx, revision)
	for _, status := range statuses {
		// A build also reports itself as a status.
		if !slices.ContainsFunc(builds, func(b build.Build) bool { return linksTo(status.URL, value(b.Id)) }) {
			checks = append(checks, status)
		}
	}
	return checks, err
}

func linksTo(link string, build int) bool {
	return link == fmt.Sprint("vstfs:///Build/Build/", build) || strings.HasSuffix(link, fmt.Sprint("buildId=", build))
}

// builds returns those that tested the commit, newest first. The API cannot filter by commit.
func (s session) builds(ctx context.Context, revision providers.Revision) (builds []build.Build, err error) {
	repository, err := s.repository(ctx)
	if err != nil {
		return nil, err
	}
	refs := []string{heads + revision.Branch}
	if revision.PullRequest != 0 {
		refs = append(refs, fmt.Sprintf("refs/pull/%d/merge", revision.PullRequest))
	}
	for _, ref := range refs {
		found, err := s.build.GetBuilds(ctx, build.GetBuildsArgs{
			Project: s.project, RepositoryId: new(repository.Id.String()), RepositoryType: new("TfsGit"), BranchName: &ref,
			QueryOrder: &build.BuildQueryOrderValues.QueueTimeDescending, Top: new(limits.HostPages * limits.HostPageSize),
		})
		if err != nil {
			return nil, err
		}
		builds = append(builds, slices.DeleteFunc(found.Value, func(b build.Build) bool { return !tested(b, revision.Commit) })...)
	}
	return builds, nil
}

// tested also recognizes a pull request's build, which runs on a merge commit
// and names the branch's commit in one of two places.
func tested(b build.Build, commit string) bool {
	if value(b.SourceVersion) == commit || value(b.TriggerInfo)["pr.sourceSha"] == commit {
		return true
	}
	var parameters struct {
		Source string `json:"system.pullRequest.sourceCommitId"`
	}
	return json.Unmarshal([]byte(value(b.Parameters)), &parameters) == nil && parameters.Source == commit
}

func (s session) buildCheck(b build.Build) adapterkit.Check {
	check := adapterkit.Check{
		Name:  value(value(b.Definition).Name),
		State: change.CIFailed,
		URL:   fmt.Sprintf("%s/_build/results?buildId=%d", s.collection.At(slices.Concat(s.collection.Path, []string{*s.project})...), value(b.Id)),
		Log:   func(ctx context.Context) (string, error) { return s.buildLog(ctx, b.Id) },
	}
	switch result := value(b.Result); {
	case value(b.Status) != build.BuildStatusValues.Completed:
		check.State = change.CIPending
	case result == build.BuildResultValues.Succeeded:
		check.State = change.CIPassed
	case result == build.BuildResultValues.PartiallySucceeded:
		check.State = change.CINone // Only steps with continueOnError failed.
	case result == build.BuildResultValues.Canceled:
		check.Cancelled = true
	}
	// A build that is run again keeps its id.
	check.Run = fmt.Sprint(value(b.Id), value(b.FinishTime).Time)
	check.Summary = string(value(b.Result))
	// A pipeline whose file is invalid has these and no timeline.
	for _, result := range value(b.ValidationResults) {
		check.Summary += "\n" + value(result.Message)
	}
	return check
}

// buildLog returns the first failed task's log, or else the errors that the timeline names.
func (s session) buildLog(ctx context.Context, id *int) (string, error) {
	timeline, err := s.build.GetBuildTimeline(ctx, build.GetBuildTimelineArgs{Project: s.project, BuildId: id})
	records := value(value(timeline).Records)
	failed := slices.IndexFunc(records, func(r build.TimelineRecord) bool {
		return value(r.Type) == "Task" && value(r.Result) == build.TaskResultValues.Failed && r.Log != nil
	})
	if failed >= 0 {
		var body io.ReadCloser
		body, err = s.build.GetBuildLog(adapterkit.ForLog(ctx), build.GetBuildLogArgs{Project: s.project, BuildId: id, LogId: records[failed].Log.Id})
		if err == nil {
			defer body.Close()
			log, err := io.ReadAll(body)
			return string(log), err
		}
	}
	var lines []string
	for _, record := range records {
		for _, issue := range value(record.Issues) {
			if value(issue.Type) == build.IssueTypeValues.Error {
				lines = append(lines, value(record.Name)+": "+value(issue.Message))
			}
		}
	}
	return strings.Join(lines, "\n"), err
}
