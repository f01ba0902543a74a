package admin

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"flightroom/internal/access"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/limits"
	"flightroom/internal/providers"
	"flightroom/internal/store"
)

// Import names all of an organization's repositories on a host.
type Import struct {
	Connection string `json:"connection"`
	Owner      string `json:"owner,omitempty" doc:"An organization, group or project on the host, or the address of its page; by default all that the connection reaches"`
}

// Imported is what an import did.
type Imported struct {
	Added   []string `json:"added" nullable:"false" doc:"The names of the new repositories"`
	Present int      `json:"present" doc:"How many the project had already"`
	Refused []string `json:"refused,omitempty" doc:"Why each of the others was left out"`
}

// ImportRepositories adds the repositories that a host lists and the project lacks,
// so repeating it picks up new ones. Each is cloned only when it is first needed.
func (s *Service) ImportRepositories(ctx context.Context, actor org.Actor, projectName string, i Import) (Imported, error) {
	project, err := access.Project(ctx, s.DB.Queries, actor, projectName, org.Administer)
	if err != nil {
		return Imported{}, err
	}
	connection, err := s.DB.ConnectionByName(ctx, safetext.Trim(i.Connection))
	if err != nil {
		return Imported{}, err
	}
	listed, err := s.listAll(ctx, connection, i.Owner)
	if err != nil {
		return Imported{}, err
	}
	result := Imported{Added: []string{}}
	err = s.DB.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
		if err := tx.LockProject(ctx, project.ID); err != nil {
			return err
		}
		present, err := tx.Repositories(ctx, project.ID)
		if err != nil {
			return err
		}
		for _, found := range listed {
			if slices.ContainsFunc(present, func(r org.Repository) bool { return strings.EqualFold(r.URL, found.CloneURL) }) {
				result.Present++
				continue
			}
			r := org.Repository{ID: org.NewID(), ProjectID: project.ID, ConnectionID: connection.ID, URL: found.CloneURL, ApplyBranches: []string{}, CreatedAt: store.Now()}
			err := addListed(ctx, tx, &r, found.Name)
			if refusal, refused := fault.As(err); refused {
				result.Refused = append(result.Refused, found.CloneURL+": "+refusal.Message)
				continue
			}
			if err != nil {
				return err
			}
			result.Added = append(result.Added, r.Name)
			if err := tx.Audit(ctx, actor.Did("repository.add", project.Name, r.Name, fmt.Sprintf("%s, by import", r.URL))); err != nil {
				return err
			}
		}
		return nil
	})
	return result, err
}

// addListed asks first whether a name is free, since a refused insert would end the whole transaction on PostgreSQL.
func addListed(ctx context.Context, tx *store.Tx, r *org.Repository, name string) (err error) {
	if r.Name, err = org.CleanName("repository's name", name); err != nil {
		return err
	}
	if err := takeFormerID(ctx, tx, r); err != nil {
		return err
	}
	r.Name = freeName(ctx, tx, *r)
	switch _, err := tx.RepositoryByName(ctx, r.ProjectID, r.Name); {
	case err == nil:
		return fault.New(fault.Conflict, "Another repository is called %s. Add this one by itself, with a name of your choice.", r.Name)
	case !fault.Is(err, fault.NotFound):
		return err
	}
	return tx.SaveRepository(ctx, r)
}

// listAll reads a host's whole list, and keeps what lies under the owner.
func (s *Service) listAll(ctx context.Context, connection org.Connection, owner string) (listed []providers.Repository, err error) {
	if connection.Provider == org.PlainGit {
		return nil, fault.New(fault.Invalid, "A plain git host does not list its repositories. Add them by their addresses.")
	}
	host, err := s.Remotes.Host(connection)
	if err != nil {
		return nil, err
	}
	prefix := ownerPrefix(connection.URL, owner)
	for cursor, seen := "", 0; ; {
		page, next, err := host.Repositories(ctx, cursor)
		if err != nil {
			return nil, err
		}
		for _, r := range page {
			address, err := providers.CleanRepositoryURL(s.Remotes.Account(connection), r.CloneURL)
			if err == nil && strings.HasPrefix(foldAddress(address.CloneURL), prefix) {
				listed = append(listed, providers.Repository{Name: r.Name, CloneURL: address.CloneURL})
			}
		}
		seen += len(page)
		switch {
		case next == "" && len(listed) == 0:
			return nil, fault.New(fault.Invalid, "The connection %s reaches no repository under %s. Check the name, and the token's access.", connection.Name, prefix)
		case next == "":
			return listed, nil
		case seen > limits.ImportedRepositories:
			return nil, fault.New(fault.Invalid, "The connection reaches more than %d repositories. Use one whose token sees fewer.", limits.ImportedRepositories)
		}
		cursor = next
	}
}

// ownerPrefix takes a name or a pasted page, such as https://github.com/orgs/acme/repositories.
func ownerPrefix(hostURL, typed string) string {
	root := foldAddress(hostURL)
	owner, _, _ := strings.Cut(foldAddress(safetext.Trim(typed)), "?")
	owner, pasted := strings.CutPrefix(owner, root)
	owner = strings.Trim(owner, "/")
	if rest, isPage := strings.CutPrefix(owner, "orgs/"); pasted && isPage {
		owner, _, _ = strings.Cut(rest, "/")
	}
	if pasted {
		owner, _, _ = strings.Cut(strings.TrimPrefix(owner, "groups/"), "/-/")
	}
	return strings.TrimSuffix(root+"/"+owner, "/") + "/"
}

func foldAddress(address string) string {
	if decoded, err := url.PathUnescape(address); err == nil {
		address = decoded
	}
	return strings.ToLower(address)
}
