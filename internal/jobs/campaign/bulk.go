package campaign

import (
	"context"
	"fmt"
	"slices"
	"time"

	"flightroom/internal/access"
	"flightroom/internal/apply"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/jobs"
	"flightroom/internal/limits"
	"flightroom/internal/providers"
	"flightroom/internal/spend"
	"flightroom/internal/store"
)

// Bulk is one action on many targets.
type Bulk struct {
	Action  change.BulkAction `json:"action" doc:"allow_push, pull_request, apply, discard, update, fix_ci, follow_up or retry"`
	Targets []Shown           `json:"targets"`
	Request string            `json:"request,omitempty" doc:"For a follow-up"`
	Accept  []change.Concern  `json:"accept,omitempty" doc:"For Apply: the reasons of a needs_confirmation that the person has seen"`
}

// Shown is a target as the person saw it.
type Shown struct {
	Repository  string `json:"repository"`
	Fingerprint string `json:"fingerprint" required:"false" doc:"Empty only for a target that had no diff"`
}

// Act orders an action on many targets. They are carried out in the background,
// each with every check of the single action, and each failure is kept on its own target.
func (s *Service) Act(ctx context.Context, actor org.Actor, id string, b Bulk) (Overview, error) {
	order, err := newOrder(actor, b)
	if err != nil {
		return Overview{}, err
	}
	c, err := access.Campaign(ctx, s.DB.Queries, actor, id, roleFor(order.Action))
	if err != nil {
		return Overview{}, err
	}
	entry := actor.Did("campaign.action", c.Project, c.ID, fmt.Sprintf("%s on %d targets", order.Action, len(b.Targets)))
	return s.steer(ctx, entry, func(ctx context.Context, tx *store.Tx, c *change.Campaign) error {
		if order.Action.Runs() {
			if err := spend.Admit(ctx, tx, actor, s.PerMinute); err != nil {
				return err
			}
			c.Reopen()
		}
		return give(ctx, tx, *c, order, b.Targets)
	})
}

func newOrder(actor org.Actor, b Bulk) (order change.Order, err error) {
	order = change.Order{Accept: b.Accept, By: access.Person(actor), Via: string(actor.Via), At: store.Now()}
	if order.Action, err = safetext.OneOf("action", b.Action, change.BulkActions()...); err != nil {
		return order, err
	}
	if len(b.Targets) == 0 || len(b.Targets) > limits.CampaignRepositories {
		return order, fault.New(fault.Invalid, "Choose between 1 and %d targets.", limits.CampaignRepositories)
	}
	if order.Action == change.BulkFollowUp {
		order.Request, err = jobs.CleanRequest(b.Request)
	}
	return order, err
}

func roleFor(action change.BulkAction) org.Action {
	if action == change.BulkAllowPush || action == change.BulkApply || action == change.BulkDiscard {
		return org.Decide
	}
	return org.Propose
}

func give(ctx context.Context, tx *store.Tx, c change.Campaign, order change.Order, chosen []Shown) error {
	targets, err := tx.CampaignTargets(ctx, c.ID)
	if err != nil {
		return err
	}
	overview := Overview{Campaign: c, Targets: targets}
	for _, shown := range chosen {
		target, err := overview.Target(shown.Repository)
		if err != nil {
			return err
		}
		if target.Order != nil && target.Order.Action != order.Action {
			return fault.New(fault.WrongState, "An earlier action on %s has not been carried out yet. Try again in a moment.", target.Repository)
		}
		own := order
		own.Fingerprint = safetext.Word(shown.Fingerprint)
		err = tx.UpdateTarget(ctx, c.ID, target.RepositoryID, func(t *change.CampaignTarget) {
			if t.Order == nil {
				t.Order = &own
				t.Outcome = nil
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Execution is the task that carries out the order on one target.
type Execution struct {
	Campaign   string `json:"campaign"`
	Repository string `json:"repository"`
}

// Kind implements store.Task.
func (Execution) Kind() string { return "order" }

// Execute is the handler of an Execution.
func (s *Service) Execute(ctx context.Context, task Execution, _ int) (time.Duration, error) {
	t, err := s.DB.CampaignTarget(ctx, task.Campaign, task.Repository)
	if fault.Is(err, fault.NotFound) || err == nil && (t.Order == nil || !t.Order.Begun) {
		return store.Done, nil
	}
	if err != nil {
		return 0, err
	}
	outcome := change.Outcome{Action: t.Order.Action, User: t.Order.By.Email}
	if err := s.carryOut(providers.Background(ctx, 0), task.Campaign, t); err != nil {
		if ctx.Err() != nil {
			return 0, err
		}
		outcome.Error = fault.Public(s.Log, err)
	}
	if outcome.Error != nil && outcome.Error.RetryAfter > 0 && time.Since(t.Order.At) < limits.OrderPatience {
		return outcome.Error.RetryAfter, nil // the host has said when to come back
	}
	outcome.At = store.Now()
	return store.Done, s.DB.Write(context.WithoutCancel(ctx), func(ctx context.Context, tx *store.Tx) error {
		err := tx.UpdateTarget(ctx, task.Campaign, task.Repository, func(t *change.CampaignTarget) {
			t.Order = nil
			t.Outcome = &outcome
			if outcome.Action == change.BulkRetry && outcome.Error == nil && t.Job == "" {
				t.Reset()
			}
		})
		if err != nil {
			return err
		}
		return tx.Enqueue(ctx, store.Advance{Campaign: task.Campaign})
	})
}

func (s *Service) carryOut(ctx context.Context, id string, t change.CampaignTarget) error {
	c, err := s.DB.Campaign(ctx, id)
	if err != nil {
		return err
	}
	order := *t.Order
	actor, err := access.Standing(ctx, s.DB.Queries, order.By, c.ProjectID, roleFor(order.Action))
	if err != nil {
		return err
	}
	actor.Via = org.Via(order.Via)
	actor.InBulk = true
	if t.Job == "" {
		return withoutJob(c, order)
	}
	job, err := s.Jobs.Get(ctx, actor, t.Job)
	if err != nil {
		return err
	}
	if job.Fingerprint() != order.Fingerprint {
		return fault.New(fault.NotWhatWasReviewed, "The change is no longer the one that was shown. Review it again.")
	}
	if err := s.withinBudget(ctx, c, order.Action); err != nil {
		return err
	}
	_, err = s.call(ctx, actor, c, job, order)
	return err
}

func withoutJob(c change.Campaign, order change.Order) error {
	switch {
	case order.Action != change.BulkRetry:
		return fault.New(fault.WrongState, "This repository has no job.")
	case c.State == change.CampaignCancelled:
		return fault.New(fault.WrongState, "The campaign is cancelled, and starts no job. Start another.")
	}
	return nil
}

func (s *Service) withinBudget(ctx context.Context, c change.Campaign, action change.BulkAction) error {
	if c.MaxUSD == nil || !slices.Contains([]change.BulkAction{change.BulkFollowUp, change.BulkFixCI, change.BulkRetry}, action) {
		return nil
	}
	count, err := s.DB.Headcount(ctx, c.ID)
	if err == nil && count.USD >= *c.MaxUSD {
		return fault.New(fault.SpendLimit, "The campaign has spent its $%.2f. Continue it with a higher limit first.", *c.MaxUSD)
	}
	return err
}

// call is the operation that a person would have called for this one job.
func (s *Service) call(ctx context.Context, actor org.Actor, c change.Campaign, job *change.Job, order change.Order) (*change.Job, error) {
	decision := apply.Decision{Accept: order.Accept}
	if order.Fingerprint != "" {
		decision.Fingerprint = &order.Fingerprint
	}
	switch order.Action {
	case change.BulkAllowPush:
		if !job.WaitsToPush() {
			return nil, fault.New(fault.WrongState, "The job is not waiting for a yes to its push.")
		}
		return s.Jobs.Answer(ctx, actor, job.ID, jobs.Answer{Question: job.Question.ID, Allow: true})
	case change.BulkPullRequest:
		return s.Decisions.OpenPullRequest(ctx, actor, job.ID, decision)
	case change.BulkApply:
		return s.Decisions.Apply(ctx, actor, job.ID, decision)
	case change.BulkDiscard:
		return s.Decisions.Discard(ctx, actor, job.ID, decision)
	case change.BulkUpdate:
		return s.Jobs.Update(ctx, actor, job.ID, jobs.Updating{})
	case change.BulkFixCI:
		return s.Jobs.FixCI(ctx, actor, job.ID)
	case change.BulkFollowUp:
		return s.Jobs.FollowUp(ctx, actor, job.ID, jobs.FollowUp{Request: order.Request})
	}
	return s.retry(ctx, actor, c, job)
}

// retry pushes again what only the push failed for, and otherwise asks again as the campaign now stands.
func (s *Service) retry(ctx context.Context, actor org.Actor, c change.Campaign, job *change.Job) (*change.Job, error) {
	outlook, err := s.Jobs.Outlook(ctx, actor, job)
	switch {
	case err != nil:
		return nil, err
	case outlook.Allows(change.DoRetryPush):
		return s.Jobs.RetryPush(ctx, actor, job.ID)
	case job.HasProposal():
		return nil, fault.New(fault.WrongState, "The job has not failed. Follow up to ask for more.")
	}
	return s.Jobs.FollowUp(ctx, actor, job.ID, jobs.FollowUp{Request: c.Request, Recipe: change.Recipe{Replace: c.Replace, Example: c.Example}})
}
