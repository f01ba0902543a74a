// Package adapterkit is what the four hosts with an API share: bounded requests,
// rate limits, faults, and opening a pull request exactly once. An adapter only
// translates to and from its host's library.
package adapterkit

import (
	"context"
	"strconv"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/limits"
	"flightroom/internal/providers"
)

// Adapter is one host's dialect. It sends every request through a Wire, and
// returns errors and text as they came: Host cleans both.
type Adapter interface {
	ForgeAdapter
	Check(ctx context.Context) error
	// Repositories returns web addresses, which may lie outside the account's.
	Repositories(ctx context.Context, cursor string) (page []string, next string, err error)
	Login(ctx context.Context, repo Repo) (providers.Login, error)
	Protected(ctx context.Context, repo Repo, branch string) (bool, error)
	RuleForName(ctx context.Context, repo Repo, branch string) (string, error)
	// Find returns the open pull requests from a branch of the repository itself, not of a fork.
	// They may have another base than the one that we would give them.
	Find(ctx context.Context, repo Repo, branch, base string) ([]change.PullRequest, error)
	// ListOpen returns a page of the open pull requests, newest first. After the last page, next is 0.
	ListOpen(ctx context.Context, repo Repo, page int) (open []change.PullRequest, next int, err error)
	Create(ctx context.Context, repo Repo, branch, base string, text Text) (change.PullRequest, error)
	Get(ctx context.Context, repo Repo, number int) (pr change.PullRequest, body string, err error)
	Describe(ctx context.Context, repo Repo, number int, body string) error
	Close(ctx context.Context, repo Repo, number int) error
	Comments(ctx context.Context, repo Repo, number int) ([]change.Comment, error)
	Checks(ctx context.Context, repo Repo, revision providers.Revision) ([]Check, error)
}

// Repo is a repository under the account's address.
type Repo struct {
	// Address is that of its web page: the path ends in Name, with no ".git" added.
	providers.Address
	Name string
}

// Owner is the segment before the name.
func (r Repo) Owner() string { return r.Path[len(r.Path)-2] }

// Text is a pull request's rendered text, and whether it is a draft.
type Text struct {
	Title, Body string
	Draft       bool
}

// MarkedTitle returns the title for a host that knows a draft by a prefix.
func (t Text) MarkedTitle(mark string) string {
	if t.Draft {
		return mark + t.Title
	}
	return t.Title
}

// First keeps the first item with each key: from a list that is newest first,
// the latest run of each check.
func First[T any, K comparable](items []T, key func(T) K) []T {
	var kept []T
	seen := map[K]bool{}
	for _, item := range items {
		if k := key(item); !seen[k] {
			seen[k] = true
			kept = append(kept, item)
		}
	}
	return kept
}

// All reads a list from page 1 until the next page is 0. A list that goes on
// past the limit is an error, since its end could change the answer.
func All[T any](fetch func(page int) (items []T, next int, err error)) ([]T, error) {
	var all []T
	page := 1
	for range limits.HostPages {
		items, next, err := fetch(page)
		if err != nil {
			return nil, err
		}
		all = append(all, items...)
		if next == 0 {
			return all, nil
		}
		page = next
	}
	return nil, unreachable(providers.ReasonUnreachable, "The host's list is longer than the %d pages that Flightroom reads. Look at it on the host.", limits.HostPages)
}

// Page reads a cursor that Cursor wrote. The empty one is page 1.
func Page(cursor string) (int, error) {
	if cursor == "" {
		return 1, nil
	}
	page, err := strconv.ParseInt(cursor, 10, 24)
	if err != nil || page < 1 {
		return 0, fault.New(fault.Invalid, "The cursor is not one that this list gave out. Start again without it.")
	}
	return int(page), nil
}

// Cursor names a page. Page 0, the one after the last, is empty.
func Cursor(page int) string {
	if page == 0 {
		return ""
	}
	return strconv.Itoa(page)
}
