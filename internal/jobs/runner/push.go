package runner

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/hostrepo"
	"flightroom/internal/limits"
	"flightroom/internal/store"
	"flightroom/internal/workcopy"
)

// deliver takes the finished drafts to their hosts. The push itself runs under
// uninterrupted, because once it has begun only its outcome tells what the host has.
func (r *run) deliver(ctx, uninterrupted context.Context) error {
	var pushing, emptied []*openTarget
	for _, o := range r.targets {
		switch {
		case o.inBase || o.leavesNothing():
			emptied = append(emptied, o)
		case o.HasDraft():
			pushing = append(pushing, o)
		}
	}
	if len(pushing) > 0 {
		if err := r.clearPush(ctx); err != nil {
			return err
		}
	}
	for _, o := range emptied {
		if err := r.closeEmptied(o); err != nil {
			return err
		}
	}
	if len(pushing) > 0 {
		if err := r.push(uninterrupted, pushing); err != nil {
			return err
		}
	}
	return r.removeLeftovers(ctx)
}

// removeLeftovers makes the first try at the branches that the run has done away with. Any further one is the watcher's.
func (r *run) removeLeftovers(ctx context.Context) error {
	for _, o := range r.targets {
		for _, leftover := range o.Leftovers {
			// The record comes first, or a crash would leave a proposal with no branch.
			if err := r.Checkpoint(ctx, nil); err != nil {
				return err
			}
			if removal, err := o.remote.Remove(ctx, leftover); err == nil && removal.Kept == "" {
				o.RecordRemoval(leftover.Branch, removal.PullRequest)
			}
		}
	}
	return nil
}

// leavesNothing reports whether the draft would leave its proposal with no file, and nobody else's branch needs the commit that says so.
func (o *openTarget) leavesNothing() bool {
	if !o.Pending() || !o.HasDraft() || len(o.Whole()) > 0 {
		return false
	}
	return !o.OnBranch() || o.Proposal.Others == "" && o.Draft.Parent == o.Proposal.Commit
}

// closeEmptied decides a proposal that has nothing left to offer.
func (r *run) closeEmptied(o *openTarget) error {
	var missing change.Files
	if !o.inBase {
		fitting, clashing, err := o.work.Base().Carry(o.Proposal.Files)
		if err != nil {
			return err
		}
		missing = slices.Concat(fitting, clashing)
	}
	switch {
	case o.inBase || !o.OnBranch() && len(missing) == 0:
		r.job.RecordMerge(o.Target)
		r.note("job.merged", fmt.Sprintf("%s of %s holds all of the change already.", o.Base, o.Name()))
	case !o.OnBranch() && r.job.Turn().Kind == change.Update:
		return conflict(o.Name(), missing.Paths(), notRedone+", or merge by hand")
	default:
		r.job.Discard(o.Target)
		r.note("job.discard", fmt.Sprintf("No file is left in the change to %s, so it is discarded.", o.Name()))
	}
	return nil
}

// push sends every draft. One host's refusal does not hold up the others.
func (r *run) push(ctx context.Context, targets []*openTarget) error {
	if err := r.needWrite(ctx); err != nil {
		return err
	}
	for _, o := range targets {
		// During the run, the repository may have been removed or its pull request merged.
		if _, err := r.Remotes.Stored(ctx, *o.Target); err != nil {
			return err
		}
		if err := o.remote.NeedOpen(ctx, o.Proposal); err != nil {
			return err
		}
		if err := r.choosePusher(ctx, o); err != nil {
			return err
		}
	}
	if err := r.recordCommits(ctx, targets); err != nil {
		return err
	}
	var first error
	for _, o := range targets {
		if err := r.send(ctx, o); first == nil {
			first = err
		}
	}
	return first
}

// recordCommits stores each commit before it leaves. The host cannot see our
// lease, so whoever takes over has to send the same bytes to the same branch.
func (r *run) recordCommits(ctx context.Context, targets []*openTarget) (err error) {
	made := map[*openTarget]string{}
	defer func() {
		if err == nil {
			return
		}
		for o, commit := range made {
			o.ForgetPush(commit) // it has certainly not left
		}
	}()
	for _, o := range targets {
		if sent := o.Sent(); sent != nil {
			sent.At = store.Now()
			o.sentBefore = true
			continue
		}
		commit, err := o.remote.Commit(o.work, r.message(o))
		if err != nil {
			return fmt.Errorf("commit to %s: %w", o.Repository, err)
		}
		r.job.BeginPush(o.Target, o.branch, commit, store.Now())
		made[o] = commit.ID
	}
	return r.Checkpoint(ctx, nil)
}

var forbidsMerges = regexp.MustCompile(`(?i)merge commit|linear history`)

func (r *run) send(ctx context.Context, o *openTarget) error {
	push := *o.Sent()
	guarded := r.askGuarded(ctx, o)
	err := o.pusher.push(ctx, push)
	protected := <-guarded
	switch {
	case err == nil:
		r.takeIn(o.Target, hostrepo.PushNews{Arrived: push.Commit.ID, Tip: push.Commit.ID})
		r.job.Observe(o.Target, change.Sighting{Commit: push.Commit.ID, Protected: protected})
		return nil
	case errors.Is(err, workcopy.ErrMoved):
		return r.findMoved(ctx, o, push)
	case !fault.Is(err, fault.PushRefused) && !fault.Is(err, fault.ProtectedBranch):
		return err // it may get through yet, so it stays on record
	}
	// A retry makes a new commit, for the committer or signing key may have been put right.
	o.RecordRefusal(o.sentBefore)
	if o.Draft.Way == change.Merges && forbidsMerges.MatchString(err.Error()) && o.Proposal.Others == "" && o.Draft.Onto == o.Proposal.Commit {
		o.Draft.StartFresh(o.Draft.Carried, o.Draft.Files)
		r.tell(change.EventHost, fmt.Sprintf("%s takes no merge commit on %s, so the change goes to a fresh branch.", o.Name(), push.Branch))
		return restart{err}
	}
	return err
}

// findMoved deals with a branch that was not where a push expected it. Unless
// that very commit is the cause, the run starts again from what is there now, through every check.
func (r *run) findMoved(ctx context.Context, o *openTarget, push change.Push) error {
	news, err := o.remote.FindPushes(ctx, *o.Target, store.Now())
	if err != nil {
		return err
	}
	r.takeIn(o.Target, news)
	switch {
	case news.Arrived == push.Commit.ID:
		return nil
	case o.HasDraft() && o.Draft.Way == change.Merges:
		o.Draft.GiveUpUpdate()
		return fault.New(fault.BranchChanged, "The branch %s moved during the update, so nothing was added to it. Update again.", push.Branch)
	}
	return restart{fault.New(fault.BranchChanged, "The branch %s keeps moving, so nothing was added to it. Retry the push.", push.Branch)}
}

// findPushes asks the hosts about the commits that earlier runs left on record.
func (r *run) findPushes(ctx context.Context) error {
	for i, t := range r.job.Targets {
		if len(t.Pushes) == 0 {
			continue
		}
		repository, err := r.Remotes.Of(ctx, t)
		if err != nil {
			return err
		}
		news, err := repository.FindPushes(ctx, t, store.Now())
		if err != nil {
			return err
		}
		r.takeIn(&r.job.Targets[i], news)
	}
	return nil
}

// findMerges records the proposals that people have merged by hand, as nothing can be added to or taken from those. It reports whether there were any.
func (r *run) findMerges(ctx context.Context) (found bool, err error) {
	for i, t := range r.job.Targets {
		if !t.Pending() || t.Proposal.PullRequest != nil {
			continue // NeedOpen asks about a pull request
		}
		repository, err := r.Remotes.Of(ctx, t)
		if err != nil {
			return false, err
		}
		s := change.Sighting{Commit: t.Proposal.Commit}
		refs, err := repository.SeeBranch(ctx, t, &s)
		if err != nil {
			return false, err
		}
		if err := repository.SeeLanding(ctx, r.job.ID, t, refs, &s); err != nil {
			return false, err
		}
		if !s.InBase {
			continue
		}
		for _, news := range r.job.Observe(&r.job.Targets[i], s) {
			r.tell(change.EventHost, news)
		}
		if r.job.Targets[i].Decided() {
			found = true
			r.record("job.merged", fmt.Sprintf("%s of %s holds the branch.", s.Base, t.Name()))
		}
	}
	return found, nil
}

func (r *run) takeIn(t *change.Target, news hostrepo.PushNews) {
	push := news.Record(r.job, t)
	if push == nil {
		return
	}
	event, detail := hostrepo.DescribePush(t.Name(), *push)
	r.tell(change.EventHost, event)
	r.record("job.push", detail)
}

// askGuarded finds out beside the push whether Apply would be refused, so that
// a job never first offers it and then takes it back. The answer is nil if the host gives none.
func (r *run) askGuarded(ctx context.Context, o *openTarget) <-chan *bool {
	answer := make(chan *bool, 1)
	if r.job.Campaign != "" && r.job.WantsPullRequest {
		close(answer) // nobody is about to apply it
		return answer
	}
	target := *o.Target
	go func() {
		defer close(answer)
		ctx, cancel := context.WithTimeout(ctx, limits.HostGlanceTime)
		defer cancel()
		if guarded, err := o.remote.Guarded(ctx, target); err == nil && guarded {
			answer <- &guarded
		}
	}()
	return answer
}
