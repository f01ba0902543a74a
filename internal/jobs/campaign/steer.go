package campaign

import (
	"context"

	"flightroom/internal/access"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/spend"
	"flightroom/internal/store"
)

// Correction is what can be changed for the jobs that a campaign has yet to start.
type Correction struct {
	Request string   `json:"request,omitempty" doc:"In place of the earlier one. With replace, it changes only the titles."`
	MaxUSD  *float64 `json:"max_usd,omitempty"`
	Example string   `json:"example,omitempty" doc:"A repository of the campaign whose diff later jobs are shown"`
}

// Continue lets a paused campaign go on, past its canary. Later jobs are asked for in the actor's name.
func (s *Service) Continue(ctx context.Context, actor org.Actor, id string, correction Correction) (Overview, error) {
	c, err := access.Campaign(ctx, s.DB.Queries, actor, id, org.Propose)
	if err != nil {
		return Overview{}, err
	}
	if err := needUnfinished(c); err != nil {
		return Overview{}, err
	}
	corrected, err := s.correct(ctx, actor, c, correction)
	if err != nil {
		return Overview{}, err
	}
	return s.steer(ctx, actor.Did("campaign.continue", c.Project, c.ID, describe(corrected)), func(ctx context.Context, tx *store.Tx, c *change.Campaign) error {
		if err := needUnfinished(*c); err != nil {
			return err
		}
		if err := spend.NotPaused(ctx, tx.Queries); err != nil {
			return err
		}
		c.Request = corrected.Request
		c.MaxUSD = corrected.MaxUSD
		c.Example = corrected.Example
		c.Continue(access.Person(actor))
		return nil
	})
}

func needUnfinished(c change.Campaign) error {
	if c.State == change.CampaignFinished || c.State == change.CampaignCancelled {
		return fault.New(fault.WrongState, "The campaign is %s, and has no job left to start.", c.State)
	}
	return nil
}

func (s *Service) correct(ctx context.Context, actor org.Actor, c change.Campaign, correction Correction) (change.Campaign, error) {
	overview, err := s.overview(ctx, c)
	if err != nil {
		return c, err
	}
	if safetext.Trim(correction.Request) != "" {
		c.Request = correction.Request
	}
	if correction.MaxUSD != nil {
		c.MaxUSD = correction.MaxUSD
	}
	if safetext.Trim(correction.Example) != "" {
		example, err := overview.Target(correction.Example)
		if err != nil {
			return c, err
		}
		if example.Fingerprint == "" {
			return c, fault.New(fault.Invalid, "The job in %s has no diff to show as an example.", example.Repository)
		}
		c.Example = example.Job
	}
	if usage := overview.Usage(); c.MaxUSD != nil && usage.USD+usage.GuessedUSD >= *c.MaxUSD {
		return c, fault.New(fault.Invalid, "The campaign has spent $%.2f, and its limit is %s. Raise the spending limit to go on.", usage.USD+usage.GuessedUSD, safetext.Dollars(*c.MaxUSD))
	}
	// Any repository that is still in the project will do for the check.
	repositories, err := s.DB.Repositories(ctx, c.ProjectID)
	if err != nil || len(repositories) == 0 {
		return c, err
	}
	return c, s.check(ctx, actor, &c, repositories[0].Name)
}

// Pause keeps a campaign from starting more jobs. Those at work go on.
func (s *Service) Pause(ctx context.Context, actor org.Actor, id string) (Overview, error) {
	c, err := access.Campaign(ctx, s.DB.Queries, actor, id, org.Propose)
	if err != nil {
		return Overview{}, err
	}
	return s.steer(ctx, actor.Did("campaign.pause", c.Project, c.ID, ""), func(_ context.Context, _ *store.Tx, c *change.Campaign) error {
		c.Pause("Paused by " + actor.Name + ".")
		return nil
	})
}

// Cancel stops a campaign's jobs, skips those that it has not started, and drops the orders that are still to come. What it has proposed stays.
func (s *Service) Cancel(ctx context.Context, actor org.Actor, id string) (Overview, error) {
	c, err := access.Campaign(ctx, s.DB.Queries, actor, id, org.Propose)
	if err != nil {
		return Overview{}, err
	}
	return s.steer(ctx, actor.Did("campaign.cancel", c.Project, c.ID, ""), func(ctx context.Context, tx *store.Tx, c *change.Campaign) error {
		c.Cancel()
		targets, err := tx.CampaignTargets(ctx, c.ID)
		if err != nil {
			return err
		}
		for _, t := range targets {
			if err := cancel(ctx, tx, c.ID, t); err != nil {
				return err
			}
		}
		return nil
	})
}

func cancel(ctx context.Context, tx *store.Tx, id string, t change.CampaignTarget) error {
	if t.State.Busy() {
		_, err := tx.UpdateJob(ctx, t.Job, func(j *change.Job) error {
			if j.State.Busy() {
				j.RequestStop(nil)
			}
			return nil
		})
		if err != nil && !fault.Is(err, fault.NotFound) {
			return err
		}
	}
	if t.State != change.Pending && t.Order == nil {
		return nil
	}
	return tx.UpdateTarget(ctx, id, t.RepositoryID, func(t *change.CampaignTarget) {
		t.Order = nil
		if t.State == change.Pending {
			t.Skip()
		}
	})
}

// steer changes the campaign that an audit entry is about, and has its next steps taken.
func (s *Service) steer(ctx context.Context, entry org.AuditEntry, edit func(context.Context, *store.Tx, *change.Campaign) error) (Overview, error) {
	var steered change.Campaign
	err := s.DB.Audited(ctx, entry, func(ctx context.Context, tx *store.Tx) (err error) {
		steered, err = tx.UpdateCampaign(ctx, entry.Subject, func(c *change.Campaign) error { return edit(ctx, tx, c) })
		if err != nil {
			return err
		}
		return tx.Enqueue(ctx, store.Advance{Campaign: steered.ID})
	})
	if err != nil {
		return Overview{}, err
	}
	return s.overview(ctx, steered)
}
