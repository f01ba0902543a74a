package store_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/limits"
	"flightroom/internal/store"
)

// find returns the ids of all the project's jobs that pass a filter, read two to a page.
func (f *fixture) find(by store.JobFilter) (ids []string, err error) {
	jobs, err := drain(2, func(page store.Page) ([]change.Job, string, error) { return f.db.Jobs(f.ctx, f.shop.ID, by, page) })
	for _, j := range jobs {
		ids = append(ids, j.ID)
	}
	return ids, err
}

func TestPagingMissesAndRepeatsNothing(t *testing.T) {
	onBoth(t, func(f *fixture) {
		for i := range 9 {
			f.job(fmt.Sprint("job ", i))
		}
		_, err := f.raw().Exec(`UPDATE jobs SET created_at = 1`) // the id must break ties
		f.must(err)
		whole, next, err := f.db.Jobs(f.ctx, f.shop.ID, store.JobFilter{}, store.Page{Limit: 9})
		f.equal("")(next, err)
		f.equal(9)(len(whole), nil)
		f.equal(whole)(drain(2, func(page store.Page) ([]change.Job, string, error) {
			if page.Cursor != "" {
				f.job("arrives between two pages")
			}
			return f.db.Jobs(f.ctx, f.shop.ID, store.JobFilter{}, page)
		}))
		_, _, err = f.db.Jobs(f.ctx, f.shop.ID, store.JobFilter{}, store.Page{Cursor: "yesterday"})
		f.refused(fault.Invalid, err)
	})
}

func TestJobFilters(t *testing.T) {
	onBoth(t, func(f *fixture) {
		ann := f.ann
		a, b := f.job("Raise the ÜBER limit to 100%", change.Running), f.job(`Rename max_size in C:\app`, change.Stopped)
		f.ann = f.user("bob@example.test")
		c := f.newJob(`Raise maxXsize to 1000, "now" 修改标题`)
		c.Automation = "nightly"
		f.write(func(tx *store.Tx) error { return tx.CreateJob(f.ctx, c) })
		f.update(b, func(j *change.Job) { j.Title = "A later title" })
		shop := f.shop
		f.shop = f.project("other")
		f.job("Raise the roof")
		f.shop = shop

		for words, want := range map[string][]string{
			"": {c.ID, b.ID, a.ID}, " RAISE ": {c.ID, a.ID}, "über raise": {a.ID}, "100%": {a.ID}, "max_size": {b.ID}, `c:\app`: {b.ID},
			"later": {b.ID}, "app": {c.ID, b.ID, a.ID}, b.ID: {b.ID}, "raise rename": nil, "标题": {c.ID}, `"now"`: {c.ID},
			"lim to": {a.ID}, "imit": nil, "size": {b.ID}, "xsize": {c.ID}, "maxxsize": {c.ID}, "renam": {b.ID}, "renamed": nil, "raise limit 100": {a.ID},
		} {
			f.Log(words)
			f.equal(want)(f.find(store.JobFilter{Words: words}))
		}
		f.equal([]string{b.ID, a.ID})(f.find(store.JobFilter{User: ann.Email}))
		f.equal([]string{c.ID})(f.find(store.JobFilter{Automation: "nightly"}))
		f.equal([]string{c.ID, b.ID})(f.find(store.JobFilter{States: []change.State{change.Stopped, change.Queued, change.Stopped}}))
		f.equal([]string{c.ID, b.ID, a.ID})(f.find(store.JobFilter{States: change.States()}))
		f.equal([]string{a.ID})(f.find(store.JobFilter{States: []change.State{change.Running}, User: ann.Email, Words: "raise"}))
	})
}

func TestOnlyLegalMovesAreStored(t *testing.T) {
	onBoth(t, func(f *fixture) {
		j, raw := f.job("moves"), f.raw()
		for _, from := range change.States() {
			for _, to := range change.States() {
				_, err := raw.Exec(`UPDATE jobs SET state = $1`, from)
				f.must(err)
				_, err = f.tryUpdate(j, func(j *change.Job) { j.State = to })
				want := map[bool]change.State{true: to, false: from}[from.CanBecome(to)]
				if stored, _ := f.db.Job(f.ctx, j.ID); (err == nil) != from.CanBecome(to) || stored.State != want {
					f.Errorf("%s to %s: %v, and it is %s", from, to, err, stored.State)
				}
			}
		}
	})
}

func TestEachMoveIsObservedAndOnTheTimeline(t *testing.T) {
	onBoth(t, func(f *fixture) {
		var seen []string
		f.db.Observe(func(_ context.Context, _ *store.Tx, j *change.Job, was change.State) error {
			seen = append(seen, fmt.Sprintf("%s>%s", was, j.State))
			return nil
		})
		j := f.job("watched", change.Running, change.Running, change.Failed)
		f.equal([]string{">queued", "queued>running", "running>failed"})(seen, nil)
		events, err := f.db.Events(f.ctx, j.ID, 1, 10)
		f.equal([]any{2, 2, change.Running, change.Failed})([]any{len(events), events[0].Number, events[0].State, events[1].State}, err)
		f.equal(events[1].At.Sub(events[0].At))(f.db.StayedFor(f.ctx, j.ID))
	})
}

func TestConcurrentUpdatesLoseNothing(t *testing.T) {
	onBoth(t, func(f *fixture) {
		j := f.job("contended")
		var group errgroup.Group
		for range 20 {
			group.Go(func() error {
				return f.try(func(tx *store.Tx) error {
					_, err := tx.UpdateJob(f.ctx, j.ID, func(j *change.Job) error {
						j.Fixes++
						return tx.AddEvents(f.ctx, j.ID, make([]change.Event, 17)...)
					})
					return err
				})
			})
		}
		f.must(group.Wait())
		stored, err := f.db.Job(f.ctx, j.ID)
		f.equal(20)(stored.Fixes, err)
		events, err := f.db.Events(f.ctx, j.ID, 0, 1000)
		f.equal([]int{341, 341})([]int{len(events), events[len(events)-1].Number}, err)
	})
}

func added(path string, content []byte) change.File {
	return change.File{Path: path, New: change.NewVersion(change.Regular, content)}
}

func TestContentsAreStoredOnceAndPruned(t *testing.T) {
	onBoth(t, func(f *fixture) {
		binary := bytes.Repeat([]byte{0, 0xff, '\r', '\n'}, 1000)
		draft := &change.Draft{
			Files: change.Files{added("a", binary), added("copy", binary), added("empty", []byte{}), added("other", []byte("x"))},
		}
		j := f.update(f.job("files"), func(j *change.Job) {
			j.Targets[0].Draft = draft
			j.BeginPush(&j.Targets[0], "ai/x", change.Commit{ID: "c0ffee", Pack: []byte("PACK")}, store.Now())
		})
		f.update(j, func(j *change.Job) { j.Title = "saved without its contents loaded" })
		f.equal(3)(f.rows("job_contents"))
		whole, err := f.db.JobWithContents(f.ctx, j.ID)
		f.equal(draft)(whole.Targets[0].Draft, err)

		f.equal([]byte("PACK"))(whole.Targets[0].Pushes[0].Commit.Pack, nil)

		f.update(j, func(j *change.Job) {
			j.Targets[0].ForgetPush("c0ffee")
			j.Targets[0].Draft = change.NewDraft(j.Targets[0].Draft.Files[1:2])
		})
		f.equal(1)(f.rows("job_contents"))
		_, err = f.tryUpdate(j, func(j *change.Job) { j.Targets[0].Draft.Files[0].New.Hash = "neither stored nor loaded" })
		if err == nil {
			f.Error("a job was stored without a file's content")
		}
		f.write(func(tx *store.Tx) error { return tx.DeleteProject(f.ctx, f.shop.ID) })
		f.equal(0)(f.rows("job_contents"))
		f.equal(0)(f.rows("job_events"))
	})
}

func TestClosingDropsTheTranscript(t *testing.T) {
	onBoth(t, func(f *fixture) {
		j := f.job("talk", change.Running)
		f.write(func(tx *store.Tx) error {
			return errors.Join(tx.SaveCheckpoint(f.ctx, j.ID, []byte("first")), tx.SaveCheckpoint(f.ctx, j.ID, []byte("second")))
		})
		f.update(j, func(j *change.Job) { j.State = change.Proposed })
		f.equal([]byte("second"))(f.db.Checkpoint(f.ctx, j.ID))
		f.update(j, func(j *change.Job) { j.State = change.Closed })
		f.equal([]byte(nil))(f.db.Checkpoint(f.ctx, j.ID))
	})
}

func TestOnlyUnansweredProposalsExpire(t *testing.T) {
	onBoth(t, func(f *fixture) {
		propose := func(edit func(*change.Job, *change.Target)) *change.Job {
			return f.update(f.job("proposal", change.Running), func(j *change.Job) {
				j.State, j.Targets[0].Proposal = change.Proposed, &change.Proposal{State: change.Open}
				edit(j, &j.Targets[0])
			})
		}
		kept := []string{
			propose(func(_ *change.Job, t *change.Target) { t.Proposal.State = change.InReview }).ID,
			propose(func(_ *change.Job, t *change.Target) { t.Proposal.Landing = &change.Landing{} }).ID,
			propose(func(_ *change.Job, t *change.Target) {
				t.Draft = &change.Draft{Files: change.Files{added("a", []byte("a"))}}
			}).ID,
			propose(func(j *change.Job, _ *change.Target) { j.LeaseUntil = store.Now().Add(2 * limits.ProposalLife) }).ID,
			f.job("failed", change.Running, change.Failed).ID,
		}
		unanswered := propose(func(*change.Job, *change.Target) {})
		expire := func(now time.Time) (n int, err error) {
			err = f.try(func(tx *store.Tx) error {
				removed, err := tx.ExpireJobs(f.ctx, now)
				n = len(removed)
				return err
			})
			return n, err
		}
		due := unanswered.ActiveAt.Add(limits.ProposalLife)
		f.equal(0)(expire(due.Add(-time.Microsecond)))
		f.equal(1)(expire(due))
		slices.Reverse(kept)
		f.equal(kept)(f.find(store.JobFilter{}))
	})
}
