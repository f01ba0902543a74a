package smarthttp

import (
	"bufio"
	"context"
	"io"
	"net/url"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"

	"flightroom/internal/domain/fault"
	"flightroom/internal/limits"
)

const heads = "refs/heads/"

// Refs is what a host says about a repository before any transfer.
type Refs struct {
	// Default may be empty, or name a branch that is missing.
	Default string
	// Branches maps short names to commits.
	Branches map[string]string

	capabilities []string
}

// Refs asks a service for the branches.
func (c *Client) Refs(ctx context.Context, service Service) (*Refs, error) {
	r, err := c.call(ctx, service, nil, limits.GitCallTime)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	if !strings.HasPrefix(r.response.Header.Get("Content-Type"), "application/x-"+string(service)+"-advertisement") {
		return nil, c.notGit()
	}
	// A renamed repository is called at its new path from here on.
	if final := r.response.Request.URL; final.Path != c.address.Path+refsPath {
		c.address = &url.URL{Scheme: c.address.Scheme, Host: c.address.Host, Path: strings.TrimSuffix(final.Path, refsPath)}
	}
	limited := &io.LimitedReader{R: r, N: limits.RefListBytes}
	refs, err := c.readRefs(pktline.NewScanner(bufio.NewReader(limited)))
	if err != nil && limited.N == 0 {
		return nil, fault.New(fault.RepositoryTooLarge, "The repository's list of branches and tags is longer than %d MB. Delete those that are not needed.", limits.RefListBytes/limits.MiB)
	}
	_, _ = io.CopyN(io.Discard, r, 1) // Seeing the end lets the connection be used again.
	return refs, err
}

// readRefs keeps only the branches, where go-git's decoder would hold every tag
// and pull request too.
func (c *Client) readRefs(lines *pktline.Scanner) (*Refs, error) {
	refs := &Refs{Branches: map[string]string{}}
	var head string
	for banner := false; lines.Scan(); {
		line := strings.TrimSuffix(string(lines.Bytes()), "\n")
		if line == "" && !banner {
			refs.findDefault(head)
			return refs, nil
		}
		banner = strings.HasPrefix(line, "#")
		line, capabilities, first := strings.Cut(line, "\x00")
		if first {
			refs.capabilities = strings.Fields(capabilities)
		}
		if slices.Contains(refs.capabilities, "object-format=sha256") {
			return nil, unreachable("unsupported", "The repository names its objects by SHA-256, and Flightroom works only with SHA-1 repositories.")
		}
		id, name, _ := strings.Cut(line, " ")
		if branch, ok := strings.CutPrefix(name, heads); ok && plumbing.IsHash(id) {
			refs.Branches[branch] = id
		} else if name == "HEAD" {
			head = id
		}
	}
	return nil, c.unreadable(lines.Err())
}

// findDefault takes the host's word or, from one that gives none, the only branch at HEAD.
func (r *Refs) findDefault(head string) {
	for _, offer := range r.capabilities {
		if branch, ok := strings.CutPrefix(offer, "symref=HEAD:"+heads); ok {
			r.Default = branch
			return
		}
	}
	var candidates []string
	for branch, id := range r.Branches {
		if id == head {
			candidates = append(candidates, branch)
		}
	}
	if len(candidates) > 1 {
		candidates = slices.DeleteFunc(candidates, func(branch string) bool { return branch != "main" && branch != "master" })
	}
	if len(candidates) == 1 {
		r.Default = candidates[0]
	}
}

// agree adds to list the first of the capabilities that the host offers, if any.
func (r *Refs) agree(list *capability.List, preferred ...capability.Capability) bool {
	for _, c := range preferred {
		if slices.Contains(r.capabilities, c.String()) {
			return list.Add(c) == nil
		}
	}
	return false
}
