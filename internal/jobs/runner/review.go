package runner

import (
	"cmp"
	"context"
	"slices"

	"flightroom/internal/agent"
	"flightroom/internal/change"
	"flightroom/internal/gate"
	"flightroom/internal/limits"
	"flightroom/internal/policy"
)

// review has a second, read-only context judge a change that it has not agreed
// to, if the job has review rounds left. It reports whether objections went back to the author.
func (r *run) review(ctx context.Context) (objected bool, err error) {
	r.sync()
	if r.job.Fingerprint() == "" || r.job.Reviewed() || r.state.Reviews >= max(r.job.ReviewRounds, r.terms.Policy.MinReviewRounds) {
		return false, nil
	}
	if r.state.Reviewer == nil {
		r.state.Reviewer = agent.NewReview(r.job.Turns, r.gate.Diff(limits.ReviewedDiffBytes))
	}
	if err := r.agent(r.state.Reviewer).Run(ctx); err != nil {
		return false, err
	}
	verdict := r.state.Reviewer.Outcome
	r.state.Reviewer, r.state.Reviews = nil, r.state.Reviews+1
	review := &change.Review{Agreed: verdict.Agrees, Fingerprint: r.job.Fingerprint()}
	if r.job.Latest.Review = review; verdict.Agrees {
		r.tell(change.EventReview, "The reviewer agrees.")
		return false, nil
	}
	review.Objections = cmp.Or(tidy(verdict.Summary), "The reviewer did not agree, and gave no reason.")
	r.tell(change.EventReview, "The reviewer objects: "+review.Objections)
	r.state.Author.Object(review.Objections)
	return true, nil
}

// clearPush returns nil if the drafts may go to the host, or else a question or a refusal.
func (r *run) clearPush(ctx context.Context) error {
	if err := r.recheck(ctx); err != nil {
		return err
	}
	push := gate.Push{Unasked: slices.ContainsFunc(r.places, func(p *place) bool { return p.target.HasDraft() && p.target.Draft.Unasked })}
	if r.terms.Mode == policy.Smart && len(r.terms.Policy.JudgeSentences) > 0 {
		if err := r.judge(ctx); err != nil {
			return err
		}
		push.Objection = r.state.Objection
		if err := r.recheck(ctx); err != nil {
			return err
		}
	}
	to, release, err := r.destinations(ctx)
	defer release()
	if err != nil {
		return err
	}
	push.To = to
	return r.gate.CheckPush(push)
}

// judge holds the change against the house rules, once for each fingerprint.
func (r *run) judge(ctx context.Context) error {
	fingerprint := r.job.Fingerprint()
	if r.state.Judged == fingerprint {
		return nil
	}
	objection := "The house rules could not be checked, as no AI may be called for this."
	if r.job.AIID != "" && r.Check(ctx) == nil {
		diff := r.gate.Diff(limits.ReviewedDiffBytes)
		if !diff.Partial {
			if err := r.Checkpoint(ctx, diff.Excerpts); err != nil {
				return err
			}
		}
		objection = tidy(agent.Judge(ctx, r.meter, r.terms.Policy.JudgeSentences, diff))
	}
	if ctx.Err() == nil {
		r.state.Judged, r.state.Objection = fingerprint, objection
	}
	return ctx.Err()
}
