package adapterkit

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/org"
	"flightroom/internal/limits"
	"flightroom/internal/providers"
)

// Host meets providers.Host with an Adapter.
type Host struct {
	account providers.Account
	home    providers.Address
	wire    *Wire
	adapter Adapter
	logs    *memory[keptLog]
	// following holds a *following for each repository, by address.
	following sync.Map
	openings  *openings
}

// New returns the host at home, the account's address. wire is the one that the adapter uses.
func New(account providers.Account, home providers.Address, wire *Wire, adapter Adapter) *Host {
	return &Host{
		account: account, home: home, wire: wire, adapter: adapter,
		logs: newMemory[keptLog](limits.CheckLogMemoryBytes), openings: newOpenings(),
	}
}

// call runs one operation within its time, and explains its failure.
func (h *Host) call(ctx context.Context, operation func(context.Context) error) error {
	bounded, cancel := context.WithTimeout(ctx, limits.HostCallTime)
	defer cancel()
	err := unpanicked(func() error { return operation(bounded) })
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return fmt.Errorf("%w (%w)", explain(h.home.Origin, err), ctx.Err())
	}
	return explain(h.home.Origin, err)
}

// unpanicked is needed because the libraries dereference fields that a reply may lack.
func unpanicked(operation func() error) (err error) {
	defer func() {
		if recover() != nil {
			err = ErrUnreadable
		}
	}()
	return operation()
}

// on runs an operation on a repository, unless it lies outside the account's address.
func on[T any](ctx context.Context, h *Host, repository string, operation func(context.Context, Repo) (T, error)) (T, error) {
	var result, none T
	err := h.call(ctx, func(ctx context.Context) error {
		clean, err := providers.CleanRepositoryURL(h.account, repository)
		if err != nil {
			return err
		}
		address, err := providers.ParseAddress(clean.CloneURL)
		if err != nil {
			return err
		}
		address.Path[len(address.Path)-1] = clean.Name
		result, err = operation(ctx, Repo{Address: address, Name: clean.Name})
		return err
	})
	if err != nil {
		return none, err
	}
	return result, nil
}

// Check confirms that the host accepts the account.
func (h *Host) Check(ctx context.Context) error { return h.call(ctx, h.adapter.Check) }

// Repositories lists the next page that has any under the account's address.
func (h *Host) Repositories(ctx context.Context, cursor string) (page []providers.Repository, next string, err error) {
	err = h.call(ctx, func(ctx context.Context) error {
		for range limits.HostPages {
			addresses, after, err := h.adapter.Repositories(ctx, cursor)
			if err != nil {
				return err
			}
			for _, address := range addresses {
				if repository, err := providers.CleanRepositoryURL(h.account, address); err == nil {
					page = append(page, repository)
				}
			}
			cursor = after
			next = after
			if len(page) > 0 || next == "" {
				break
			}
		}
		return nil
	})
	return page, next, err
}

// Login returns credentials for git.
func (h *Host) Login(ctx context.Context, repository string) (providers.Login, error) {
	return on(ctx, h, repository, h.adapter.Login)
}

// Protected reports whether the host guards the branch, and fails if the host does not say.
func (h *Host) Protected(ctx context.Context, repository, branch string) (bool, error) {
	return on(ctx, h, repository, func(ctx context.Context, repo Repo) (bool, error) {
		return h.adapter.Protected(ctx, repo, branch)
	})
}

// RuleForName names the rule that would protect a new branch, as far as the account may know.
func (h *Host) RuleForName(ctx context.Context, repository, branch string) (string, error) {
	return on(ctx, h, repository, func(ctx context.Context, repo Repo) (string, error) {
		rule, err := h.adapter.RuleForName(ctx, repo, branch)
		// Several hosts show their rules to administrators alone, and no token of ours should be one.
		if Refused(err, http.StatusForbidden, http.StatusNotFound) {
			return "", nil
		}
		return providers.OneLine(rule, limits.NameBytes), err
	})
}

// Comments returns the last unresolved remarks, as printable text of bounded length.
func (h *Host) Comments(ctx context.Context, repository string, number int) ([]change.Comment, error) {
	comments, err := on(ctx, h, repository, func(ctx context.Context, repo Repo) ([]change.Comment, error) {
		return h.adapter.Comments(ctx, repo, number)
	})
	// A command has been acted on already, and our reply to it is no remark.
	comments = slices.DeleteFunc(comments, func(c change.Comment) bool {
		return strings.HasPrefix(strings.TrimSpace(c.Text), providers.Command) || sealIsWhole(c.Text)
	})
	for i, c := range comments {
		comments[i] = change.Comment{
			Author: providers.OneLine(c.Author, limits.NameCharacters),
			Path:   providers.Shorten(providers.Printable(c.Path), limits.PathBytes),
			Line:   c.Line,
			Text:   providers.Shorten(strings.TrimSpace(providers.Printable(redact(c.Text, h.account.Token))), limits.HostCommentCharacters),
		}
	}
	comments = slices.DeleteFunc(comments, func(c change.Comment) bool { return c.Text == "" })
	return comments[max(0, len(comments)-limits.HostComments):], err
}

// Budgets returns the allowances that have been used so far.
func (h *Host) Budgets() []providers.Budget {
	budgets := h.wire.Budgets()
	for i, b := range budgets {
		budgets[i].Counted = b.Answered
		if h.account.Kind != org.GitHub { // Only there is "unchanged" free.
			budgets[i].Counted += b.Unchanged
		}
	}
	return budgets
}

// webURL returns a link that is safe to show, or nothing.
func webURL(link string) string {
	u, err := url.Parse(link)
	if err != nil || len(link) > limits.AddressBytes || u.Host == "" || u.Scheme != "https" && u.Scheme != "http" {
		return ""
	}
	u.User = nil
	return u.String()
}
