package admin

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"path"
	"strings"

	"flightroom/internal/access"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/limits"
	"flightroom/internal/store"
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
	if p, err = access.Project(ctx, s.DB.Queries, actor, projectName, action); err != nil {
		return p, r, err
	}
	r, err = s.DB.RepositoryByName(ctx, p.ID, safetext.Trim(name))
	return p, r, err
}

// takeFormerID gives a repository that comes back its old id, so that its jobs go on.
func takeFormerID(ctx context.Context, tx *store.Tx, r *org.Repository) error {
	formerID, err := tx.RemovedRepositoryID(ctx, r.ProjectID, r.URL)
	r.ID = cmp.Or(formerID, r.ID)
	return err
}

func (s *Service) add(ctx context.Context, tx *store.Tx, r *org.Repository, f RepositoryFields) error {
	if err := takeFormerID(ctx, tx, r); err != nil {
		return err
	}
	if f.Name == nil || safetext.Trim(*f.Name) == "" {
		r.Name = freeName(ctx, tx, *r)
	}
	tx.AfterCommit(func() { s.Warm(*r) })
	return tx.SaveRepository(ctx, r)
}

// freeName returns a repository's default name. If another has taken it, its owner or its folder tells the two apart.
func freeName(ctx context.Context, tx *store.Tx, r org.Repository) string {
	other, err := tx.RepositoryByName(ctx, r.ProjectID, r.Name)
	if err != nil {
		return r.Name
	}
	longer := r.Name
	switch {
	case other.URL != r.URL:
		owner, _ := url.PathUnescape(path.Base(strings.TrimSuffix(path.Dir(r.URL), "/_git"))) // a clean address has only sound escapes
		longer = owner + "-" + r.Name
	case r.Folder != "" && r.Folder != other.Folder:
		longer = r.Name + "-" + path.Base(r.Folder)
	}
	if name, err := org.CleanName("repository's name", longer); err == nil {
		return name
	}
	return r.Name
}

// UpdateRepository changes a repository, as when it has moved on its host.
func (s *Service) UpdateRepository(ctx context.Context, actor org.Actor, projectName, name string, f RepositoryFields, seen org.Seen) (org.Repository, error) {
	return store.Revise(func() (org.Repository, error) {
		project, was, err := s.repository(ctx, actor, projectName, name, org.Administer)
		if err != nil {
			return org.Repository{}, err
		}
		if err := seen.Check(was.Version); err != nil {
			return org.Repository{}, err
		}
		r, err := s.checked(ctx, was, f)
		if err != nil {
			return org.Repository{}, err
		}
		if err := s.checkConnections(ctx, r); err != nil {
			return org.Repository{}, err
		}
		entry := actor.Did("repository.update", project.Name, r.Name, renamed(was.Name, r.Name)+describeRepository(r))
		err = s.DB.Audited(ctx, entry, func(ctx context.Context, tx *store.Tx) error {
			tx.AfterCommit(func() { s.Warm(r) })
			if err := tx.SaveRepository(ctx, &r); err != nil || was.Name == r.Name {
				return err
			}
			return tx.RenameRepository(ctx, project.ID, was.Name, r.Name)
		})
		return r, err
	})
}

// Doubts says which of a repository's settings name something that its host does not have. That may be a slip, or meant
// for later, so it is no refusal. It says nothing if the host does not answer at once.
func (s *Service) Doubts(ctx context.Context, r org.Repository) (doubts []string) {
	ctx, cancel := context.WithTimeout(ctx, limits.HostGlanceTime)
	defer cancel()
	remote, err := s.Remotes.Open(ctx, r)
	if err != nil || r.Folder == "" && len(r.ApplyBranches) == 0 {
		return nil
	}
	refs, err := remote.Refs(ctx)
	if err != nil {
		return nil
	}
	for _, branch := range r.ApplyBranches {
		if refs.Branches[branch] == "" {
			doubts = append(doubts, "It has no branch "+branch+" yet.")
		}
	}
	base, err := s.Remotes.BaseOf(ctx, r)
	if err != nil {
		return doubts
	}
	defer base.Close()
	if entry, err := base.Stat(r.Folder); err == nil && entry.Mode != change.Folder {
		doubts = append(doubts, "It has no folder "+r.Folder+" yet.")
	}
	return doubts
}

func describeRepository(r org.Repository) string {
	return fmt.Sprintf("%s, base: %s, apply branches: %v, folder: %s, ci_secrets: %s",
		r.URL, cmp.Or(r.BaseBranch, "default"), r.ApplyBranches, cmp.Or(r.Folder, "all"), r.CISecretsInForce())
}

// RemoveRepository takes a repository out of a project and deletes its clone.
func (s *Service) RemoveRepository(ctx context.Context, actor org.Actor, projectName, name string, seen org.Seen) error {
	project, r, err := s.repository(ctx, actor, projectName, name, org.Administer)
	if err != nil {
		return err
	}
	return s.DB.Audited(ctx, actor.Did("repository.remove", project.Name, r.Name, r.URL), func(ctx context.Context, tx *store.Tx) error {
		tx.AfterCommit(func() { s.Remotes.Forget(r.ID) })
		return tx.DeleteRepository(ctx, r.ID, seen)
	})
}
