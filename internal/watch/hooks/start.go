package hooks

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"flightroom/internal/access"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/hostrepo"
	"flightroom/internal/jobs"
	"flightroom/internal/providers"
)

// place is a repository as one project knows it.
type place struct {
	*hostrepo.Remote
	project org.Project
}

// start makes the comment's request as the user who has linked its author, with every check that they would meet elsewhere.
func (s *Service) start(ctx context.Context, c Command, repositories []*hostrepo.Remote) (*change.Job, error) {
	ours, err := repositories[0].IsShared(ctx, providers.Identity{ID: c.HostID, Login: c.Login})
	if err != nil {
		return nil, err
	}
	if ours {
		return nil, errOurOwn
	}
	user, err := s.DB.User(ctx, c.UserID)
	if err != nil {
		return nil, err
	}
	actor := org.Actor{User: user, Scope: org.ScopePropose, Via: org.ViaComment, CommentID: c.ID}
	places, err := s.placesFor(ctx, actor, repositories)
	if err != nil {
		return nil, err
	}
	if c.Thread.PullRequest {
		return s.followUp(ctx, actor, c, places)
	}
	return s.ask(ctx, actor, c, places)
}

// placesFor returns those in which the actor may ask, at least one.
func (s *Service) placesFor(ctx context.Context, actor org.Actor, repositories []*hostrepo.Remote) (places []place, err error) {
	for _, repository := range repositories {
		project, err := s.DB.Project(ctx, repository.ProjectID)
		if err != nil {
			return nil, err
		}
		_, err = access.Project(ctx, s.DB.Queries, actor, project.Name, org.Propose)
		if _, refused := fault.As(err); refused {
			continue
		}
		if err != nil {
			return nil, err
		}
		places = append(places, place{repository, project})
	}
	if len(places) == 0 {
		return nil, fault.New(fault.Forbidden, "Asking takes the role Editor in a project that has this repository.")
	}
	return places, nil
}

var choice = regexp.MustCompile(`^(?i:in):("[^"]+"|\S+)\s*`)

func (s *Service) ask(ctx context.Context, actor org.Actor, c Command, places []place) (*change.Job, error) {
	request := c.Request
	if chosen := choice.FindStringSubmatch(request); chosen != nil {
		request = request[len(chosen[0]):]
		name := strings.Trim(chosen[1], `"`)
		places = slices.DeleteFunc(places, func(p place) bool {
			return !slices.ContainsFunc([]string{p.project.Name, p.Name, p.project.Name + "/" + p.Name}, func(n string) bool { return strings.EqualFold(n, name) })
		})
	}
	if len(places) != 1 {
		return nil, fault.New(fault.Invalid, "It is not clear which project and repository are meant. Name them in a new comment, as in `%s in:PROJECT/REPOSITORY your request`.", providers.Command)
	}
	p := places[0]
	issue, err := p.Issue(ctx, c.Thread.Number)
	if err != nil {
		return nil, err
	}
	return s.Jobs.Ask(ctx, actor, p.project.Name, jobs.Request{Request: request, Repositories: []string{p.Name}, About: issue, PullRequest: true})
}

func (s *Service) followUp(ctx context.Context, actor org.Actor, c Command, places []place) (*change.Job, error) {
	for _, p := range places {
		id, err := s.jobOf(ctx, p, c.Thread.Number)
		if err != nil {
			return nil, err
		}
		if id != "" {
			// The bare command asks for what the reviewers have written.
			return s.Jobs.FollowUp(ctx, actor, id, jobs.FollowUp{Request: c.Request, ReviewComments: c.Request == ""})
		}
	}
	return nil, fault.New(fault.WrongState, "This is not the pull request of an open proposal. To ask for a new change, comment on an issue.")
}

// jobOf returns the id of the job whose proposal a pull request is for, or "".
func (s *Service) jobOf(ctx context.Context, p place, number int) (string, error) {
	pr, err := p.Host.PullRequest(ctx, p.URL, number)
	if err != nil {
		return "", err
	}
	unclosed, err := s.DB.UnclosedJobsIn(ctx, p.Repository)
	if err != nil {
		return "", err
	}
	for _, j := range unclosed {
		i := slices.IndexFunc(j.Targets, func(t change.Target) bool {
			return t.RepositoryID == p.ID && t.Pending() && t.Proposal.Branch == pr.Branch
		})
		if i < 0 {
			continue
		}
		// A fork's branch can have the same name, and one that was opened by hand may not be on record yet.
		current, err := p.Current(ctx, j.Targets[i])
		if err != nil || current == nil || current.Number != number {
			return "", err
		}
		return j.ID, nil
	}
	return "", nil
}
