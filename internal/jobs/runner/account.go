package runner

import (
	"context"
	"slices"

	"flightroom/internal/domain/change"
	"flightroom/internal/hostrepo"
)

// needWrite asks the hosts whether the turn's user may still write. It comes
// before a run's work and before its push, as a host is too slow to ask for every model call.
func (r *run) needWrite(ctx context.Context) error {
	targets, _ := r.job.Chosen("") // no name is never refused
	targets = slices.DeleteFunc(targets, (*change.Target).Decided)
	return r.Remotes.NeedWrite(ctx, r.job.Turn().By, r.terms.Policy, targets)
}

// pusher is the account that a draft is pushed with, and whose it is if it is a person's own.
type pusher struct {
	*hostrepo.Remote
	person change.Person
}

// choosePusher goes through everybody whose work the draft holds, and takes the last who has to push as themselves.
func (r *run) choosePusher(ctx context.Context, o *openTarget) error {
	o.pusher = pusher{Remote: o.remote}
	for _, number := range o.Draft.Turns {
		person := r.job.Turns[number-1].By
		account, err := o.remote.Pusher(ctx, r.job, *o.Target, person, r.terms.Policy)
		if err != nil {
			return err
		}
		if account != o.remote {
			o.pusher = pusher{account, person}
		}
	}
	return nil
}

func (p pusher) push(ctx context.Context, push change.Push) error {
	return p.Reword(p.person, p.PushProposal(ctx, push.Branch, push.Old, push.Commit))
}
