package workcopy

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/go-git/go-git/v5/plumbing"

	"flightroom/internal/domain/fault"
	"flightroom/internal/workcopy/smarthttp"
)

var (
	// ErrNoBranch means that the host has no such branch, or no default branch.
	ErrNoBranch = errors.New("the branch does not exist")
	// ErrCommitGone means that the host no longer serves a commit.
	ErrCommitGone = errors.New("the host no longer has the commit")
)

// Remote is a repository on its host. The token is used for the one call and never stored.
type Remote struct {
	// Key is the repository's id, and names its clone.
	Key                  string
	URL, Username, Token string
}

// Refs are a repository's branches.
type Refs struct {
	// Default may be empty, or name a branch that is missing.
	Default string
	// Branches maps short names to commits.
	Branches map[string]string
}

func (c *Cache) client(remote Remote) (*smarthttp.Client, error) {
	return smarthttp.New(smarthttp.Options{HTTP: c.options.HTTP, URL: remote.URL, Username: remote.Username, Token: remote.Token, Silence: c.silence})
}

// Refs asks the host for its branches. An empty repository is no error.
func (c *Cache) Refs(ctx context.Context, remote Remote) (Refs, error) {
	host, err := c.client(remote)
	if err != nil {
		return Refs{}, err
	}
	refs, err := host.Refs(ctx, smarthttp.UploadPack)
	if err != nil {
		return Refs{}, err
	}
	return Refs{Default: refs.Default, Branches: refs.Branches}, nil
}

// Fetch returns a copy of a branch's tip, where "" is the host's default
// branch. It always asks the host. The caller closes the copy.
func (c *Cache) Fetch(ctx context.Context, remote Remote, branch string) (*Copy, error) {
	v, err := c.session(ctx, remote)
	if err != nil {
		return nil, err
	}
	defer v.leave()
	work, err := v.fetch(branch)
	if declined(err) { // A force-push may have come between the list and the download.
		work, err = v.fetch(branch)
	}
	return work, v.explain(err)
}

func (v *session) fetch(branch string) (*Copy, error) {
	if err := v.listRefs(); err != nil {
		return nil, err
	}
	if len(v.refs.Branches) == 0 {
		return nil, fault.New(fault.RepositoryEmpty, "The repository has no commits yet. Push a first commit, then try again.")
	}
	branch = cmp.Or(branch, v.refs.Default)
	tip, ok := v.refs.Branches[branch]
	if !ok {
		return nil, fmt.Errorf("%w: %s", ErrNoBranch, cmp.Or(branch, "the host names no default branch"))
	}
	return v.copyOf(plumbing.NewHash(tip), branch)
}

// At returns a copy of a commit, with no call to the host if it is cached. The
// copy's Branch is empty. The caller closes the copy.
func (c *Cache) At(ctx context.Context, remote Remote, commit string) (*Copy, error) {
	if !isCommitID(commit) {
		return nil, fmt.Errorf("%q is not a commit id", commit)
	}
	v, err := c.session(ctx, remote)
	if err != nil {
		return nil, err
	}
	defer v.leave()
	work, err := v.copyOf(plumbing.NewHash(commit), "")
	if declined(err) {
		return nil, ErrCommitGone
	}
	return work, v.explain(err)
}

// Warm brings a branch into the cache, ready to be searched.
func (c *Cache) Warm(ctx context.Context, remote Remote, branch string) error {
	work, err := c.Fetch(ctx, remote, branch)
	if err == nil {
		work.Close()
	}
	return err
}

func isCommitID(id string) bool { return plumbing.IsHash(id) && !plumbing.NewHash(id).IsZero() }

func declined(err error) bool {
	e, ok := fault.As(err)
	return ok && e.Reason == smarthttp.Declined
}
