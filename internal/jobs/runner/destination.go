package runner

import (
	"context"

	"flightroom/internal/change"
	"flightroom/internal/gate"
	"flightroom/internal/risk"
)

// destinations says where each draft goes, for the gate to tell which CI it starts.
// Call release once the gate has answered.
func (r *run) destinations(ctx context.Context) (to map[string]gate.Destination, release func(), err error) {
	to = map[string]gate.Destination{}
	var closers []func()
	release = func() {
		for _, closeCopy := range closers {
			closeCopy()
		}
	}
	fetch := func(p *place, branch string) risk.Tree {
		tip, err := p.remote.Fetch(ctx, branch)
		if err != nil {
			return nil // The gate then holds the push.
		}
		closers = append(closers, tip.Close)
		return tip
	}
	for _, p := range r.places {
		t := p.target
		if len(p.work.Changes()) == 0 {
			continue
		}
		stored, err := r.Remotes.Stored(ctx, *t)
		if err != nil {
			return nil, release, err
		}
		d := gate.Destination{
			Secrets: risk.Secrets(stored.CISecretsInForce()), Branch: t.Draft.Branch, Base: t.Base, PullRequest: risk.NoPullRequest,
			OwnCommitsOnly: !p.onBranch() || !t.Proposal.Shared, Reviewed: p.onBranch(),
		}
		if p.onBranch() {
			d.Branch = t.Proposal.Branch
		} else if d.Branch == "" {
			d.Branch = r.branchName()
		}
		if !p.onBranch() && t.Draft.Commit == nil {
			if err := p.remote.NeedUnprotectedName(ctx, d.Branch); err != nil {
				return nil, release, err
			}
		}
		if p.onBranch() && t.Proposal.State == change.InReview {
			d.PullRequest = risk.PullRequestOpen
		} else if r.job.WantsPullRequest || t.Proposal.Pending() && t.Proposal.State == change.InReview {
			d.PullRequest = risk.PullRequestWillOpen
		}
		if t.DefaultBase && !p.onBranch() {
			d.Default = p.work.Base()
		} else {
			d.Default = fetch(p, "")
		}
		if t.DefaultBase {
			d.BaseTip = d.Default
		} else if d.PullRequest != risk.NoPullRequest {
			d.BaseTip = fetch(p, t.Base)
		}
		to[t.Repository] = d
	}
	return to, release, nil
}
