package campaign

import (
	"context"
	"errors"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"flightroom/internal/access"
	"flightroom/internal/agent"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/policy"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/domain/secrets"
	"flightroom/internal/gate"
	"flightroom/internal/limits"
)

// Query is a search over a project's repositories.
type Query struct {
	Pattern      string   `json:"pattern" doc:"RE2, tried on one line at a time"`
	Glob         string   `json:"glob,omitempty" doc:"Only these files"`
	Repositories []string `json:"repositories,omitempty" doc:"Names or globs; by default all of the project's"`
	Limit        int      `json:"limit,omitempty" minimum:"0" doc:"Search only this many repositories, and return a cursor for the rest"`
	Cursor       string   `json:"cursor,omitempty"`
}

// Findings are what a search has found so far.
type Findings struct {
	Items    []Found      `json:"items" nullable:"false" doc:"The repositories with a match, by name"`
	Failures []Unsearched `json:"failures,omitempty" doc:"Those that could not be searched"`
	Searched int          `json:"searched" doc:"How many have been searched, on earlier pages too"`
	Total    int          `json:"total"`
	Next     *string      `json:"next"`
}

// Found is one repository's matches.
type Found struct {
	Repository string      `json:"repository"`
	Matches    int         `json:"matches" doc:"Matching lines, counted up to 1,000"`
	Lines      []agent.Hit `json:"lines" doc:"The first few, with any secret masked"`
}

// Unsearched is a repository that a search could not read.
type Unsearched struct {
	Repository string       `json:"repository"`
	Error      *fault.Error `json:"error"`
}

// Search looks for a pattern on the base branch of each repository, under the
// agent's read rules. It shows their content, and so takes the right to ask.
func (s *Service) Search(ctx context.Context, actor org.Actor, projectName string, q Query) (Findings, error) {
	project, err := access.Project(ctx, s.DB.Queries, actor, projectName, org.Propose)
	if err != nil {
		return Findings{}, err
	}
	if err := agent.CheckSearch(q.Pattern, q.Glob); err != nil {
		return Findings{}, fault.New(fault.Invalid, "The search cannot be made: %v.", err)
	}
	rules, err := s.DB.Policy(ctx, project.ID, actor.ID)
	if err != nil {
		return Findings{}, err
	}
	every, err := s.choose(ctx, project, q.Repositories)
	if err != nil {
		return Findings{}, err
	}
	page, findings := q.page(every)
	found, failures := make([]Found, len(page)), make([]error, len(page))
	var group errgroup.Group
	group.SetLimit(limits.SearchesAtOnce)
	for i, repository := range page {
		group.Go(func() error {
			found[i], failures[i] = s.search(ctx, rules, repository, q)
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return Findings{}, fault.New(fault.HostUnreachable, "The search took too long. Give a limit, and go on with the cursor.")
	}
	for i, repository := range page {
		switch {
		case failures[i] != nil:
			findings.Failures = append(findings.Failures, Unsearched{repository.Name, fault.Public(s.Log, failures[i])})
		case found[i].Matches > 0:
			findings.Items = append(findings.Items, found[i])
		}
	}
	if q.Cursor != "" {
		return findings, nil
	}
	return findings, s.DB.Record(ctx, actor.Did("project.search", project.Name, "", safetext.Line(secrets.Mask(q.Pattern), limits.EventCharacters)))
}

// page returns the repositories to search now, and findings that say how far that gets.
func (q Query) page(every []org.Repository) ([]org.Repository, Findings) {
	key := func(r org.Repository) string { return strings.ToLower(r.Name) }
	slices.SortFunc(every, func(a, b org.Repository) int { return strings.Compare(key(a), key(b)) })
	page := slices.DeleteFunc(slices.Clone(every), func(r org.Repository) bool { return key(r) <= q.Cursor })
	findings := Findings{Items: []Found{}, Searched: len(every), Total: len(every)}
	if q.Limit > 0 && q.Limit < len(page) {
		findings.Searched -= len(page) - q.Limit
		page = page[:q.Limit]
		findings.Next = new(key(page[q.Limit-1]))
	}
	return page, findings
}

func (s *Service) search(ctx context.Context, rules policy.Effective, repository org.Repository, q Query) (Found, error) {
	found := Found{Repository: repository.Name}
	work, err := s.Remotes.BaseOf(ctx, repository)
	if fault.Is(err, fault.RepositoryEmpty) {
		return found, nil
	}
	if err != nil {
		return found, err
	}
	defer work.Close()
	g, err := gate.New([]gate.Source{{Name: repository.Name, Work: work, Base: work.Base(), Folder: repository.Folder}}, &gate.Ledger{}, gate.Terms{Policy: rules})
	if err != nil {
		return found, err
	}
	ctx, cancel := context.WithTimeout(ctx, limits.SearchTime)
	defer cancel()
	for hit, err := range agent.Search(ctx, g.Repositories()[0], q.Pattern, q.Glob) {
		if refusal, refused := errors.AsType[*gate.Refusal](err); refused {
			return found, fault.New(fault.BlockedByPolicy, "It was not searched: %s.", refusal.Reason)
		}
		if errors.Is(err, context.DeadlineExceeded) {
			return found, fault.New(fault.Invalid, "The search took more than %s. Simplify the pattern, or narrow it with a glob.", safetext.Duration(limits.SearchTime))
		}
		if err != nil {
			return found, err
		}
		if found.Matches < limits.SearchSamples {
			found.Lines = append(found.Lines, hit)
		}
		found.Matches++
		if found.Matches == limits.SearchMatches {
			break
		}
	}
	return found, nil
}
