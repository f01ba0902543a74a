package runner

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"flightroom/internal/change"
	"flightroom/internal/limits"
	"flightroom/internal/plain"
	"flightroom/internal/remote"
)

// findPushed asks the hosts about commits that an earlier attempt recorded, and
// takes those that arrived as pushed.
func (r *run) findPushed(ctx context.Context, fresh bool) error {
	for i := range r.job.Targets {
		t := &r.job.Targets[i]
		if !t.Unsure() {
			continue
		}
		repository, err := r.Remotes.Of(ctx, *t)
		if err != nil {
			return err
		}
		refs, err := repository.Refs(ctx)
		if err != nil {
			return err
		}
		tip, id := refs.Branches[t.Draft.Branch], t.Draft.Commit.ID
		if tip == id || tip != "" && tip != t.Draft.Parent && repository.Reaches(ctx, t.Draft.Branch, id) {
			replaced, replaces := t.Proposal, t.Draft.Replaces
			if r.pushed(t, tip != id); replaces {
				r.withdraw(ctx, repository, *replaced)
			}
		} else if fresh {
			t.Draft.Commit = nil
		}
	}
	return nil
}

// pushed turns a draft into the proposal, or into its latest revision.
func (r *run) pushed(t *change.Target, shared bool) {
	draft, whole := t.Draft, t.Whole()
	proposal := change.Proposal{State: change.Open, Branch: draft.Branch, BaseCommit: draft.Parent}
	if answer := r.job.Described().Answer; !strings.HasSuffix(r.job.Summary, answer) {
		r.job.Summary = plain.Cut(strings.TrimSpace(r.job.Summary+"\n\n"+answer), limits.SummaryCharacters)
	}
	if draft.Replaces {
		t.Generation++
	} else if t.Proposal != nil {
		proposal = *t.Proposal
		shared = shared || proposal.Shared || draft.Parent != proposal.Commit
	}
	proposal.Commit, proposal.Parent, proposal.Shared, proposal.Moved = draft.Commit.ID, draft.Parent, shared, false
	proposal.Files, proposal.Revision, proposal.CI = whole, slices.Clone(draft.Files), change.CI{State: change.CINone}
	t.Proposal, t.Draft, r.job.Pushed = &proposal, nil, r.job.Latest
	for i, turn := range slices.Backward(r.job.Turns) {
		onlyAnswered := turn.Title == "" && (turn.Answer != "" || turn.Finished)
		if r.job.Turns[i].Pushed = !onlyAnswered; !turn.OnDraft {
			break
		}
	}
	r.tell(change.EventHost, fmt.Sprintf("Pushed %s to %s.", proposal.Branch, t.Repository))
	r.record("job.push", fmt.Sprintf("%s %s %s", t.Repository, proposal.Branch, proposal.Commit))
}

// withdraw clears away a proposal that an update has replaced, unless it holds somebody else's work.
func (r *run) withdraw(ctx context.Context, repository *remote.Remote, old change.Proposal) {
	refs, err := repository.Refs(ctx)
	if tip, there := refs.Branches[old.Branch]; old.Shared || there && tip != old.Commit {
		r.tell(change.EventHost, fmt.Sprintf("Kept the earlier branch %s, which holds other people's commits. They are not on the new one.", old.Branch))
		return
	}
	if err == nil {
		err = repository.ClosePullRequest(ctx, &old)
	}
	if err == nil {
		err = repository.RemoveProposal(ctx, old.Branch, old.Commit)
	}
	if err != nil {
		r.log.Warn("branch_not_removed", "branch", old.Branch, "error", err)
		r.tell(change.EventHost, fmt.Sprintf("Could not remove the earlier branch %s.", old.Branch))
	} else if old.PullRequest != nil {
		r.tell(change.EventHost, fmt.Sprintf("Closed the earlier pull request %s, as its branch has been replaced.", old.PullRequest.URL))
	}
}
