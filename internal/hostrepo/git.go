package hostrepo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/conventions"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/providers"
	"flightroom/internal/workcopy"
)

// Refs asks the host for its branches.
func (r *Remote) Refs(ctx context.Context) (workcopy.Refs, error) {
	return monitoredGit(ctx, r, func(at workcopy.Remote) (workcopy.Refs, error) { return r.cache.Refs(ctx, at) })
}

// Fetch returns the tip of a branch, or workcopy.ErrNoBranch.
func (r *Remote) Fetch(ctx context.Context, branch string) (*workcopy.Copy, error) {
	return monitoredGit(ctx, r, func(at workcopy.Remote) (*workcopy.Copy, error) { return r.cache.Fetch(ctx, at, branch) })
}

// FetchBase returns the tip of a target's base branch. A base that nobody chose
// follows the host's default branch when that is renamed.
func (r *Remote) FetchBase(ctx context.Context, t change.Target) (*workcopy.Copy, error) {
	work, err := r.Fetch(ctx, t.Base)
	if errors.Is(err, workcopy.ErrNoBranch) && t.DefaultBase && t.Base != "" {
		work, err = r.Fetch(ctx, "")
	}
	if errors.Is(err, workcopy.ErrNoBranch) {
		refs, _ := r.Refs(ctx) // they serve only a hint
		return nil, fault.New(fault.RepositoryUnreachable, "%s", NoBranch(r.Name, t.Base, refs)).Because("no_branch")
	}
	return work, err
}

// BaseOf returns the tip of the branch that a new job in the repository would start from.
func (rs *Remotes) BaseOf(ctx context.Context, repository org.Repository) (*workcopy.Copy, error) {
	remote, err := rs.Open(ctx, repository)
	if err != nil {
		return nil, err
	}
	return remote.FetchBase(ctx, change.Target{Base: repository.BaseBranch})
}

// NoBranch says that a repository lacks a base branch, and which one may have been meant.
func NoBranch(repository, typed string, refs workcopy.Refs) string {
	if typed == "" {
		return fmt.Sprintf("The host names no default branch of %s that exists. Choose a base branch.", repository)
	}
	missing := fmt.Sprintf("%s has no branch %s.", repository, typed)
	for _, name := range slices.Sorted(maps.Keys(refs.Branches)) {
		if strings.EqualFold(name, typed) || strings.EqualFold("origin/"+name, typed) {
			return fmt.Sprintf("%s Branch names are exact, and there is %s.", missing, name)
		}
	}
	if refs.Branches[refs.Default] != "" {
		return fmt.Sprintf("%s Its default branch is %s.", missing, refs.Default)
	}
	return missing + " Choose another base branch."
}

// At returns a commit, or workcopy.ErrCommitGone.
func (r *Remote) At(ctx context.Context, commit string) (*workcopy.Copy, error) {
	return git(ctx, r, func(at workcopy.Remote) (*workcopy.Copy, error) { return r.cache.At(ctx, at, commit) })
}

// Warm clones ahead of the first job.
func (r *Remote) Warm(ctx context.Context) error {
	return r.do(ctx, func(at workcopy.Remote) error { return r.cache.Warm(ctx, at, r.BaseBranch) })
}

// PushProposal moves one of our own branches from old, which is empty for a new
// branch, to the commit. It returns workcopy.ErrMoved if the branch is elsewhere.
func (r *Remote) PushProposal(ctx context.Context, branch, old string, commit change.Commit) error {
	return r.doOnOurs(ctx, branch, func(at workcopy.Remote) error { return r.cache.Push(ctx, at, branch, old, commit) })
}

// MoveBase advances a base branch from the commit's parent to the commit. Only
// package apply may call it, which the linter holds us to.
func (r *Remote) MoveBase(ctx context.Context, branch string, commit change.Commit) error {
	return r.do(ctx, func(at workcopy.Remote) error { return r.cache.Push(ctx, at, branch, commit.Parent, commit) })
}

func (r *Remote) doOnOurs(ctx context.Context, branch string, operation func(workcopy.Remote) error) error {
	if !conventions.IsProposalBranch(branch) {
		return fmt.Errorf("%q is not a proposal's branch", branch)
	}
	return r.do(ctx, operation)
}

func (r *Remote) do(ctx context.Context, operation func(workcopy.Remote) error) error {
	_, err := git(ctx, r, func(at workcopy.Remote) (struct{}, error) { return struct{}{}, operation(at) })
	return err
}

// Message is what a commit says. Its title and body may come from a model.
type Message struct {
	Author change.Person
	// Values hold the title, and all else that the conventions' subject may want.
	conventions.Values
	Body string
	// Link is the job's address.
	Link string
	// CoAuthors wrote adopted commits that this one replaces.
	CoAuthors []change.Person
	// Onto is the first parent of a merge commit, and empty for any other.
	Onto string
}

// committer is who Flightroom's own commits name.
func (r *Remote) committer() workcopy.Person {
	return workcopy.Person{Name: "Flightroom", Email: cmp.Or(r.connection.CommitterEmail, "flightroom@noreply.invalid")}
}

// Made reports whether a commit says that it is Flightroom's. That is good enough to sort a list by, and proves nothing.
func (r *Remote) Made(commit workcopy.Logged) bool { return commit.Committer == r.committer() }

// Commit makes a work copy's edits into a commit, as the connection's push rules want it.
func (r *Remote) Commit(work *workcopy.Copy, m Message) (change.Commit, error) {
	committer := r.committer()
	text := providers.Neutralize(strings.TrimSpace(r.Conventions.CommitSubject(m.Values)+"\n\n"+m.Body)) + "\n\nFlightroom-Job: " + m.Link + "\n"
	for _, person := range m.CoAuthors {
		text += fmt.Sprintf("Co-authored-by: %s <%s>\n", providers.Neutralize(person.Name), person.Email)
	}
	if r.connection.SignOff {
		text += fmt.Sprintf("Signed-off-by: %s <%s>\nSigned-off-by: %s <%s>\n", providers.Neutralize(m.Author.Name), m.Author.Email, committer.Name, committer.Email)
	}
	return work.Commit(workcopy.CommitInfo{
		Author: workcopy.Person{Name: m.Author.Name, Email: m.Author.Email}, Committer: committer,
		Message: text, When: time.Now().UTC(), SigningKey: string(r.connection.SigningKey), Onto: m.Onto,
	})
}
