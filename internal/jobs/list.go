package jobs

import (
	"context"
	"slices"

	"flightroom/internal/access"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/limits"
	"flightroom/internal/store"
)

type (
	// Filter narrows a list of jobs.
	Filter = store.JobFilter
	// Page asks for part of a list.
	Page = store.Page
)

// List returns a page of jobs, newest first, and the cursor of the next. With no
// project's name, it covers every project that the actor can see.
func (s *Service) List(ctx context.Context, actor org.Actor, projectName string, filter Filter, page Page) ([]change.Job, string, error) {
	projectIDs, err := s.projectsToList(ctx, actor, projectName, org.See)
	if err != nil {
		return nil, "", err
	}
	filter, err = cleanFilter(actor, filter)
	if err != nil {
		return nil, "", err
	}
	return s.db.JobsAcross(ctx, projectIDs, filter, page)
}

// NeedingActor is List for the questions that the actor may answer, and the proposals that they may
// apply or hand to a pull request. A page can be short, or empty, and still have a next.
func (s *Service) NeedingActor(ctx context.Context, actor org.Actor, projectName string, filter Filter, page Page) ([]change.Job, string, error) {
	projectIDs, err := s.projectsToList(ctx, actor, projectName, org.Propose)
	if err != nil {
		return nil, "", err
	}
	filter, err = cleanFilter(actor, filter)
	if err != nil {
		return nil, "", err
	}
	asked := filter.States
	filter.States = slices.DeleteFunc([]change.State{change.Waiting, change.Proposed}, func(state change.State) bool {
		return len(asked) > 0 && !slices.Contains(asked, state)
	})
	if len(filter.States) == 0 {
		return nil, "", nil
	}
	var needing []change.Job
	cursor := page.Cursor
	for range limits.NeedsMePages {
		candidates, next, err := s.db.JobsAcross(ctx, projectIDs, filter, Page{Cursor: cursor, Limit: limits.LargestPage})
		if err != nil {
			return nil, "", err
		}
		for i := range candidates {
			needs, err := s.needs(ctx, actor, &candidates[i])
			switch {
			case err != nil:
				return nil, "", err
			case needs && len(needing) == page.Size():
				return needing, store.CursorAfter(&needing[len(needing)-1]), nil
			case needs:
				needing = append(needing, candidates[i])
			}
		}
		cursor = next
		if cursor == "" {
			break
		}
	}
	return needing, cursor, nil
}

// needs leaves out a proposal that has its pull request, as that waits for reviewers on the host.
func (s *Service) needs(ctx context.Context, actor org.Actor, j *change.Job) (bool, error) {
	var open []*change.Target
	for i, t := range j.Targets {
		if t.Pending() && t.Proposal.State == change.Open {
			open = append(open, &j.Targets[i])
		}
	}
	if j.State != change.Waiting && len(open) == 0 {
		return false, nil
	}
	situation, err := s.Situation(ctx, actor, j)
	if err != nil {
		return false, err
	}
	if j.State == change.Waiting {
		return situation.Refusal(j, change.DoAnswer, nil) == nil, nil
	}
	return situation.Refusal(j, change.DoApply, open) == nil || situation.Refusal(j, change.DoPullRequest, open) == nil, nil
}

// projectsToList returns the ids of the named project, or of all in which the actor may take the action.
func (s *Service) projectsToList(ctx context.Context, actor org.Actor, name string, action org.Action) ([]string, error) {
	if name != "" {
		project, err := access.Project(ctx, s.db.Queries, actor, name, org.See)
		return []string{project.ID}, err
	}
	return access.ProjectIDs(ctx, s.db.Queries, actor, action)
}

func cleanFilter(actor org.Actor, filter Filter) (Filter, error) {
	filter.User = safetext.Word(filter.User)
	filter.Repository = safetext.Trim(filter.Repository)
	// Whether a word matches would tell a model what read rules may keep from it.
	filter.RequestsOnly = actor.Via == org.ViaMCP || actor.Via == org.ViaMaestro
	typed := filter.States
	filter.States = nil
	for _, state := range typed {
		state, err := safetext.OneOf("state", state, change.States()...)
		if err != nil {
			return Filter{}, err
		}
		filter.States = append(filter.States, state)
	}
	return filter, nil
}
