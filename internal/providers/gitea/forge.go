package gitea

import (
	"context"
	"net/http"
	"slices"
	"strconv"
	"strings"

	sdk "code.gitea.io/sdk/gitea"

	"flightroom/internal/domain/change"
	"flightroom/internal/providers"
	"flightroom/internal/providers/adapterkit"
)

// Identify asks who the token is.
func (a *Adapter) Identify(ctx context.Context) (providers.Identity, error) {
	s, err := a.open(ctx)
	if err != nil {
		return providers.Identity{}, err
	}
	user, _, err := s.GetMyUserInfo()
	if err != nil {
		return providers.Identity{}, err
	}
	return providers.Identity{ID: strconv.FormatInt(user.ID, 10), Login: user.UserName}, nil
}

// MayWrite reads the account's own rights from the repository.
func (a *Adapter) MayWrite(ctx context.Context, repo adapterkit.Repo) (bool, error) {
	s, err := a.open(ctx)
	if err != nil {
		return false, err
	}
	found, _, err := s.GetRepo(repo.Owner(), repo.Name)
	if err != nil {
		return false, err
	}
	if found.Permissions == nil {
		return false, adapterkit.ErrUnreadable
	}
	return found.Permissions.Push, nil
}

// OAuth returns where people sign in.
func (a *Adapter) OAuth(ctx context.Context, _ string) (providers.OAuth, error) {
	s, err := a.open(ctx)
	at := s.root.String() + "/login/oauth/"
	return providers.OAuth{AuthorizeURL: at + "authorize", TokenURL: at + "access_token", Scopes: []string{"write:repository", "read:user"}}, err
}

// NeedsApproval reads the branch's own count, which every reader is shown.
func (a *Adapter) NeedsApproval(ctx context.Context, repo adapterkit.Repo, branch string) (bool, error) {
	found, err := a.branch(ctx, repo, branch)
	if err != nil {
		return false, err
	}
	return found.RequiredApprovals > 0, nil
}

// Form returns the page that compares two branches.
func (*Adapter) Form(repo adapterkit.Repo, branch, base string, text adapterkit.Text) string {
	return adapterkit.CompareForm(repo, branch, base, text.MarkedTitle(draftMark), text.Body)
}

var verdicts = map[sdk.ReviewStateType]adapterkit.Verdict{sdk.ReviewStateApproved: adapterkit.Approved, sdk.ReviewStateRequestChanges: adapterkit.ChangesRequested}

// Votes leaves out strangers, who can review on a public repository.
func (a *Adapter) Votes(ctx context.Context, repo adapterkit.Repo, number int) (votes []adapterkit.Vote, err error) {
	s, err := a.open(ctx)
	if err != nil {
		return nil, err
	}
	reviews, err := all(func(p sdk.ListOptions) ([]*sdk.PullReview, *sdk.Response, error) {
		return s.ListPullReviews(repo.Owner(), repo.Name, int64(number), sdk.ListPullReviewsOptions{ListOptions: p})
	})
	standing := s.standing(repo)
	for _, review := range reviews {
		verdict, isVote := verdicts[review.State]
		if !isVote {
			continue
		}
		if review.Dismissed {
			verdict = adapterkit.Dismissed
		}
		counts, err := standing(username(review.Reviewer))
		if err != nil {
			return nil, err
		}
		if counts || review.Official {
			votes = append(votes, adapterkit.Vote{Login: username(review.Reviewer), Verdict: verdict})
		}
	}
	return votes, err
}

// AddLabel finds the label's number, among the repository's labels and its organization's.
func (a *Adapter) AddLabel(ctx context.Context, repo adapterkit.Repo, number int, label string) error {
	s, err := a.open(ctx)
	if err != nil {
		return err
	}
	isWanted := func(l *sdk.Label) bool { return strings.EqualFold(l.Name, label) }
	labels, err := all(func(p sdk.ListOptions) ([]*sdk.Label, *sdk.Response, error) {
		return s.ListRepoLabels(repo.Owner(), repo.Name, sdk.ListLabelsOptions{ListOptions: p})
	})
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(labels, isWanted) {
		labels, err = all(func(p sdk.ListOptions) ([]*sdk.Label, *sdk.Response, error) {
			return s.ListOrgLabels(repo.Owner(), sdk.ListOrgLabelsOptions{ListOptions: p})
		})
	}
	if err != nil && !adapterkit.Refused(err, http.StatusForbidden, http.StatusNotFound) {
		return err
	}
	found := slices.IndexFunc(labels, isWanted)
	if found < 0 {
		return adapterkit.Unknown("label")
	}
	_, _, err = s.AddIssueLabels(repo.Owner(), repo.Name, int64(number), sdk.IssueLabelsOption{Labels: []int64{labels[found].ID}})
	return err
}

// RequestReview takes a login, or ORGANIZATION/TEAM.
func (a *Adapter) RequestReview(ctx context.Context, repo adapterkit.Repo, number int, reviewer string) error {
	s, err := a.open(ctx)
	if err != nil {
		return err
	}
	asked := sdk.PullReviewRequestOptions{Reviewers: []string{reviewer}}
	if _, team, isTeam := strings.Cut(reviewer, "/"); isTeam {
		asked = sdk.PullReviewRequestOptions{TeamReviewers: []string{team}}
	}
	_, err = s.CreateReviewRequests(repo.Owner(), repo.Name, int64(number), asked)
	return err
}

// Issue returns an issue's words.
func (a *Adapter) Issue(ctx context.Context, repo adapterkit.Repo, number int) (change.Issue, error) {
	s, err := a.open(ctx)
	if err != nil {
		return change.Issue{}, err
	}
	issue, _, err := s.GetIssue(repo.Owner(), repo.Name, int64(number))
	if err != nil {
		return change.Issue{}, err
	}
	if issue.PullRequest != nil {
		return change.Issue{}, adapterkit.ErrNotAnIssue
	}
	return change.Issue{URL: issue.HTMLURL, Title: issue.Title, Text: issue.Body}, nil
}

// Reply comments on an issue or a pull request, which share their numbers.
func (a *Adapter) Reply(ctx context.Context, repo adapterkit.Repo, thread providers.Thread, body string) error {
	s, err := a.open(ctx)
	if err != nil {
		return err
	}
	_, _, err = s.CreateIssueComment(repo.Owner(), repo.Name, int64(thread.Number), sdk.CreateIssueCommentOption{Body: body})
	return err
}
