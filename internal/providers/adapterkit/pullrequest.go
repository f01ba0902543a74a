package adapterkit

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"regexp"
	"time"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/limits"
	"flightroom/internal/providers"
)

const firstPause = 300 * time.Millisecond

// OpenPullRequest returns the branch's open pull request, creating it if needed.
// After any failure it looks again, because the request may have landed.
func (h *Host) OpenPullRequest(ctx context.Context, repository string, pr providers.NewPullRequest) (change.PullRequest, error) {
	return linked(on(providers.Fresh(ctx), h, repository, func(ctx context.Context, repo Repo) (change.PullRequest, error) {
		if err := h.openings.enter(ctx, repository); err != nil {
			return change.PullRequest{}, err
		}
		defer h.openings.leave(repository)
		text := h.render(pr.Text, pr.Draft)
		text.Title = cmp.Or(text.Title, pr.Branch)
		var failure error
		for attempt := 0; ; attempt++ {
			open, err := h.findUnlessNew(ctx, repo, pr, attempt)
			switch {
			case err != nil:
				return change.PullRequest{}, err
			case len(open) > 0:
				return open[0], nil
			case attempt == limits.HostAttempts:
				return change.PullRequest{}, declined("open", failure)
			}
			created, err := h.adapter.Create(ctx, repo, pr.Branch, pr.Base, text)
			failure = err
			if err == nil || !mayPass(err) {
				return created, declined("open", err)
			}
			if err := pause(ctx, firstPause*time.Duration(attempt+1)); err != nil {
				return change.PullRequest{}, err
			}
		}
	}))
}

func (h *Host) findUnlessNew(ctx context.Context, repo Repo, pr providers.NewPullRequest, attempt int) ([]change.PullRequest, error) {
	if pr.BranchIsNew && attempt == 0 {
		return nil, nil
	}
	return h.adapter.Find(ctx, repo, pr.Branch, pr.Base)
}

var (
	exists = regexp.MustCompile(`(?i)already exists`)
	// A branch that was pushed a moment ago may not have reached the API yet.
	unseenBranch = regexp.MustCompile(`(?i)field: head\b|TF401398|branch.* not exist|not all refs are readable`)
)

// mayPass reports whether a failure to create could be gone, or turn out to
// have been a success, at the next look.
func mayPass(err error) bool {
	if r, ok := errors.AsType[*Refusal](err); ok {
		return r.Status >= http.StatusInternalServerError || Refused(err, http.StatusNotFound, http.StatusConflict) ||
			exists.MatchString(r.Words) || unseenBranch.MatchString(r.Words)
	}
	_, final := fault.As(err)
	return !final
}

// declined explains a host's objection to the pull request itself. It leaves other errors alone.
func declined(verb string, err error) error {
	r, ok := errors.AsType[*Refusal](err)
	if !ok || !Refused(err, http.StatusBadRequest, http.StatusConflict, http.StatusPreconditionFailed, http.StatusUnprocessableEntity, http.StatusLocked) {
		return err
	}
	code := fault.Invalid
	if r.Status == http.StatusConflict || exists.MatchString(r.Words) || unseenBranch.MatchString(r.Words) {
		code = fault.Conflict
	}
	return fault.New(code, "The host refused to %s the pull request. Remove the cause and try again.%s", verb, r.said())
}

func (h *Host) render(text providers.PullRequestText, draft bool) Text {
	limit := limits.PullRequestBody
	if h.account.Kind == org.AzureDevOps {
		limit = limits.AzurePullRequestBody
	}
	title, body := text.Render(limit - len(seal("")))
	return Text{Title: title, Body: body + seal(body), Draft: draft}
}

func linked(pr change.PullRequest, err error) (change.PullRequest, error) {
	if err == nil && pr.Number == 0 {
		return change.PullRequest{}, explain("the host", ErrUnreadable)
	}
	pr.URL = webURL(pr.URL)
	pr.Author = providers.OneLine(pr.Author, limits.NameBytes)
	return pr, err
}

// PullRequest returns where a pull request stands.
func (h *Host) PullRequest(ctx context.Context, repository string, number int) (change.PullRequest, error) {
	return linked(on(ctx, h, repository, func(ctx context.Context, repo Repo) (change.PullRequest, error) {
		if pr, listed, err := h.fromList(ctx, repo, number); listed || err != nil {
			return pr, err
		}
		pr, _, err := h.adapter.Get(ctx, repo, number)
		return pr, err
	}))
}

// DescribePullRequest replaces the body of a pull request that is still open, if it is still all ours.
func (h *Host) DescribePullRequest(ctx context.Context, repository string, number int, text providers.PullRequestText) error {
	return h.whileOpen(ctx, repository, number, func(ctx context.Context, repo Repo, body string) error {
		if !sealIsWhole(body) {
			return nil
		}
		return declined("change", h.adapter.Describe(ctx, repo, number, h.render(text, false).Body))
	})
}

// ClosePullRequest closes a pull request. One that is merged or closed stays as it is.
func (h *Host) ClosePullRequest(ctx context.Context, repository string, number int) error {
	return h.whileOpen(ctx, repository, number, func(ctx context.Context, repo Repo, _ string) error {
		return declined("close", h.adapter.Close(ctx, repo, number))
	})
}

func (h *Host) whileOpen(ctx context.Context, repository string, number int, edit func(ctx context.Context, repo Repo, body string) error) error {
	// An old copy of the body would not show that somebody has edited it since.
	_, err := on(providers.Fresh(ctx), h, repository, func(ctx context.Context, repo Repo) (change.PullRequest, error) {
		pr, body, err := h.adapter.Get(ctx, repo, number)
		pr, err = linked(pr, err)
		if err != nil || pr.State != change.PullRequestOpen {
			return pr, err
		}
		return pr, edit(ctx, repo, body)
	})
	return err
}
