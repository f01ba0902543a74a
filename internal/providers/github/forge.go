package github

import (
	"context"
	"strconv"
	"strings"

	gh "github.com/google/go-github/v62/github"

	"flightroom/internal/domain/change"
	"flightroom/internal/providers"
	"flightroom/internal/providers/adapterkit"
)

// Identify asks who the token is. An App is nobody.
func (a *Adapter) Identify(ctx context.Context) (providers.Identity, error) {
	if a.app != nil {
		return providers.Identity{}, nil
	}
	user, _, err := a.as(a.own).Users.Get(ctx, "")
	return providers.Identity{ID: strconv.FormatInt(user.GetID(), 10), Login: user.GetLogin()}, err
}

// MayWrite reads the account's own rights from the repository. GitHub does not fill those in for an App.
func (a *Adapter) MayWrite(ctx context.Context, repo adapterkit.Repo) (bool, error) {
	s, err := a.open(ctx, repo)
	if err != nil || a.app != nil {
		return err == nil, err
	}
	found, _, err := s.Repositories.Get(ctx, s.owner, s.name)
	if err == nil && found.Permissions == nil {
		return false, adapterkit.ErrUnreadable
	}
	return found.GetPermissions()["push"], err
}

// OAuth returns where people sign in. The client of a GitHub App ignores the scope.
func (a *Adapter) OAuth(context.Context, string) (providers.OAuth, error) {
	at := a.home.Origin + "/login/oauth/"
	return providers.OAuth{AuthorizeURL: at + "authorize", TokenURL: at + "access_token", Scopes: []string{"repo"}}, nil
}

// Form returns the page that compares two branches.
func (*Adapter) Form(repo adapterkit.Repo, branch, base string, text adapterkit.Text) string {
	return adapterkit.CompareForm(repo, branch, base, text.Title, text.Body)
}

var verdicts = map[string]adapterkit.Verdict{"APPROVED": adapterkit.Approved, "CHANGES_REQUESTED": adapterkit.ChangesRequested, "DISMISSED": adapterkit.Dismissed}

// Votes leaves out strangers, who can review on a public repository.
func (a *Adapter) Votes(ctx context.Context, repo adapterkit.Repo, number int) (votes []adapterkit.Vote, err error) {
	s, err := a.open(ctx, repo)
	if err != nil {
		return nil, err
	}
	reviews, err := all(func(p gh.ListOptions) ([]*gh.PullRequestReview, *gh.Response, error) {
		return s.PullRequests.ListReviews(ctx, s.owner, s.name, number, &p)
	})
	belongs := s.standing(ctx)
	for _, review := range reviews {
		verdict, isVote := verdicts[review.GetState()]
		if !isVote {
			continue
		}
		counts, err := belongs(review.GetUser().GetLogin(), review.GetAuthorAssociation())
		if err != nil {
			return nil, err
		}
		if counts {
			votes = append(votes, adapterkit.Vote{Login: review.GetUser().GetLogin(), Verdict: verdict})
		}
	}
	return votes, err
}

// AddLabel labels a pull request. GitHub creates a label that the repository lacks.
func (a *Adapter) AddLabel(ctx context.Context, repo adapterkit.Repo, number int, label string) error {
	s, err := a.open(ctx, repo)
	if err != nil {
		return err
	}
	_, _, err = s.Issues.AddLabelsToIssue(ctx, s.owner, s.name, number, []string{label})
	return err
}

// RequestReview takes a login, or ORGANIZATION/TEAM.
func (a *Adapter) RequestReview(ctx context.Context, repo adapterkit.Repo, number int, reviewer string) error {
	s, err := a.open(ctx, repo)
	if err != nil {
		return err
	}
	asked := gh.ReviewersRequest{Reviewers: []string{reviewer}}
	if _, team, isTeam := strings.Cut(reviewer, "/"); isTeam {
		asked = gh.ReviewersRequest{TeamReviewers: []string{team}}
	}
	_, _, err = s.PullRequests.RequestReviewers(ctx, s.owner, s.name, number, asked)
	return err
}

// Issue returns an issue's words.
func (a *Adapter) Issue(ctx context.Context, repo adapterkit.Repo, number int) (change.Issue, error) {
	s, err := a.open(ctx, repo)
	if err != nil {
		return change.Issue{}, err
	}
	issue, _, err := s.Issues.Get(ctx, s.owner, s.name, number)
	if err != nil {
		return change.Issue{}, err
	}
	if issue.IsPullRequest() {
		return change.Issue{}, adapterkit.ErrNotAnIssue
	}
	return change.Issue{URL: issue.GetHTMLURL(), Title: issue.GetTitle(), Text: issue.GetBody()}, nil
}

// Reply comments on an issue or a pull request, which share their numbers.
func (a *Adapter) Reply(ctx context.Context, repo adapterkit.Repo, thread providers.Thread, body string) error {
	s, err := a.open(ctx, repo)
	if err != nil {
		return err
	}
	_, _, err = s.Issues.CreateComment(ctx, s.owner, s.name, thread.Number, &gh.IssueComment{Body: &body})
	return err
}
