package gitlab

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	gl "github.com/xanzy/go-gitlab"

	"flightroom/internal/domain/change"
	"flightroom/internal/limits"
	"flightroom/internal/providers"
	"flightroom/internal/providers/adapterkit"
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

func outcome(name, status string, mayFail bool, url string) adapterkit.Check {
	return adapterkit.Check{Name: name, State: state(status, mayFail), URL: url, Cancelled: status == "canceled" && !mayFail}
}

// Checks returns the jobs of the commit's latest pipelines, and outside CI's statuses.
func (a *Adapter) Checks(ctx context.Context, repo adapterkit.Repo, revision providers.Revision) (checks []adapterkit.Check, err error) {
	s, err := a.open(ctx, repo.Address)
	if err != nil {
		return nil, err
	}
	pipelines, err := s.pipelines(revision)
	if adapterkit.Refused(err, http.StatusForbidden) && s.hasNoCI() {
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
		jobs, err := s.jobs(pipeline.ID, 0)
		if err != nil {
			return nil, err
		}
		// Every status belongs to a pipeline, and every job is listed as a status too.
		for _, status := range statuses {
			isJob := func(job adapterkit.Check) bool {
				return job.Name == status.Name || strings.HasPrefix(job.Name, status.Name+" / ")
			}
			if status.PipelineId == pipeline.ID && !slices.ContainsFunc(jobs, isJob) {
				check := outcome(status.Name, status.Status, status.AllowFailure, status.TargetURL)
				check.Summary = status.Description
				jobs = append(jobs, check)
			}
		}
		checks = append(checks, adapterkit.WithWhole(jobs, s.whole(pipeline))...)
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
	pipelines = adapterkit.First(pipelines, func(p *gl.PipelineInfo) string { return fmt.Sprint(p.Ref, p.Source == "external") })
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

func (s session) whole(pipeline *gl.PipelineInfo) adapterkit.Check {
	check := outcome(fmt.Sprint("pipeline ", pipeline.ID), pipeline.Status, false, pipeline.WebURL)
	check.Summary = pipeline.Status
	check.Run = fmt.Sprint(pipeline.UpdatedAt)
	check.Log = func(ctx context.Context) (string, error) {
		detail, _, err := s.Pipelines.GetPipeline(s.path, pipeline.ID, gl.WithContext(ctx))
		if err != nil {
			return "", err
		}
		return detail.YamlErrors, nil
	}
	return check
}

// jobs includes those that trigger other pipelines, which GitLab lists apart. depth counts the pipeline's parents.
func (s session) jobs(pipeline, depth int) (checks []adapterkit.Check, err error) {
	jobs, err := all(func(p gl.ListOptions) ([]*gl.Job, *gl.Response, error) {
		return s.Jobs.ListPipelineJobs(s.path, pipeline, &gl.ListJobsOptions{ListOptions: p})
	})
	if err != nil {
		return nil, err
	}
	for _, job := range jobs {
		check := outcome(job.Name, job.Status, job.AllowFailure, job.WebURL)
		check.Summary = job.FailureReason
		check.Run = fmt.Sprint(job.ID)
		check.Log = func(ctx context.Context) (string, error) { return s.trace(ctx, job.ID) }
		checks = append(checks, check)
	}
	bridges, err := all(func(p gl.ListOptions) ([]*gl.Bridge, *gl.Response, error) {
		return s.Jobs.ListPipelineBridges(s.path, pipeline, &gl.ListJobsOptions{ListOptions: p})
	})
	if err != nil {
		return nil, err
	}
	for _, bridge := range bridges {
		triggered, err := s.triggered(bridge, depth)
		if err != nil {
			return nil, err
		}
		checks = append(checks, triggered...)
	}
	return checks, nil
}

// triggered returns a child pipeline's jobs in place of its trigger job, which
// by default succeeds as soon as the child exists.
func (s session) triggered(bridge *gl.Bridge, depth int) ([]adapterkit.Check, error) {
	trigger := outcome(bridge.Name, bridge.Status, bridge.AllowFailure, bridge.WebURL)
	trigger.Summary = bridge.FailureReason
	child := bridge.DownstreamPipeline
	// If the parent's project is not named, the child counts as its own.
	parent := bridge.Pipeline.ProjectID
	if child == nil || bridge.AllowFailure || parent != 0 && child.ProjectID != parent {
		// Another project's pipeline is often a deployment, and its logs are not for everyone who may see this one.
		trigger.Incidental = child == nil || child.Status != "success"
		return []adapterkit.Check{trigger}, nil
	}
	whole := s.whole(child)
	whole.Name = bridge.Name
	if trigger.State == change.CIFailed && whole.State != change.CIFailed {
		whole = trigger
	}
	if depth == limits.ChildPipelineDepth {
		return []adapterkit.Check{whole}, nil
	}
	jobs, err := s.jobs(child.ID, depth+1)
	if err != nil && !adapterkit.Refused(err, http.StatusForbidden, http.StatusNotFound) {
		return nil, err
	}
	for i := range jobs {
		jobs[i].Name = bridge.Name + " / " + jobs[i].Name
	}
	return adapterkit.WithWhole(jobs, whole), nil
}

func (s session) trace(ctx context.Context, job int) (string, error) {
	trace, _, err := s.Jobs.GetTraceFile(s.path, job, gl.WithContext(adapterkit.ForLog(ctx)))
	if err != nil {
		return "", err
	}
	log, err := io.ReadAll(trace)
	return string(log), err
}
