package admin

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/hostrepo"
	"flightroom/internal/limits"
	"flightroom/internal/providers"
	"flightroom/internal/workcopy"
)

// checkConnections runs probeBorrowing once for each connection that the repositories use.
func (s *Service) checkConnections(ctx context.Context, repositories ...org.Repository) error {
	connections, err := s.DB.Connections(ctx)
	if err != nil {
		return err
	}
	for _, c := range connections {
		if !slices.ContainsFunc(repositories, func(r org.Repository) bool { return r.ConnectionID == c.ID }) {
			continue
		}
		if err := s.probeBorrowing(ctx, c); err != nil {
			return err
		}
	}
	return nil
}

// checked returns the repository with the fields set, once its host has confirmed it.
func (s *Service) checked(ctx context.Context, r org.Repository, f RepositoryFields) (org.Repository, error) {
	set(&r.Connection, f.Connection)
	set(&r.URL, f.URL)
	set(&r.Name, f.Name)
	set(&r.BaseBranch, f.BaseBranch)
	set(&r.ApplyBranches, f.ApplyBranches)
	set(&r.CISecrets, f.CISecrets)
	connection, err := s.DB.ConnectionByName(ctx, safetext.Trim(r.Connection))
	if fault.Is(err, fault.NotFound) {
		return r, fault.New(fault.Invalid, "%v Give the name of a connection to the repository's host.", err)
	} else if err != nil {
		return r, err
	}
	address, err := providers.CleanRepositoryURL(s.Remotes.Account(connection), r.URL)
	if err != nil {
		return r, err
	}
	r.ConnectionID = connection.ID
	r.Connection = connection.Name
	r.URL = address.CloneURL
	var errs [4]error
	r.Name, errs[0] = org.CleanName("repository's name", cmp.Or(safetext.Trim(r.Name), address.Name))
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
		return r, fault.New(fault.Invalid, "%s", hostrepo.NoBranch(r.Name, r.BaseBranch, refs))
	}
	r.Folder, err = s.folderFor(ctx, r, f, s.Remotes.Account(connection), slices.Collect(maps.Keys(refs.Branches)))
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
	return refs, asUnreachable(err)
}
