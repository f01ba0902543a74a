package actions

import (
	"context"
	"fmt"

	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/org"
	"flightroom/internal/jobs"
)

const noBaseMoves = " No base branch moves."

// rerun defines a write that takes only a job, and starts a run. Effect is what its card says.
func rerun(a Action, action change.Action, operation func(*jobs.Service, context.Context, org.Actor, string) (*change.Job, error), effect string) Action {
	run := func(k *call, ctx context.Context, in OnJob) (apitypes.Job, error) {
		return k.onJob(ctx, in.Job, func(ctx context.Context, actor org.Actor, id string) (*change.Job, error) {
			return operation(k.Jobs, ctx, actor, id)
		})
	}
	describe := func(k *call, ctx context.Context, in *OnJob) (facts, error) {
		job, said, err := k.describeJob(ctx, in, a.Needs)
		if err != nil {
			return nil, err
		}
		said.add("Effect", effect+noBaseMoves)
		return said, k.allowed(ctx, job, action, "")
	}
	return defineWrite(a, run, describe)
}

func (k *call) update(ctx context.Context, in Deciding) (apitypes.Job, error) {
	return k.onJob(ctx, in.Job, func(ctx context.Context, actor org.Actor, id string) (*change.Job, error) {
		return k.Jobs.Update(ctx, actor, id, jobs.Updating{Repository: in.Repository})
	})
}

func (k *call) describeUpdate(ctx context.Context, in *Deciding) (facts, error) {
	job, said, err := k.describeJob(ctx, &in.OnJob, org.Propose)
	if err != nil {
		return nil, err
	}
	if in.Repository != "" {
		said.add("Repository", in.Repository)
	}
	said.add("Effect", "Merges the latest base into the job's branch."+noBaseMoves)
	return said, k.allowed(ctx, job, change.DoUpdate, in.Repository)
}

// describeRemarks adds all that a follow-up carries beside its request.
func describeRemarks(said *facts, f jobs.FollowUp) {
	for _, comment := range f.Comments {
		said.add("Comment", fmt.Sprintf("%s:%d: %s", comment.Path, comment.Line, comment.Text))
	}
	if f.ReviewComments {
		said.add("Review comments", "Takes in the unresolved comments of the job's pull requests.")
	}
	for _, place := range f.Drop {
		said.add("Drop", place.Path)
	}
}
