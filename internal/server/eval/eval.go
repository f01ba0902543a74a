// Package eval runs small tasks through the real agent and checks the results
// without executing anything, so that models and prompts can be compared.
package eval

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/policy"
	"flightroom/internal/jobs"
	"flightroom/internal/server/sandbox"
)

// Task is a request on repositories of its own, with a check of the outcome.
type Task struct {
	Name         string
	Request      string
	Repositories map[string]sandbox.Files
	checks       []check
}

// Result is how a model did on a task.
type Result struct {
	Task string
	// Fault says why the task was not passed; it is empty for a pass.
	Fault string
	Usage change.Usage
	// Warnings are those that the change was offered with.
	Warnings []string
}

// Run runs a task with the sandbox's oldest AI. An error is the sandbox's, never the model's.
func Run(ctx context.Context, box *sandbox.Sandbox, task Task, effort policy.Effort) (Result, error) {
	if err := box.AddProject(ctx, task.Name, task.Repositories); err != nil {
		return Result{}, err
	}
	job, err := box.Jobs.Ask(ctx, box.Owner, task.Name, jobs.Request{
		Request: task.Request, Repositories: slices.Sorted(maps.Keys(task.Repositories)), Choices: jobs.Choices{Effort: effort},
	})
	if err == nil {
		job, err = await(ctx, box, job)
	}
	if err != nil {
		return Result{}, err
	}
	result := Result{Task: task.Name, Usage: job.Usage}
	for _, warning := range job.Findings().Warnings {
		result.Warnings = append(result.Warnings, warning.Text)
	}
	if job.State == change.Failed {
		result.Fault = job.Error.Message
		return result, nil
	}
	o := outcome{before: flatten(task.Repositories), answer: job.Turn().Answer}
	after := maps.Clone(task.Repositories)
	for _, t := range job.Targets {
		if t.Proposal == nil {
			continue
		}
		if after[t.Repository], err = box.Files(task.Name, t.Repository, t.Proposal.Branch); err != nil {
			return Result{}, fmt.Errorf("read the proposal: %w", err)
		}
	}
	o.after = flatten(after)
	if err := task.judge(o); err != nil {
		result.Fault = err.Error()
	}
	return result, nil
}

// await says yes to a push, as the host is only in memory, and no to all else.
func await(ctx context.Context, box *sandbox.Sandbox, job *change.Job) (_ *change.Job, err error) {
	for !job.State.Settled() {
		if q := job.Question; q != nil {
			if _, err := box.Jobs.Answer(ctx, box.Owner, job.ID, jobs.Answer{Question: q.ID, Allow: q.Kind == change.AboutPush}); err != nil {
				return nil, err
			}
		}
		for _, err := range box.Jobs.Follow(ctx, box.Owner, job.ID, 0) {
			if err != nil {
				return nil, err
			}
		}
		if job, err = box.Jobs.Get(ctx, box.Owner, job.ID); err != nil {
			return nil, err
		}
	}
	return job, nil
}

// flatten puts the repository in front of each path, where there are several.
func flatten(repositories map[string]sandbox.Files) sandbox.Files {
	flat := sandbox.Files{}
	for name, files := range repositories {
		for path, content := range files {
			if len(repositories) > 1 {
				path = name + "/" + path
			}
			flat[path] = content
		}
	}
	return flat
}
