package runner

import (
	"context"
	"errors"
	"slices"

	"flightroom/internal/domain/change"
	"flightroom/internal/gate"
	"flightroom/internal/gate/risk"
	"flightroom/internal/workcopy"
)

// destination says where a draft goes, for the gate to tell which CI it starts.
func (r *run) destination(ctx context.Context, o *openTarget) (d gate.Destination, err error) {
	stored, err := r.Remotes.Stored(ctx, *o.Target)
	if err != nil {
		return d, err
	}
	if err := r.chooseBranch(ctx, o); err != nil {
		return d, err
	}
	d = gate.Destination{
		Secrets: risk.Secrets(stored.CISecretsInForce()), Branch: o.branch, Base: o.Base, PullRequest: risk.NoPullRequest,
		OwnCommitsOnly: o.Draft.Way != change.Merges && (!o.OnBranch() || o.Proposal.Others == "" && o.Draft.Parent == o.Proposal.Commit),
		// Whoever opens a pull request sees its diff, and lets its CI run.
		Reviewed: o.OnBranch() && (o.Proposal.Reviewed || o.Proposal.State == change.InReview && r.job.Automation == ""),
	}
	sameBranch := o.Pending() && d.Branch == o.Proposal.Branch
	if !sameBranch && o.Sent() == nil {
		if err := o.remote.NeedUnprotectedName(ctx, d.Branch); err != nil {
			return d, err
		}
	}
	switch {
	case sameBranch && o.Proposal.State == change.InReview:
		d.PullRequest = risk.PullRequestOpen
	case r.job.WantsPullRequest:
		d.PullRequest = risk.PullRequestWillOpen
	}
	if d.Default, err = r.defaultTip(ctx, o); err != nil {
		return d, err
	}
	switch {
	case o.DefaultBase:
		d.BaseTip = d.Default
	case d.PullRequest != risk.NoPullRequest:
		d.BaseTip, err = r.tip(ctx, o, o.Base)
	}
	return d, err
}

// defaultTip spares a fetch where the run has just made one.
func (r *run) defaultTip(ctx context.Context, o *openTarget) (risk.Tree, error) {
	if o.DefaultBase && !o.OnBranch() && o.work.Branch() != "" {
		return o.work.Base(), nil
	}
	return r.tip(ctx, o, "")
}

// tip fetches a branch for as long as the run lasts. One that does not exist is nil, and the gate then holds the push.
func (r *run) tip(ctx context.Context, o *openTarget, branch string) (risk.Tree, error) {
	work, err := o.remote.Fetch(ctx, branch)
	if errors.Is(err, workcopy.ErrNoBranch) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	r.fetched = append(r.fetched, work)
	return work, nil
}

// clearPush returns nil if the drafts may go to the host, or else a question or a refusal.
func (r *run) clearPush(ctx context.Context) error {
	if err := r.recheck(ctx); err != nil {
		return err
	}
	objection, err := r.judge(ctx)
	if err != nil {
		return err
	}
	push := gate.Push{To: map[string]gate.Destination{}, Objection: objection}
	for _, o := range r.targets {
		if !o.HasDraft() {
			continue
		}
		if push.To[o.Repository], err = r.destination(ctx, o); err != nil {
			return err
		}
		onlyProse := risk.FirstCode(o.Draft.Files, nil) == ""
		o.Draft.Reviewed = r.gate.PushAllowed() || push.To[o.Repository].Reviewed && onlyProse
		push.Unasked = push.Unasked || o.Draft.Unasked
		if hold := o.Draft.Hold; hold != "" && !slices.Contains(push.Holds, hold) {
			push.Holds = append(push.Holds, hold)
		}
	}
	// An automation's work keeps its profile, whoever's turn comes to push it.
	if r.job.DraftedUnattended() {
		r.gate.Terms.Mode = r.terms.Policy.Tighten(r.terms.Mode, true)
		r.gate.Terms.Unattended = true
	}
	return r.gate.CheckPush(push)
}
