package jobs

import (
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"flightroom/internal/access"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/limits"
	"flightroom/internal/providers"
	"flightroom/internal/store"
)

// Location is one of the places that a git repository has among the projects.
type Location struct {
	Project    string `json:"project"`
	Repository string `json:"repository"`
	Folder     string `json:"folder" doc:"Where its edits are confined to, or empty"`

	projectID, repositoryID string
}

// Locate finds a repository, by its clone, browser or SSH address, in the projects that the actor sees. It asks no host.
func (s *Service) Locate(ctx context.Context, actor org.Actor, remote string) ([]Location, error) {
	projects, err := access.Projects(ctx, s.db.Queries, actor)
	if err != nil {
		return nil, err
	}
	connections, err := s.db.Connections(ctx)
	if err != nil {
		return nil, err
	}
	var found []Location
	for _, connection := range connections {
		address, err := providers.CleanRepositoryURL(providers.Account{Kind: connection.Provider, URL: connection.URL}, remote)
		if err != nil {
			continue // it is not under this connection
		}
		repositories, err := s.db.RepositoriesOn(ctx, connection.ID)
		if err != nil {
			return nil, err
		}
		for _, r := range repositories {
			i := slices.IndexFunc(projects, func(p org.Project) bool { return p.ID == r.ProjectID })
			if i >= 0 && foldClone(r.URL) == foldClone(address.CloneURL) {
				found = append(found, Location{Project: projects[i].Name, Repository: r.Name, Folder: r.Folder, projectID: r.ProjectID, repositoryID: r.ID})
			}
		}
	}
	return found, nil
}

func foldClone(address string) string { return strings.TrimSuffix(strings.ToLower(address), ".git") }

// Clue is what somebody knows of a job, short of its whole id. It has a name or a base.
type Clue struct {
	Name   string `query:"name" maxLength:"2000" doc:"The start of its id, its branch, or the address of its pull request"`
	Base   string `query:"base" maxLength:"255" doc:"In place of a name: the caller's own jobs that start from this branch"`
	Remote string `query:"remote" maxLength:"2000" doc:"Only jobs in the repository with this address"`
}

var (
	idPrefix = regexp.MustCompile(`^[a-z0-9]+$`)
	// What follows the number is a tab of the page, such as /files.
	pullRequestPage = regexp.MustCompile(`(?i)^https?://\S+?/(?:pull|pulls|merge_requests|pullrequest)/\d+\b`)
)

// Find returns the jobs that fit a clue, newest first.
func (s *Service) Find(ctx context.Context, actor org.Actor, clue Clue) ([]change.Job, error) {
	search, fits, err := clue.search(actor)
	if err != nil {
		return nil, err
	}
	if clue.Remote == "" {
		projects, err := access.Projects(ctx, s.db.Queries, actor)
		if err != nil {
			return nil, err
		}
		for _, project := range projects {
			search.ProjectIDs = append(search.ProjectIDs, project.ID)
		}
		found, err := s.jobsLike(ctx, search, fits)
		return newestFirst(found), err
	}
	locations, err := s.Locate(ctx, actor, clue.Remote)
	if err != nil {
		return nil, err
	}
	var found []change.Job
	for _, at := range locations {
		there := search
		there.ProjectIDs = []string{at.projectID}
		there.Mentions = append([]string{at.repositoryID}, search.Mentions...)
		some, err := s.jobsLike(ctx, there, func(t change.Target) bool { return t.RepositoryID == at.repositoryID && fits(t) })
		if err != nil {
			return nil, err
		}
		found = append(found, some...)
	}
	return newestFirst(found), nil
}

func (s *Service) jobsLike(ctx context.Context, search store.JobClues, fits func(change.Target) bool) ([]change.Job, error) {
	candidates, err := s.db.JobsLike(ctx, search)
	return slices.DeleteFunc(candidates, func(j change.Job) bool { return !slices.ContainsFunc(j.Targets, fits) }), err
}

func newestFirst(found []change.Job) []change.Job {
	slices.SortFunc(found, func(a, b change.Job) int { return b.CreatedAt.Compare(a.CreatedAt) })
	found = slices.CompactFunc(found, func(a, b change.Job) bool { return a.ID == b.ID })
	return found[:min(len(found), limits.FoundJobs)]
}

// search returns what narrows the stored jobs, and the exact test for one of a job's repositories.
func (c Clue) search(actor org.Actor) (store.JobClues, func(change.Target) bool, error) {
	name := safetext.Trim(c.Name)
	base := safetext.Trim(c.Base)
	prefix := strings.ToLower(name)
	address := pullRequestPage.FindString(name)
	switch {
	case (name == "") == (base == ""):
		return store.JobClues{}, nil, fault.New(fault.Invalid, "Give either a name or a base.")
	case base != "":
		return store.JobClues{UserID: actor.ID, Mentions: asStored(base)}, func(t change.Target) bool { return t.Base == base }, nil
	case address != "":
		return store.JobClues{Mentions: asStored(address)}, func(t change.Target) bool {
			return t.Proposal != nil && t.Proposal.PullRequest != nil && strings.EqualFold(t.Proposal.PullRequest.URL, address)
		}, nil
	case !idPrefix.MatchString(prefix):
		branch := strings.TrimPrefix(name, "refs/heads/")
		return store.JobClues{Mentions: asStored(branch)}, func(t change.Target) bool { return t.Proposal != nil && t.Proposal.Branch == branch }, nil
	case len(prefix) < limits.ShortestJobPrefix:
		return store.JobClues{}, nil, fault.New(fault.Invalid, "Give at least %d characters of the job's id.", limits.ShortestJobPrefix)
	}
	return store.JobClues{IDPrefix: prefix}, func(change.Target) bool { return true }, nil
}

func asStored(text string) []string {
	quoted, _ := json.Marshal(text) // a string always encodes
	return []string{string(quoted)}
}
