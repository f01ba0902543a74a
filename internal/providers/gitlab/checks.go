package gitlab

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	gl "github.com/xanzy/go-gitlab"

	"flightroom/internal/change"
	"flightroom/internal/providers"
	"flightroom/internal/providers/hostapi"
)

// state reads the status of a pipeline, a job or an outside check. A manual
// step that must run leaves the verdict pending.
func state(status string, mayFail bool) change.CIState {
	switch {
	case status == "success":
		return change.CIPassed
	case status == "skipped", mayFail && slices.Contains([]string{"failed", "canceled", "manual"}, status):
		return change.CINone
	case status == "failed", status == "canceled":
		return change.CIFailed
	}
	return change.CIPending
}

// Checks returns the jobs of the commit's latest pipelines, and outside CI's statuses.
func (a *Adapter) Checks(ctx context.Context, repo hostapi.Repo, revision providers.Revision) (checks []hostapi.Check, err error) {
	s, err := a.open(ctx, repo.Address)
	if err != nil {
		return nil, err
	}
	pipelines, err := s.pipelines(revision)
	if hostapi.Refused(err, http.StatusForbidden) && s.hasNoCI() {
		return nil, nil
	}
	if err != nil || len(pipelines) == 0 {
		return nil, err
	}
	statuses, err := all(func(p gl.ListOptions) ([]*gl.CommitStatus, *gl.Response, error) {
		return s.Commits.GetCommitStatuses(s.path, revision.Commit, &gl.GetCommitStatusesOptions{ListOptions: p})
	})
	if err != nil {
		return nil, err
	}
	for _, pipeline := range pipelines {
		jobs, err := s.jobs(pipeline.ID)
		if err != nil {
			return nil, err
		}
		// Every status belongs to a pipeline, and every job is listed as a status too.
		for _, status := range statuses {
			if status.PipelineId == pipeline.ID && !slices.ContainsFunc(jobs, func(job hostapi.Check) bool { return job.Name == status.Name }) {
				jobs = append(jobs, hostapi.Check{Name: status.Name, State: state(status.Status, status.AllowFailure), URL: status.TargetURL, Summary: status.Description})
			}
		}
		checks = append(checks, hostapi.WithWhole(jobs, s.whole(pipeline))...)
	}
	return checks, nil
}

func (s session) hasNoCI() bool {
	project, _, err := s.Projects.GetProject(s.path, nil)
	return err == nil && project.BuildsAccessLevel == gl.DisabledAccessControl
}

// pipelines returns the latest one on each ref that tested the commit.
func (s session) pipelines(revision providers.Revision) ([]*gl.PipelineInfo, error) {
	pipelines, err := all(func(p gl.ListOptions) ([]*gl.PipelineInfo, *gl.Response, error) {
		return s.Pipelines.ListProjectPipelines(s.path, &gl.ListProjectPipelinesOptions{ListOptions: p, SHA: &revision.Commit})
	})
	pipelines = hostapi.First(pipelines, func(p *gl.PipelineInfo) string { return fmt.Sprint(p.Ref, p.Source == "external") })
	if err != nil || revision.PullRequest == 0 {
		return pipelines, err
	}
	// A merged-results pipeline runs on a merge commit. It counts only if that
	// merged our commit, and not an earlier one of the branch.
	mr, _, err := s.MergeRequests.GetMergeRequest(s.path, revision.PullRequest, nil)
	if err != nil {
		return nil, err
	}
	head := mr.HeadPipeline
	if head == nil || head.SHA == revision.Commit || !strings.HasPrefix(head.Ref, "refs/merge-requests/") {
		return pipelines, nil
	}
	merge, _, err := s.Commits.GetCommit(s.path, head.SHA, nil)
	if err != nil {
		return nil, err
	}
	if len(merge.ParentIDs) == 2 && merge.ParentIDs[1] == revision.Commit {
		pipelines = append(pipelines, &gl.PipelineInfo{ID: head.ID, Status: head.Status, WebURL: head.WebURL})
	}
	return pipelines, nil
}

func (s session) whole(pipeline *gl.PipelineInfo) hostapi.Check {
	return hostapi.Check{
		Name: fmt.Sprintf("pipeline %d", pipeline.ID), State: state(pipeline.Status, false), URL: pipeline.WebURL, Summary: pipeline.Status,
		Log: func(ctx context.Context) (string, error) {
			detail, _, err := s.Pipelines.GetPipeline(s.path, pipeline.ID, gl.WithContext(ctx))
			if err != nil {
				return "", err
			}
			return detail.YamlErrors, nil
		},
	}
}

// jobs includes those that trigger other pipelines, which GitLab lists apart.
func (s session) jobs(pipeline int) (checks []hostapi.Check, err error) {
	jobs, jobsErr := all(func(p gl.ListOptions) ([]*gl.Job, *gl.Response, error) {
		return s.Jobs.ListPipelineJobs(s.path, pipeline, &gl.ListJobsOptions{ListOptions: p})
	})
	for _, job := range jobs {
		checks = append(checks, hostapi.Check{
			Name: job.Name, State: state(job.Status, job.AllowFailure), URL: job.WebURL, Summary: job.FailureReason,
			Log: func(ctx context.Context) (string, error) { return s.trace(ctx, job.ID) },
		})
	}
	bridges, bridgesErr := all(func(p gl.ListOptions) ([]*gl.Bridge, *gl.Response, error) {
		return s.Jobs.ListPipelineBridges(s.path, pipeline, &gl.ListJobsOptions{ListOptions: p})
	})
	for _, bridge := range bridges {
		check := hostapi.Check{Name: bridge.Name, State: state(bridge.Status, bridge.AllowFailure), URL: bridge.WebURL, Summary: bridge.FailureReason}
		// Another project's logs are not for everyone who may see this one.
		if child := bridge.DownstreamPipeline; child != nil && child.ProjectID == bridge.Pipeline.ProjectID {
			check.Log = func(ctx context.Context) (string, error) { return s.firstFailure(ctx, child.ID) }
		}
		checks = append(checks, check)
	}
	return checks, cmp.Or(jobsErr, bridgesErr)
}

func (s session) firstFailure(ctx context.Context, pipeline int) (string, error) {
	jobs, _, err := s.Jobs.ListPipelineJobs(s.path, pipeline, &gl.ListJobsOptions{Scope: &[]gl.BuildStateValue{gl.Failed}}, gl.WithContext(ctx))
	for _, job := range jobs {
		if !job.AllowFailure {
			return s.trace(ctx, job.ID)
		}
	}
	return "", err
}

func (s session) trace(ctx context.Context, job int) (string, error) {
	trace, _, err := s.Jobs.GetTraceFile(s.path, job, gl.WithContext(hostapi.ForLog(ctx)))
	if err != nil {
		return "", err
	}
	log, err := io.ReadAll(trace)
	return string(log), err
}
