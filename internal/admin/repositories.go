package admin

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"flightroom/internal/access"
	"flightroom/internal/fault"
	"flightroom/internal/limits"
	"flightroom/internal/org"
	"flightroom/internal/plain"
	"flightroom/internal/providers"
	"flightroom/internal/remote"
	"flightroom/internal/store"
	"flightroom/internal/workcopy"
)

// RepositoryFields are what can be set on a repository. A nil one is left as it is.
type RepositoryFields struct {
	Connection    *string        `json:"connection,omitempty"`
	URL           *string        `json:"url,omitempty" doc:"A clone, browser or SSH address under the connection's"`
	Name          *string        `json:"name,omitempty" doc:"By default the last part of the address, or the last two if that name is taken"`
	BaseBranch    *string        `json:"base_branch,omitempty" doc:"By default the host's default branch, looked up for each job"`
	ApplyBranches *[]string      `json:"apply_branches,omitempty" doc:"Other bases that Apply may write"`
	Folder        *string        `json:"folder,omitempty" doc:"Confines jobs' edits to this folder. The address of a folder's page, here or as the url, sets it"`
	CISecrets     *org.CISecrets `json:"ci_secrets,omitempty" doc:"auto, none or present; empty leaves it to the connection"`
}

// Repositories lists a project's repositories.
func (s *Service) Repositories(ctx context.Context, actor org.Actor, projectName string) ([]org.Repository, error) {
	project, err := s.Project(ctx, actor, projectName)
	if err != nil {
		return nil, err
	}
	return s.DB.Repositories(ctx, project.ID)
}

// Repository finds one of a project's repositories.
func (s *Service) Repository(ctx context.Context, actor org.Actor, projectName, name string) (org.Repository, error) {
	_, repository, err := s.repository(ctx, actor, projectName, name, org.See)
	return repository, err
}

func (s *Service) repository(ctx context.Context, actor org.Actor, projectName, name string, action org.Action) (p org.Project, r org.Repository, err error) {
	if p, err = access.Project(ctx, s.DB.Queries, actor, projectName, action); err == nil {
		r, err = s.DB.RepositoryByName(ctx, p.ID, plain.Trim(name))
	}
	return p, r, err
}

// AddRepositories checks that the token reaches each repository, then adds all of them or none.
func (s *Service) AddRepositories(ctx context.Context, actor org.Actor, projectName string, fields ...RepositoryFields) ([]org.Repository, error) {
	project, err := access.Project(ctx, s.DB.Queries, actor, projectName, org.Administer)
	if err != nil {
		return nil, err
	}
	if len(fields) == 0 || len(fields) > limits.RepositoriesAtOnce {
		return nil, fault.New(fault.Invalid, "Add between 1 and %d repositories at a time.", limits.RepositoriesAtOnce)
	}
	added := make([]org.Repository, len(fields))
	group, checking := errgroup.WithContext(ctx)
	group.SetLimit(reachAtOnce)
	for i, f := range fields {
		group.Go(func() (err error) {
			added[i], err = s.checked(checking, org.Repository{ID: org.NewID(), ProjectID: project.ID, CreatedAt: store.Now()}, f)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return added, s.DB.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
		for i := range added {
			if err := settle(ctx, tx, &added[i], plain.Trim(*cmp.Or(fields[i].Name, new(""))) != ""); err != nil {
				return err
			}
			r := added[i]
			if err := s.saveRepository(ctx, tx, r, actor.Did("repository.add", project.Name, r.Name, "")); err != nil {
				return err
			}
		}
		return nil
	})
}

// settle gives a repository that comes back its old id, so that its jobs go on,
// and one whose default name another has taken that of its owner in front.
func settle(ctx context.Context, tx *store.Tx, r *org.Repository, named bool) error {
	id, err := tx.RemovedRepositoryID(ctx, r.ProjectID, r.URL)
	if r.ID = cmp.Or(id, r.ID); err != nil || named {
		return err
	}
	if other, err := tx.RepositoryByName(ctx, r.ProjectID, r.Name); err == nil && other.URL != r.URL {
		owner, _ := url.PathUnescape(path.Base(strings.TrimSuffix(path.Dir(r.URL), "/_git")))
		if name, err := org.CleanName("repository's name", owner+"-"+r.Name); err == nil {
			r.Name = name
		}
	}
	return nil
}

// UpdateRepository changes a repository, as when it has moved on its host.
func (s *Service) UpdateRepository(ctx context.Context, actor org.Actor, projectName, name string, f RepositoryFields) (org.Repository, error) {
	project, was, err := s.repository(ctx, actor, projectName, name, org.Administer)
	if err != nil {
		return org.Repository{}, err
	}
	r, err := s.checked(ctx, was, f)
	if err != nil {
		return org.Repository{}, err
	}
	return r, s.DB.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
		err := s.saveRepository(ctx, tx, r, actor.Did("repository.update", project.Name, r.Name, renamed(was.Name, r.Name)))
		if err != nil || was.Name == r.Name {
			return err
		}
		return tx.RenameRepository(ctx, project.ID, was.Name, r.Name)
	})
}

func (s *Service) saveRepository(ctx context.Context, tx *store.Tx, r org.Repository, entry org.AuditEntry) error {
	if err := tx.SaveRepository(ctx, r); err != nil {
		return err
	}
	tx.AfterCommit(func() { s.Warm(r) })
	entry.Detail += fmt.Sprintf("%s, base: %s, apply branches: %v, folder: %s, ci_secrets: %s",
		r.URL, cmp.Or(r.BaseBranch, "default"), r.ApplyBranches, cmp.Or(r.Folder, "all"), r.CISecretsInForce())
	return tx.Audit(ctx, entry)
}

// checked returns the repository with the fields set, once its host has confirmed it.
func (s *Service) checked(ctx context.Context, r org.Repository, f RepositoryFields) (org.Repository, error) {
	set(&r.Connection, f.Connection)
	set(&r.URL, f.URL)
	set(&r.Name, f.Name)
	set(&r.BaseBranch, f.BaseBranch)
	set(&r.ApplyBranches, f.ApplyBranches)
	set(&r.CISecrets, f.CISecrets)
	connection, err := s.DB.ConnectionByName(ctx, plain.Trim(r.Connection))
	if fault.Is(err, fault.NotFound) {
		return r, fault.New(fault.Invalid, "%v Give the name of a connection to the repository's host.", err)
	} else if err != nil {
		return r, err
	}
	address, err := providers.CleanRepositoryURL(s.Remotes.Account(connection), r.URL)
	if err != nil {
		return r, err
	}
	r.ConnectionID, r.Connection, r.URL = connection.ID, connection.Name, address.CloneURL
	var errs [4]error
	r.Name, errs[0] = org.CleanName("repository's name", cmp.Or(plain.Trim(r.Name), address.Name))
	r.BaseBranch, errs[1] = org.CleanBranch(r.BaseBranch)
	r.ApplyBranches, errs[2] = cleanBranches(r.ApplyBranches)
	r.CISecrets, errs[3] = org.CleanCISecrets(r.CISecrets)
	r.ConnectionCISecrets = connection.CISecrets
	if err := cmp.Or(errs[:]...); err != nil {
		return r, err
	}
	refs, err := s.reach(ctx, r)
	if err != nil {
		return r, err
	}
	if _, there := refs.Branches[r.BaseBranch]; r.BaseBranch != "" && len(refs.Branches) > 0 && !there {
		return r, fault.New(fault.Invalid, "%s", remote.NoBranch(r.Name, r.BaseBranch, refs))
	}
	r.Folder, err = f.folder(s.Remotes.Account(connection), r, slices.Collect(maps.Keys(refs.Branches)))
	return r, err
}

func cleanBranches(typed []string) ([]string, error) {
	if len(typed) > limits.ApplyBranches {
		return nil, fault.New(fault.Invalid, "A repository has at most %d apply branches.", limits.ApplyBranches)
	}
	branches := []string{}
	for _, name := range typed {
		branch, err := org.CleanBranch(name)
		if err != nil {
			return nil, err
		}
		if branch != "" && !slices.Contains(branches, branch) {
			branches = append(branches, branch)
		}
	}
	return branches, nil
}

const reachAtOnce = 8

// reach asks a repository for its branches.
func (s *Service) reach(ctx context.Context, r org.Repository) (workcopy.Refs, error) {
	repository, err := s.Remotes.Open(ctx, r)
	if err != nil {
		return workcopy.Refs{}, err
	}
	refs, err := repository.Refs(ctx)
	if f, ok := fault.As(err); ok {
		err = &fault.Error{Code: fault.HostUnreachable, Reason: f.Reason, Message: f.Message, RetryAfter: f.RetryAfter}
	}
	return refs, err
}

// RemoveRepository takes a repository out of a project and deletes its clone.
func (s *Service) RemoveRepository(ctx context.Context, actor org.Actor, projectName, name string) error {
	project, r, err := s.repository(ctx, actor, projectName, name, org.Administer)
	if err != nil {
		return err
	}
	return s.DB.Audited(ctx, actor.Did("repository.remove", project.Name, r.Name, r.URL), func(ctx context.Context, tx *store.Tx) error {
		tx.AfterCommit(func() { s.Remotes.Forget(r.ID) })
		return tx.DeleteRepository(ctx, r.ID)
	})
}
