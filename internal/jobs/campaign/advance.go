package campaign

import (
	"context"
	"fmt"
	"time"

	"flightroom/internal/access"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/limits"
	"flightroom/internal/spend"
	"flightroom/internal/store"
)

// Advance is the handler of the task that takes a campaign's next steps. It uses
// no network and one transaction, so however often it runs, each repository gets one job.
func (s *Service) Advance(ctx context.Context, task store.Advance, _ int) (time.Duration, error) {
	err := s.DB.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
		_, err := tx.UpdateCampaign(ctx, task.Campaign, func(c *change.Campaign) error {
			return (&step{Service: s, tx: tx, campaign: c}).take(ctx)
		})
		return err
	})
	if fault.Is(err, fault.NotFound) {
		return store.Done, nil
	}
	return store.Done, err
}

// step is one advance of a locked campaign.
type step struct {
	*Service
	tx       *store.Tx
	campaign *change.Campaign
	count    store.Headcount
	// room is how many more jobs may be put to work.
	room int
}

func (s *step) take(ctx context.Context) (err error) {
	c := s.campaign
	if s.count, err = s.tx.Headcount(ctx, c.ID); err != nil {
		return err
	}
	slots, err := s.tx.Slots(ctx, c.ProjectID)
	if err != nil {
		return err
	}
	s.room = slots.Bulk - s.atWork()
	if c.MaxUSD == nil {
		s.room += slots.Bulk // so that no slot stands empty while the next job is made
	}
	if s.atWork() > 0 {
		c.Reopen()
	}
	if err := s.beginOrders(ctx); err != nil || c.State != change.CampaignRunning {
		return err
	}
	if err := s.startJobs(ctx); err != nil {
		return err
	}
	announced := !c.FinishedAt.IsZero()
	switch resting := s.atWork() == 0; {
	case resting && s.count.States[change.Pending]+s.count.DueOrders+s.count.BegunOrders == 0:
		c.Finish(store.Now())
	case resting && s.canaryLeft() == 0:
		c.Pause("The first jobs are done. Look at them, then continue.")
	}
	if c.State == change.CampaignRunning || c.State == change.CampaignFinished && announced {
		return nil
	}
	return s.Announce(ctx, s.tx, *c, s.count)
}

func (s *step) atWork() int { return s.count.States[change.Queued] + s.count.States[change.Running] }

// canaryLeft is how many more jobs the canary takes. A repository with nothing to change tries nothing.
func (s *step) canaryLeft() int {
	if s.campaign.Canary == 0 {
		return limits.CampaignRepositories
	}
	left := s.campaign.Canary
	for state, n := range s.count.States {
		untried := state == change.Pending || state == change.Skipped || state == change.NoChanges && s.campaign.Replace != nil
		if !untried {
			left -= n
		}
	}
	return max(left, 0)
}

// beginOrders queues a task for each of the next few bulk actions.
func (s *step) beginOrders(ctx context.Context) error {
	if s.count.DueOrders == 0 {
		return nil
	}
	due, err := s.tx.DueOrders(ctx, s.campaign.ID, max(limits.OrdersAtOnce-s.count.BegunOrders, 0))
	if err != nil {
		return err
	}
	for _, t := range due {
		if t.Order.Action.Runs() && s.room <= s.count.BegunOrders {
			continue
		}
		s.count.BegunOrders++
		s.count.DueOrders--
		if err := s.tx.UpdateTarget(ctx, s.campaign.ID, t.RepositoryID, func(t *change.CampaignTarget) { t.Order.Begun = true }); err != nil {
			return err
		}
		if err := s.tx.Enqueue(ctx, Execution{Campaign: s.campaign.ID, Repository: t.RepositoryID}); err != nil {
			return err
		}
	}
	return nil
}

// startJobs gives the next targets their jobs, or pauses the campaign for what would stop them all.
func (s *step) startJobs(ctx context.Context) error {
	c := s.campaign
	if s.count.States[change.Pending] == 0 {
		return nil
	}
	if c.MaxUSD != nil && s.count.USD >= *c.MaxUSD {
		c.Pause(fmt.Sprintf("It has spent its $%.2f. Raise the spending limit to go on.", *c.MaxUSD))
		return nil
	}
	for c.State == change.CampaignRunning && min(s.room, s.canaryLeft()) > 0 {
		next, err := s.tx.PendingTargets(ctx, c.ID, 1)
		if err != nil || len(next) == 0 {
			return err
		}
		if err := s.start(ctx, next[0]); err != nil {
			return err
		}
	}
	return nil
}

func (s *step) start(ctx context.Context, t change.CampaignTarget) error {
	c := s.campaign
	err := s.ask(ctx, t)
	refusal, refused := fault.As(err)
	switch {
	case err == nil:
		s.count.States[change.Pending]--
		s.count.States[change.Queued]++
		s.room--
		return nil
	case !refused:
		return err
	case refusal.Code == fault.NotFound || refusal.Code == fault.Invalid: // it is about this repository alone
		s.count.States[change.Pending]--
		return s.tx.UpdateTarget(ctx, c.ID, t.RepositoryID, func(t *change.CampaignTarget) { t.Refuse(refusal) })
	}
	c.Pause(refusal.Message)
	return nil
}

func (s *step) ask(ctx context.Context, t change.CampaignTarget) error {
	c := s.campaign
	if err := spend.NotPaused(ctx, s.tx.Queries); err != nil {
		return err
	}
	actor, err := access.Standing(ctx, s.tx.Queries, c.By, c.ProjectID, org.Propose)
	if err != nil {
		return err
	}
	actor.Via = org.ViaCampaign
	actor.InBulk = true
	repository, err := s.tx.Repository(ctx, t.RepositoryID)
	if fault.Is(err, fault.NotFound) {
		return fault.New(fault.NotFound, "The repository has been removed from the project.")
	}
	if err != nil {
		return err
	}
	return s.Jobs.AskIn(ctx, s.tx, actor, c.Project, request(*c, repository.Name))
}
