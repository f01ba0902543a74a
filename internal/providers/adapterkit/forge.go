package adapterkit

import (
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/limits"
	"flightroom/internal/providers"
)

// ForgeAdapter is the part of a host's dialect with which Host meets providers.Forge.
type ForgeAdapter interface {
	Identify(ctx context.Context) (providers.Identity, error)
	MayWrite(ctx context.Context, repo Repo) (bool, error)
	OAuth(ctx context.Context, tenant string) (providers.OAuth, error)

	NeedsApproval(ctx context.Context, repo Repo, branch string) (bool, error)
	Form(repo Repo, branch, base string, text Text) string
	// Votes lists the verdicts that count, oldest first.
	Votes(ctx context.Context, repo Repo, number int) ([]Vote, error)
	AddLabel(ctx context.Context, repo Repo, number int, label string) error
	RequestReview(ctx context.Context, repo Repo, number int, reviewer string) error

	Issue(ctx context.Context, repo Repo, number int) (change.Issue, error)
	Reply(ctx context.Context, repo Repo, thread providers.Thread, body string) error
}

// Verdict is what a reviewer last said.
type Verdict int

// The verdicts.
const (
	Dismissed Verdict = iota
	Approved
	ChangesRequested
)

// Vote is one review.
type Vote struct {
	Login   string
	Verdict Verdict
}

// ErrNotAnIssue is for hosts on which issues and pull requests share their numbers.
var ErrNotAnIssue = fault.New(fault.Invalid, "That number is a pull request's. Give the address of an issue.")

// Unknown is a label or a reviewer that a host would pass over in silence.
func Unknown(what string) error {
	return NewRefusal(http.StatusUnprocessableEntity, "It has no such "+what+".")
}

// Identify returns whose account it is.
func (h *Host) Identify(ctx context.Context) (who providers.Identity, err error) {
	err = h.call(ctx, func(ctx context.Context) error {
		who, err = h.adapter.Identify(ctx)
		return err
	})
	who.Login = providers.OneLine(who.Login, limits.NameBytes)
	return who, err
}

// MayWrite always asks the host, so that a right which was taken away counts at once.
func (h *Host) MayWrite(ctx context.Context, repository string) (bool, error) {
	return on(providers.Fresh(ctx), h, repository, func(ctx context.Context, repo Repo) (bool, error) {
		may, err := h.adapter.MayWrite(ctx, repo)
		if Refused(err, http.StatusForbidden, http.StatusNotFound) {
			return false, nil
		}
		return may, err
	})
}

// OAuth returns where people sign in.
func (h *Host) OAuth(ctx context.Context, tenant string) (found providers.OAuth, err error) {
	err = h.call(ctx, func(ctx context.Context) error {
		found, err = h.adapter.OAuth(ctx, tenant)
		return err
	})
	return found, err
}

// NeedsApproval reports whether a merge into the branch needs somebody's approval, or may.
func (h *Host) NeedsApproval(ctx context.Context, repository, branch string) (bool, error) {
	return on(providers.Fresh(ctx), h, repository, func(ctx context.Context, repo Repo) (bool, error) {
		return h.adapter.NeedsApproval(ctx, repo, branch)
	})
}

// Form cuts the body until the address fits. The body is sealed, so the whole of it can follow once the pull request is found.
func (h *Host) Form(ctx context.Context, repository string, pr providers.NewPullRequest) (string, error) {
	return on(ctx, h, repository, func(_ context.Context, repo Repo) (string, error) {
		for limit := limits.FormAddressBytes; ; limit = limit * 3 / 4 {
			title, body := pr.Text.Render(limit)
			address := h.adapter.Form(repo, pr.Branch, pr.Base, Text{Title: title, Body: body + seal(body), Draft: pr.Draft})
			if len(address) <= limits.FormAddressBytes || body == "" {
				return address, nil
			}
		}
	})
}

// CompareForm is the address of the form as GitHub and Gitea have it.
func CompareForm(repo Repo, branch, base, title, body string) string {
	page := repo.At(slices.Concat(repo.Path, []string{"compare", base + "..." + branch})...)
	return page.String() + "?" + url.Values{"expand": {"1"}, "title": {title}, "body": {body}}.Encode()
}

// FindPullRequests returns a branch's open pull requests.
func (h *Host) FindPullRequests(ctx context.Context, repository, branch, base string) ([]change.PullRequest, error) {
	return on(ctx, h, repository, func(ctx context.Context, repo Repo) ([]change.PullRequest, error) {
		open, err := h.adapter.Find(ctx, repo, branch, base)
		for i := 0; i < len(open) && err == nil; i++ {
			open[i], err = linked(open[i], nil)
		}
		return open, err
	})
}

// Reviews keeps each person's latest verdict.
func (h *Host) Reviews(ctx context.Context, repository string, number int) (reviews change.Reviews, err error) {
	votes, err := on(ctx, h, repository, func(ctx context.Context, repo Repo) ([]Vote, error) { return h.adapter.Votes(ctx, repo, number) })
	latest := map[string]Verdict{}
	for _, vote := range votes {
		latest[providers.OneLine(vote.Login, limits.NameCharacters)] = vote.Verdict
	}
	for _, login := range slices.Sorted(maps.Keys(latest)) {
		switch latest[login] {
		case Approved:
			reviews.ApprovedBy = append(reviews.ApprovedBy, login)
		case ChangesRequested:
			reviews.ChangesRequestedBy = append(reviews.ChangesRequestedBy, login)
		}
	}
	return reviews, err
}

// AddLabel labels a pull request.
func (h *Host) AddLabel(ctx context.Context, repository string, number int, label string) error {
	return h.write(ctx, repository, func(ctx context.Context, repo Repo) error { return h.adapter.AddLabel(ctx, repo, number, label) })
}

// RequestReview asks one person or team for a review.
func (h *Host) RequestReview(ctx context.Context, repository string, number int, reviewer string) error {
	return h.write(ctx, repository, func(ctx context.Context, repo Repo) error {
		return h.adapter.RequestReview(ctx, repo, number, reviewer)
	})
}

// Reply adds a sealed comment, by which Comments knows it for ours.
func (h *Host) Reply(ctx context.Context, repository string, thread providers.Thread, text string) error {
	body := h.render(providers.PullRequestText{Body: text}, false).Body
	return h.write(ctx, repository, func(ctx context.Context, repo Repo) error { return h.adapter.Reply(ctx, repo, thread, body) })
}

// write gives a host's objection to what was written in the host's own words.
func (h *Host) write(ctx context.Context, repository string, operation func(context.Context, Repo) error) error {
	_, err := on(providers.Fresh(ctx), h, repository, func(ctx context.Context, repo Repo) (struct{}, error) {
		return struct{}{}, objection(operation(ctx, repo))
	})
	return err
}

// Issue returns an issue as printable text of bounded length.
func (h *Host) Issue(ctx context.Context, repository string, number int) (change.Issue, error) {
	issue, err := on(providers.Fresh(ctx), h, repository, func(ctx context.Context, repo Repo) (change.Issue, error) {
		issue, err := h.adapter.Issue(ctx, repo, number)
		if Refused(err, http.StatusNotFound, http.StatusGone) {
			return issue, fault.New(fault.Invalid, "%s has no issue %d, or hides it from the connection's token.", repo.Name, number)
		}
		if err == nil && strings.TrimSpace(issue.Title) == "" {
			return issue, ErrUnreadable
		}
		return issue, err
	})
	return change.Issue{
		Number: number, URL: webURL(issue.URL), Title: providers.OneLine(issue.Title, limits.PullRequestTitle),
		Text: providers.Shown(redact(issue.Text, h.account.Token)),
	}, err
}
