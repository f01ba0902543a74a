package access

import (
	"context"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/policy"
	"flightroom/internal/store"
)

// Reach says what can be done with one of a job's repositories.
type Reach int

// The reaches.
const (
	// Removed is a repository that has left the project.
	Removed Reach = iota
	// GitOnly is one on a host that has no pull requests.
	GitOnly
	WithAPI
)

// Situation is all that decides, beside the job itself, what somebody may do with it.
type Situation struct {
	Actor  org.Actor
	Role   org.ProjectRole
	Policy policy.Effective
	Paused bool
	// Reach goes by repository id.
	Reach map[string]Reach
}

// Situate reads an actor's situation toward a job.
func Situate(ctx context.Context, q store.Queries, actor org.Actor, j *change.Job) (s Situation, err error) {
	s = Situation{Actor: actor, Reach: map[string]Reach{}}
	if s.Role, err = q.ProjectRole(ctx, j.ProjectID, actor.ID); err != nil {
		return s, err
	}
	if s.Policy, err = q.JobPolicy(ctx, j, actor.ID); err != nil {
		return s, err
	}
	if s.Paused, err = q.Paused(ctx); err != nil {
		return s, err
	}
	for _, t := range j.Targets {
		provider, err := q.ProviderOf(ctx, t.RepositoryID)
		switch {
		case fault.Is(err, fault.NotFound):
			s.Reach[t.RepositoryID] = Removed
		case err != nil:
			return s, err
		case provider == org.PlainGit:
			s.Reach[t.RepositoryID] = GitOnly
		default:
			s.Reach[t.RepositoryID] = WithAPI
		}
	}
	return s, nil
}

// JobFor returns the job and the actor's situation, if the actor's role lets them take the action at all.
func JobFor(ctx context.Context, q store.Queries, actor org.Actor, id string, action change.Action) (*change.Job, Situation, error) {
	job, err := Job(ctx, q, actor, id, roleFor(action))
	if err != nil {
		return nil, Situation{}, err
	}
	situation, err := Situate(ctx, q, actor, job)
	return job, situation, err
}

// Person returns the actor as a job records them.
func Person(actor org.Actor) change.Person {
	return change.Person{ID: actor.ID, Email: actor.Email, Name: actor.Name}
}

// InPerson reports whether the actor is a person who presses or types, and not a model or a schedule in their name.
func (s Situation) InPerson() bool {
	via := s.Actor.Via
	return via == org.ViaConsole || via == org.ViaAPI || via == org.ViaServer
}

// SecondPerson reports whether policy lets the actor answer for the job and apply it. A service account is no person.
func (s Situation) SecondPerson(j *change.Job) bool {
	return !s.Policy.SecondPerson || !s.Actor.Service && !j.HasAuthor(s.Actor.ID)
}
