package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"flightroom/internal/access"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/patch"
	"flightroom/internal/domain/policy"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/gate"
	"flightroom/internal/hostrepo"
	"flightroom/internal/limits"
	"flightroom/internal/store"
	"flightroom/internal/workcopy"
)

// Adoptable is what other people have added to one proposal's branch.
type Adoptable struct {
	Repository      string   `json:"repository"`
	Tip             string   `json:"tip" doc:"The branch's commit; pass it to adopt, so that no later one is taken unseen"`
	Commits         []Commit `json:"commits" doc:"Newest first"`
	Diff            string   `json:"diff" doc:"What adopting would add to the proposal"`
	Guarded         []string `json:"guarded,omitempty" doc:"Paths that the agent could not have written, lockfiles aside"`
	PullRequestOnly bool     `json:"pull_request_only" doc:"Apply would be off, as there are such paths"`

	Adoption change.Adoption `json:"-"`
}

// Commit is somebody else's commit. Its text is untrusted.
type Commit struct {
	ID      string    `json:"id"`
	Author  string    `json:"author"`
	Subject string    `json:"subject"`
	At      time.Time `json:"at"`
}

// Adopting says whose commits to take.
type Adopting struct {
	Repository string   `json:"repository,omitempty" doc:"Only this repository; by default all of them"`
	Tips       []string `json:"tips,omitempty" doc:"The branches' commits as they were shown; any other is refused"`
}

// Adoptable fetches the branches of a job's pending proposals, and shows the work of other people that their diffs lack.
func (s *Service) Adoptable(ctx context.Context, actor org.Actor, id, repository string) ([]Adoptable, error) {
	job, err := s.Jobs.WithContents(ctx, actor, id, org.See)
	if err != nil {
		return nil, err
	}
	targets, err := job.Chosen(repository)
	if err != nil {
		return nil, err
	}
	rules, err := s.DB.JobPolicy(ctx, job, actor.ID)
	if err != nil {
		return nil, err
	}
	found, err := s.adoptable(ctx, rules, targets)
	return found, hostrepo.AsAnswer(err)
}

// Adopt takes the commits that others have added into the diff and a new
// fingerprint, so that Apply can land them. It counts as asking, and pushes nothing.
func (s *Service) Adopt(ctx context.Context, actor org.Actor, id string, a Adopting) (*change.Job, error) {
	job, situation, err := access.JobFor(ctx, s.DB.Queries, actor, id, change.DoAdopt)
	if err != nil {
		return nil, err
	}
	return s.decide(ctx, situation, job.ID, Decision{Repository: a.Repository}, func(ctx context.Context, p *press) error {
		if err := p.Enforce(p.job, change.DoAdopt, p.targets); err != nil {
			return err
		}
		found, err := s.adoptable(ctx, p.Policy, p.targets)
		if err != nil || len(found) == 0 {
			return err
		}
		for _, one := range found {
			if a.Tips != nil && !slices.Contains(a.Tips, one.Tip) {
				return fault.New(fault.NotWhatWasReviewed, "The branch in %s has moved again since its commits were shown. Look at them once more.", one.Repository)
			}
		}
		return p.adopt(ctx, found)
	})
}

func (p *press) adopt(ctx context.Context, found []Adoptable) error {
	adoptions := map[string]change.Adoption{}
	var places []string
	for _, one := range found {
		adoptions[one.Repository] = one.Adoption
		places = append(places, fmt.Sprintf("%s, up to %.10s", one.Repository, one.Tip))
	}
	turn := change.Turn{
		Kind: change.Adopt, Origin: change.ByPerson, By: access.Person(p.Actor), At: store.Now(),
		Request: "Take other people's commits into the change, in " + strings.Join(places, "; ") + ".",
	}
	_, err := p.lease.Update(ctx, func(ctx context.Context, tx *store.Tx, j *change.Job) error {
		j.Adopt(turn, adoptions)
		j.ActiveAt = turn.At
		return tx.Began(ctx, p.Actor, j)
	})
	return err
}

func (s *Service) adoptable(ctx context.Context, rules policy.Effective, targets []*change.Target) ([]Adoptable, error) {
	found := []Adoptable{}
	for _, t := range targets {
		if !t.Pending() {
			continue
		}
		repository, err := s.Remotes.Of(ctx, *t)
		if err != nil {
			return nil, err
		}
		branch, err := repository.Branch(ctx, *t)
		if errors.Is(err, workcopy.ErrNoBranch) {
			return nil, branchGone(*t)
		}
		if err != nil {
			return nil, err
		}
		defer branch.Close()
		if t.MayBeOwn(branch.Tip.Head()) {
			return nil, justMoved(*t)
		}
		if branch.InBase() || branch.Tip.Head() == t.Proposal.Commit && t.Proposal.Others != change.OthersUnseen {
			continue
		}
		one, err := weigh(rules, repository, branch, *t)
		if err != nil {
			return nil, err
		}
		found = append(found, one)
	}
	return found, nil
}

// weigh works out what adopting a branch would make of its proposal.
func weigh(rules policy.Effective, repository *hostrepo.Remote, branch *hostrepo.Branch, t change.Target) (Adoptable, error) {
	shares, err := branch.Shares(t.Proposal, t.Proposal.Files)
	if err != nil {
		return Adoptable{}, err
	}
	one := Adoptable{Repository: t.Repository, Tip: branch.Tip.Head(), Commits: []Commit{}}
	unwritable, err := gate.Unwritable(rules, gate.Source{Name: t.Repository, Work: branch.Tip, Base: branch.Fork, Folder: repository.Folder}, shares.Theirs)
	if err != nil {
		return Adoptable{}, err
	}
	for i, f := range shares.All {
		if _, theirs := shares.Theirs.Find(f.Path); theirs {
			shares.All[i].Share = change.Adopted
		}
		if slices.Contains(unwritable, f.Path) {
			shares.All[i].Share = change.Guarded
		}
	}
	one.Adoption = change.Adoption{Tip: one.Tip, Fork: branch.Fork.Head(), Files: shares.All, Revision: revision(t.Proposal, shares)}
	one.Guarded = shares.All.Where(access.NeedsPullRequest).Paths()
	one.PullRequestOnly = len(one.Guarded) > 0
	one.Diff = patch.Format(one.Adoption.Revision)
	for _, logged := range branch.Commits {
		if repository.Made(logged) {
			continue
		}
		author := change.Person{Name: safetext.Line(logged.Author.Name, limits.NameCharacters), Email: safetext.Line(logged.Author.Email, limits.NameCharacters)}
		one.Commits = append(one.Commits, Commit{ID: logged.ID, Author: author.Name, Subject: safetext.Line(logged.Subject, limits.TitleCharacters), At: logged.At})
		if !slices.Contains(one.Adoption.Authors, author) {
			one.Adoption.Authors = append(one.Adoption.Authors, author)
		}
	}
	return one, nil
}

// revision leads from the proposal to the branch's tip, in the files that other people have changed or taken out.
func revision(p *change.Proposal, shares hostrepo.Shares) change.Files {
	var files change.Files
	for _, f := range shares.All.Where(func(f change.File) bool { return f.Share != "" }) {
		if proposed, ok := p.Files.Find(f.Path); ok && proposed.Old.Same(f.Old) {
			f.Old = proposed.New
		}
		if !f.Old.Same(f.New) {
			files = append(files, f)
		}
	}
	undone := p.Files.Where(func(f change.File) bool {
		_, stays := shares.All.Find(f.Path)
		return !stays
	})
	return files.Then(undone.Inverse())
}
