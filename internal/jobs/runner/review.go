package runner

import (
	"cmp"
	"context"

	"flightroom/internal/agent"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/policy"
	"flightroom/internal/limits"
)

// review has a second, read-only context judge a change that it has not agreed
// to, if the job has review rounds left. It reports whether objections went back to the author.
func (r *run) review(ctx context.Context) (objected bool, err error) {
	r.sync()
	if r.job.Fingerprint() == "" || r.job.Reviewed() || r.state.Reviews >= max(r.job.ReviewRounds, r.terms.Policy.MinReviewRounds) {
		return false, nil
	}
	if r.state.Reviewer == nil {
		r.state.Reviewer = r.newReview()
	}
	if err := r.agent(r.state.Reviewer).Run(ctx); err != nil {
		return false, err
	}
	verdict := r.state.Reviewer.Outcome
	r.state.Reviewer = nil
	r.state.Reviews++
	review := &change.Review{Agreed: verdict.Agrees, Fingerprint: r.job.Fingerprint()}
	r.job.Latest.Review = review
	if verdict.Agrees {
		r.tell(change.EventReview, "The reviewer agrees.")
		return false, nil
	}
	review.Objections = cmp.Or(tidy(verdict.Summary), "The reviewer did not agree, and gave no reason.")
	r.tell(change.EventReview, "The reviewer objects: "+review.Objections)
	if len(r.state.Author.Entries) == 0 { // it had to forget what it knew
		r.tellAuthor(r.briefAgain())
	}
	r.state.Author.Object(review.Objections)
	return true, nil
}

// judge returns what the smart mode has against the change. It holds each fingerprint against the house rules once.
func (r *run) judge(ctx context.Context) (objection string, err error) {
	if r.terms.Mode != policy.Smart || len(r.terms.Policy.JudgeSentences) == 0 {
		return "", nil
	}
	fingerprint := r.job.Fingerprint()
	if r.state.Judged == fingerprint {
		return r.state.Objection, nil
	}
	objection = "The house rules could not be checked, as no AI may be called for this."
	if r.job.AIID != "" && r.Check(ctx) == nil {
		diff := r.gate.Diff(limits.ReviewedDiffBytes)
		if !diff.Partial {
			if err := r.Checkpoint(ctx, diff.Excerpts); err != nil {
				return "", err
			}
		}
		objection = tidy(agent.Judge(ctx, r.meter, r.terms.Policy.JudgeSentences, diff))
	}
	if err := ctx.Err(); err != nil {
		return "", err
	}
	r.state.Judged = fingerprint
	r.state.Objection = objection
	return objection, r.recheck(ctx) // the call took time
}
