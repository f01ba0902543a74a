package hostrepo

import (
	"context"
	"fmt"
	"time"

	"flightroom/internal/domain/change"
	"flightroom/internal/workcopy"
)

// PushNews is what the host's refs say about a target's unconfirmed pushes.
type PushNews struct {
	// Arrived is the commit that got through, if one did, and Tip is where its branch points.
	Arrived, Tip string
	// Lost are the commits that no longer can.
	Lost []string
}

// FindPushes asks the host about the commits that a target has on record.
func (r *Remote) FindPushes(ctx context.Context, t change.Target, now time.Time) (PushNews, error) {
	refs, err := r.Refs(ctx)
	if err != nil {
		return PushNews{}, err
	}
	var news PushNews
	for _, push := range t.Pushes {
		fate, err := r.fateOfPush(ctx, t, push, refs)
		switch {
		case err != nil:
			return PushNews{}, err
		case fate == Arrived:
			news.Arrived = push.Commit.ID
			news.Tip = refs.Branches[push.Branch]
		case fate == Lost || now.After(push.Deadline()):
			news.Lost = append(news.Lost, push.Commit.ID)
		}
	}
	return news, nil
}

func (r *Remote) fateOfPush(ctx context.Context, t change.Target, push change.Push, refs workcopy.Refs) (Fate, error) {
	tip := refs.Branches[push.Branch]
	if tip == "" {
		// It may have arrived on a branch that people have since merged and deleted.
		floor := push.Draft.Parent
		if t.Proposal != nil {
			floor = t.Proposal.BaseCommit
		}
		_, base := BaseIn(refs, t)
		merged, err := r.Holds(ctx, base, push.Commit.ID, floor)
		if err != nil || merged {
			return Arrived, err
		}
	}
	return r.FateOf(ctx, push.Commit, push.Old, tip)
}

// Record takes the news into a job, and returns the push that arrived, or nil.
func (news PushNews) Record(j *change.Job, t *change.Target) *change.Push {
	for _, commit := range news.Lost {
		t.ForgetPush(commit)
	}
	for _, push := range t.Pushes {
		if push.Commit.ID == news.Arrived {
			j.RecordPush(t, push, news.Tip)
			return &push
		}
	}
	return nil
}

// DescribePush words a push for the timeline and for the audit log.
func DescribePush(repository string, push change.Push) (event, detail string) {
	return fmt.Sprintf("Pushed %s to %s.", push.Branch, repository), fmt.Sprintf("%s %s %s", repository, push.Branch, push.Commit.ID)
}
