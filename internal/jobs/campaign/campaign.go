// Package campaign makes one request over many repositories. It is a thin layer
// over ordinary jobs: it starts them a few at a time, and passes each bulk action
// to the operation that a person would have called for that one job.
package campaign

import (
	"context"
	"log/slog"

	"flightroom/internal/access"
	"flightroom/internal/apply"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/org"
	"flightroom/internal/hostrepo"
	"flightroom/internal/jobs"
	"flightroom/internal/store"
)

// Decisions are the operations that decide on a proposal. Only a person's order reaches them.
type Decisions interface {
	Apply(ctx context.Context, actor org.Actor, id string, d apply.Decision) (*change.Job, error)
	OpenPullRequest(ctx context.Context, actor org.Actor, id string, d apply.Decision) (*change.Job, error)
	Discard(ctx context.Context, actor org.Actor, id string, d apply.Decision) (*change.Job, error)
}

// Service holds the operations.
type Service struct {
	DB        *store.DB
	Remotes   *hostrepo.Remotes
	Jobs      *jobs.Service
	Decisions Decisions
	Log       *slog.Logger
	// Announce is told, inside the transaction, that a campaign has paused or finished by itself.
	Announce func(ctx context.Context, tx *store.Tx, c change.Campaign, count store.Headcount) error
	// PerMinute is each user's rate of requests, toward which a campaign counts once.
	PerMinute int
}

// Get returns a campaign with all of its targets.
func (s *Service) Get(ctx context.Context, actor org.Actor, id string) (Overview, error) {
	c, err := access.Campaign(ctx, s.DB.Queries, actor, id, org.See)
	if err != nil {
		return Overview{}, err
	}
	return s.overview(ctx, c)
}

// List returns a page of a project's campaigns, newest first, and the cursor of the next.
func (s *Service) List(ctx context.Context, actor org.Actor, projectName string, page store.Page) ([]Overview, string, error) {
	project, err := access.Project(ctx, s.DB.Queries, actor, projectName, org.See)
	if err != nil {
		return nil, "", err
	}
	campaigns, next, err := s.DB.Campaigns(ctx, project.ID, page)
	if err != nil {
		return nil, "", err
	}
	overviews := make([]Overview, len(campaigns))
	for i, c := range campaigns {
		if overviews[i], err = s.overview(ctx, c); err != nil {
			return nil, "", err
		}
	}
	return overviews, next, nil
}

func (s *Service) overview(ctx context.Context, c change.Campaign) (Overview, error) {
	targets, err := s.DB.CampaignTargets(ctx, c.ID)
	return Overview{Campaign: c, Targets: targets}, err
}
