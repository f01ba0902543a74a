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
	// Unlinked is set if policy wants a host account that the actor has not linked, or cannot.
	Unlinked *fault.Error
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
	if s.Policy.RequireHostAccount {
		s.Unlinked, err = s.missingLink(ctx, q, j)
	}
	return s, err
}

func (s Situation) missingLink(ctx context.Context, q store.Queries, j *change.Job) (missing *fault.Error, err error) {
	for _, t := range j.Targets {
		switch {
		case t.Decided() || s.Reach[t.RepositoryID] == Removed:
			continue
		case s.Reach[t.RepositoryID] == GitOnly:
			return fault.New(fault.BlockedByPolicy, "Policy wants a linked host account, and %s is on a plain git host, where none can be linked.", t.Name()).Because("require_host_account"), nil
		}
		repository, err := q.Repository(ctx, t.RepositoryID)
		if err != nil {
			return nil, err
		}
		_, err = q.HostAccount(ctx, s.Actor.ID, repository.ConnectionID)
		if fault.Is(err, fault.NotFound) {
			missing = fault.New(fault.HostAccountNeeded, "Policy wants people to use their own rights on the host, and you have linked no account for %s.", t.Name()).Because(fault.ReasonNotLinked)
		} else if err != nil {
			return nil, err
		}
	}
	return missing, nil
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
