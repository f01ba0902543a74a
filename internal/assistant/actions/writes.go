package actions

import (
	"context"

	"github.com/danielgtaylor/huma/v2"

	"flightroom/internal/apply"
	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/org"
	"flightroom/internal/jobs"
)

type askArguments struct {
	InProject
	jobs.Request
}

// TransformSchema has a model always say what it wants. Only people's own calls may leave that to an issue.
func (askArguments) TransformSchema(_ huma.Registry, s *huma.Schema) *huma.Schema {
	s.Required = append(s.Required, "request")
	s.PrecomputeMessages()
	return s
}

type followUpArguments struct {
	OnJob
	jobs.FollowUp
}

// Deciding names the proposals that a decision is about.
type Deciding struct {
	OnJob
	Repository string `json:"repository,omitempty" doc:"By default all"`
}

type applyArguments struct {
	Deciding
	Fingerprint string `json:"fingerprint" doc:"Of the diff that was reviewed"`
	Confirm     bool   `json:"confirm,omitempty" doc:"Even if the AI reviewer has not agreed"`
}

type pullRequestArguments struct {
	Reviewed
	Confirm bool `json:"confirm,omitempty" doc:"Even if the AI reviewer has not agreed"`
	Draft   bool `json:"draft,omitempty"`
}

// Reviewed names proposals, and perhaps the version of them that was read.
type Reviewed struct {
	Deciding
	Fingerprint *string `json:"fingerprint,omitempty" doc:"Of the diff that was reviewed"`
}

func (k *call) ask(ctx context.Context, in askArguments) (apitypes.Job, error) {
	project, err := k.locate(ctx, &in)
	if err != nil {
		return apitypes.Job{}, err
	}
	job, err := k.Jobs.Ask(ctx, k.Actor, project.Name, in.Request)
	if err != nil {
		return apitypes.Job{}, err
	}
	k.jobID = job.ID
	return k.showWritten(ctx, job)
}

func (k *call) followUp(ctx context.Context, in followUpArguments) (apitypes.Job, error) {
	return k.onJob(ctx, in.Job, func(ctx context.Context, actor org.Actor, id string) (*change.Job, error) {
		return k.Jobs.FollowUp(ctx, actor, id, in.FollowUp)
	})
}

func (k *call) stop(ctx context.Context, in OnJob) (apitypes.Job, error) {
	return k.onJob(ctx, in.Job, k.Jobs.Stop)
}

func (k *call) openPullRequest(ctx context.Context, in pullRequestArguments) (apitypes.Job, error) {
	return k.onJob(ctx, in.Job, func(ctx context.Context, actor org.Actor, id string) (*change.Job, error) {
		return k.Apply.OpenPullRequest(ctx, actor, id, apply.Decision{Repository: in.Repository, Fingerprint: in.Fingerprint, Confirm: in.Confirm, Draft: in.Draft})
	})
}

func (k *call) discard(ctx context.Context, in Reviewed) (apitypes.Job, error) {
	return k.onJob(ctx, in.Job, func(ctx context.Context, actor org.Actor, id string) (*change.Job, error) {
		return k.Apply.Discard(ctx, actor, id, apply.Decision{Repository: in.Repository, Fingerprint: in.Fingerprint})
	})
}

func (k *call) apply(ctx context.Context, in applyArguments) (apitypes.Job, error) {
	return k.onJob(ctx, in.Job, func(ctx context.Context, actor org.Actor, id string) (*change.Job, error) {
		return k.Apply.Apply(ctx, actor, id, apply.Decision{Repository: in.Repository, Fingerprint: &in.Fingerprint, Confirm: in.Confirm})
	})
}

func (k *call) onJob(ctx context.Context, id string, operation func(context.Context, org.Actor, string) (*change.Job, error)) (apitypes.Job, error) {
	job, err := k.job(ctx, id)
	if err == nil {
		job, err = operation(ctx, k.Actor, job.ID)
	}
	if err != nil {
		return apitypes.Job{}, err
	}
	return k.showWritten(ctx, job)
}

// showWritten outlasts its caller, so that a write which happened is not recorded as refused.
func (k *call) showWritten(ctx context.Context, job *change.Job) (apitypes.Job, error) {
	return k.show(context.WithoutCancel(ctx), job, 0)
}
