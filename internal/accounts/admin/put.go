package admin

import (
	"context"
	"strings"

	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/limits"
)

// Put is a setting that was created or updated by its name. Fields that were not given stay as they were.
type Put[T any] struct {
	Setting T
	Created bool
}

// PutConnection creates or updates a connection.
func (s *Service) PutConnection(ctx context.Context, actor org.Actor, name string, f ConnectionFields, seen org.Seen) (Put[org.Connection], error) {
	return put(name, &f.Name, seen,
		func() (org.Connection, error) { return s.UpdateConnection(ctx, actor, name, f, seen) },
		func() (org.Connection, error) { return s.CreateConnection(ctx, actor, f) })
}

// PutAI creates or updates an AI.
func (s *Service) PutAI(ctx context.Context, actor org.Actor, name string, f AIFields, seen org.Seen) (Put[org.AI], error) {
	return put(name, &f.Name, seen,
		func() (org.AI, error) { return s.UpdateAI(ctx, actor, name, f, seen) },
		func() (org.AI, error) { return s.CreateAI(ctx, actor, f) })
}

// PutProject creates or updates a project.
func (s *Service) PutProject(ctx context.Context, actor org.Actor, name string, f ProjectFields, seen org.Seen) (Put[org.Project], error) {
	return put(name, &f.Name, seen,
		func() (org.Project, error) { return s.UpdateProject(ctx, actor, name, f, seen) },
		func() (org.Project, error) { return s.CreateProject(ctx, actor, f) })
}

// PutRepository adds a repository to a project, or updates it.
func (s *Service) PutRepository(ctx context.Context, actor org.Actor, project, name string, f RepositoryFields, seen org.Seen) (Put[org.Repository], error) {
	return put(name, &f.Name, seen,
		func() (org.Repository, error) { return s.UpdateRepository(ctx, actor, project, name, f, seen) },
		func() (org.Repository, error) { return s.AddRepository(ctx, actor, project, f) })
}

// PutUser creates or updates a user.
func (s *Service) PutUser(ctx context.Context, actor org.Actor, email string, f UserFields, seen org.Seen) (Put[org.User], error) {
	return put(email, &f.Email, seen,
		func() (org.User, error) { return s.UpdateUser(ctx, actor, email, f, seen) },
		func() (org.User, error) { return s.CreateUser(ctx, actor, f) })
}

// put tries update and then create, each of which checks the actor. NameField is the name among the fields that both use.
func put[T any](name string, nameField **string, seen org.Seen, update, create func() (T, error)) (Put[T], error) {
	if given := *nameField; given != nil && !strings.EqualFold(safetext.Trim(*given), safetext.Trim(name)) {
		return Put[T]{}, fault.New(fault.Invalid, "The body names %q, and the address %q. To rename something, use PATCH.",
			safetext.Line(*given, limits.NameCharacters), safetext.Line(name, limits.NameCharacters))
	}
	setting, err := update()
	if !fault.Is(err, fault.NotFound) {
		return Put[T]{Setting: setting}, err
	}
	if err := seen.Check(""); err != nil {
		return Put[T]{}, err
	}
	if *nameField == nil {
		*nameField = &name
	}
	setting, err = create()
	if !fault.Is(err, fault.Conflict) {
		return Put[T]{Setting: setting, Created: true}, err
	}
	// Another run of the same script has just created it.
	setting, err = update()
	return Put[T]{Setting: setting}, err
}
