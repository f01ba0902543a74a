package admin

import (
	"context"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"flightroom/internal/access"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/limits"
	"flightroom/internal/store"
)

// Batch is what came of adding several repositories.
type Batch struct {
	Added   []org.Repository `json:"items" nullable:"false" doc:"The new repositories"`
	Present []string         `json:"present" nullable:"false" doc:"The names of those that the project had already. They are left as they are."`
	Refused []BatchRefusal   `json:"refused" nullable:"false"`
}

// BatchRefusal says why one repository was left out. It does not repeat the address, which may hold a password.
type BatchRefusal struct {
	Index int          `json:"index" doc:"Its place among the items that were sent, from 0"`
	Error *fault.Error `json:"error"`
}

// AddRepository checks that the token reaches a repository, and adds it.
func (s *Service) AddRepository(ctx context.Context, actor org.Actor, projectName string, f RepositoryFields) (org.Repository, error) {
	project, err := access.Project(ctx, s.DB.Queries, actor, projectName, org.Administer)
	if err != nil {
		return org.Repository{}, err
	}
	r, err := s.checked(ctx, newRepository(project), f)
	if err != nil {
		return org.Repository{}, err
	}
	if err := s.checkConnections(ctx, r); err != nil {
		return org.Repository{}, err
	}
	return s.saveNew(ctx, actor, project, r, f)
}

// AddRepositories adds those that the project lacks, and reports the rest. It is safe to repeat.
func (s *Service) AddRepositories(ctx context.Context, actor org.Actor, projectName string, fields ...RepositoryFields) (Batch, error) {
	project, err := access.Project(ctx, s.DB.Queries, actor, projectName, org.Administer)
	if err != nil {
		return Batch{}, err
	}
	if len(fields) == 0 || len(fields) > limits.RepositoriesAtOnce {
		return Batch{}, fault.New(fault.Invalid, "Add between 1 and %d repositories at a time.", limits.RepositoriesAtOnce)
	}
	reached, failures := s.checkAll(ctx, project, fields)
	present, err := s.DB.Repositories(ctx, project.ID)
	if err != nil {
		return Batch{}, err
	}
	batch := Batch{Added: []org.Repository{}, Present: []string{}, Refused: []BatchRefusal{}}
	for i, r := range reached {
		err := failures[i]
		if err == nil {
			if at := slices.IndexFunc(present, sameAs(r, fields[i])); at >= 0 {
				batch.Present = append(batch.Present, present[at].Name)
				continue
			}
			r, err = s.saveNew(ctx, actor, project, r, fields[i])
		}
		if refusal, refused := fault.As(err); refused {
			batch.Refused = append(batch.Refused, BatchRefusal{Index: i, Error: refusal})
			continue
		}
		if err != nil {
			return Batch{}, err
		}
		batch.Added = append(batch.Added, r)
		present = append(present, r)
	}
	return batch, nil
}

// checkAll asks the hosts about the repositories, several at a time, and about each connection once.
func (s *Service) checkAll(ctx context.Context, project org.Project, fields []RepositoryFields) ([]org.Repository, []error) {
	reached := make([]org.Repository, len(fields))
	failures := make([]error, len(fields))
	var group errgroup.Group
	group.SetLimit(reachAtOnce)
	for i, f := range fields {
		group.Go(func() error {
			reached[i], failures[i] = s.checked(ctx, newRepository(project), f)
			return nil
		})
	}
	_ = group.Wait() // each failure is kept apart
	verdicts := map[string]error{}
	for i, r := range reached {
		if failures[i] != nil {
			continue
		}
		if _, asked := verdicts[r.ConnectionID]; !asked {
			verdicts[r.ConnectionID] = s.checkConnections(ctx, r)
		}
		failures[i] = verdicts[r.ConnectionID]
	}
	return reached, failures
}

// sameAs finds the stored repository that a batch's item stands for. One address can be in a project twice, by another name or folder.
func sameAs(r org.Repository, f RepositoryFields) func(org.Repository) bool {
	return func(stored org.Repository) bool {
		if !strings.EqualFold(stored.URL, r.URL) {
			return false
		}
		if f.Name != nil && safetext.Trim(*f.Name) != "" {
			return strings.EqualFold(stored.Name, r.Name)
		}
		return stored.Folder == r.Folder
	}
}

func newRepository(project org.Project) org.Repository {
	return org.Repository{ID: org.NewID(), ProjectID: project.ID, CreatedAt: store.Now()}
}

func (s *Service) saveNew(ctx context.Context, actor org.Actor, project org.Project, r org.Repository, f RepositoryFields) (org.Repository, error) {
	err := s.DB.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
		if err := s.add(ctx, tx, &r, f); err != nil {
			return err
		}
		return tx.Audit(ctx, actor.Did("repository.add", project.Name, r.Name, describeRepository(r)))
	})
	return r, err
}
