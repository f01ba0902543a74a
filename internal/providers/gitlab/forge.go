package gitlab

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	gl "github.com/xanzy/go-gitlab"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/providers"
	"flightroom/internal/providers/adapterkit"
)

// Identify asks who the token is.
func (a *Adapter) Identify(ctx context.Context) (providers.Identity, error) {
	s, err := a.open(ctx, a.home)
	if err != nil {
		return providers.Identity{}, err
	}
	user, _, err := s.Users.CurrentUser()
	if err != nil {
		return providers.Identity{}, err
	}
	return providers.Identity{ID: strconv.Itoa(user.ID), Login: user.Username}, nil
}

// MayWrite reports whether the account is at least a Developer.
func (a *Adapter) MayWrite(ctx context.Context, repo adapterkit.Repo) (bool, error) {
	s, err := a.open(ctx, repo.Address)
	if err != nil {
		return false, err
	}
	project, _, err := s.Projects.GetProject(s.path, nil)
	if err != nil {
		return false, err
	}
	if p := project.Permissions; p != nil {
		if p.ProjectAccess != nil && p.ProjectAccess.AccessLevel >= gl.DeveloperPermissions || p.GroupAccess != nil && p.GroupAccess.AccessLevel >= gl.DeveloperPermissions {
			return true, nil
		}
	}
	// Those two leave out a group that the project is shared with, and the instance's administrators.
	user, _, err := s.Users.CurrentUser()
	if err != nil || user.IsAdmin {
		return err == nil, err
	}
	member, _, err := s.ProjectMembers.GetInheritedProjectMember(s.path, user.ID)
	return err == nil && member.AccessLevel >= gl.DeveloperPermissions, err
}

// OAuth returns where people sign in.
func (a *Adapter) OAuth(ctx context.Context, _ string) (providers.OAuth, error) {
	s, err := a.open(ctx, a.home)
	at := s.root.String() + "/oauth/"
	return providers.OAuth{AuthorizeURL: at + "authorize", TokenURL: at + "token", Scopes: []string{"api"}}, err
}

// NeedsApproval asks about approval rules, which can hold for an unprotected branch too, and about code owners.
func (a *Adapter) NeedsApproval(ctx context.Context, repo adapterkit.Repo, branch string) (bool, error) {
	protected, err := a.Protected(ctx, repo, branch)
	if err != nil {
		return false, err
	}
	s, err := a.open(ctx, repo.Address)
	if err != nil {
		return false, err
	}
	needed, err := s.hasApprovalRule(branch, protected)
	if err == nil && !needed && protected {
		needed, err = s.needsCodeOwners(branch)
	}
	// The free edition has no such rules, and answers as if it hid them.
	if adapterkit.Refused(err, http.StatusForbidden, http.StatusNotFound) {
		return protected, nil
	}
	return needed, err
}

func (s session) hasApprovalRule(branch string, protected bool) (bool, error) {
	rules, err := all(func(p gl.ListOptions) ([]*gl.ProjectApprovalRule, *gl.Response, error) {
		return s.Projects.GetProjectApprovalRules(s.path, new(gl.GetProjectApprovalRulesListsOptions(p)))
	})
	return slices.ContainsFunc(rules, func(rule *gl.ProjectApprovalRule) bool {
		switch {
		case rule.ApprovalsRequired == 0:
			return false
		case rule.AppliesToAllProtectedBranches:
			return protected
		}
		return len(rule.ProtectedBranches) == 0 || slices.ContainsFunc(rule.ProtectedBranches, func(b *gl.ProtectedBranch) bool { return covers(b, branch) })
	}), err
}

func (s session) needsCodeOwners(branch string) (bool, error) {
	rules, err := all(func(p gl.ListOptions) ([]*gl.ProtectedBranch, *gl.Response, error) {
		return s.ProtectedBranches.ListProtectedBranches(s.path, &gl.ListProtectedBranchesOptions{ListOptions: p})
	})
	return slices.ContainsFunc(rules, func(rule *gl.ProtectedBranch) bool { return rule.CodeOwnerApprovalRequired && covers(rule, branch) }), err
}

// Form returns the page for a new merge request.
func (*Adapter) Form(repo adapterkit.Repo, branch, base string, text adapterkit.Text) string {
	return repo.String() + "/-/merge_requests/new?" + url.Values{
		"merge_request[source_branch]": {branch}, "merge_request[target_branch]": {base},
		"merge_request[title]": {text.MarkedTitle(draftMark)}, "merge_request[description]": {text.Body},
	}.Encode()
}

// Votes joins approvals and the reviewers' states, which older versions lack.
func (a *Adapter) Votes(ctx context.Context, repo adapterkit.Repo, number int) (votes []adapterkit.Vote, err error) {
	s, err := a.open(ctx, repo.Address)
	if err != nil {
		return nil, err
	}
	approvals, _, err := s.MergeRequestApprovals.GetConfiguration(s.path, number)
	if err != nil {
		return nil, err
	}
	for _, approver := range approvals.ApprovedBy {
		votes = append(votes, adapterkit.Vote{Login: approver.User.Username, Verdict: adapterkit.Approved})
	}
	type reviewer struct {
		User  gl.BasicUser
		State string
	}
	reviewers, err := all(func(p gl.ListOptions) (page []reviewer, response *gl.Response, err error) {
		request, err := s.NewRequest(http.MethodGet, fmt.Sprintf("projects/%s/merge_requests/%d/reviewers", gl.PathEscape(s.path), number), p, nil)
		if err != nil {
			return nil, nil, err
		}
		response, err = s.Do(request, &page)
		return page, response, err
	})
	if err != nil && !adapterkit.Refused(err, http.StatusNotFound) {
		return nil, err
	}
	for _, r := range reviewers {
		if r.State == "requested_changes" {
			votes = append(votes, adapterkit.Vote{Login: r.User.Username, Verdict: adapterkit.ChangesRequested})
		}
	}
	return votes, nil
}

// AddLabel labels a merge request. GitLab creates a label that the project lacks.
func (a *Adapter) AddLabel(ctx context.Context, repo adapterkit.Repo, number int, label string) error {
	return a.edit(ctx, repo, number, &gl.UpdateMergeRequestOptions{AddLabels: &gl.LabelOptions{label}})
}

// RequestReview adds to the reviewers that there are. GitLab drops one that it will not take, and does not say so.
func (a *Adapter) RequestReview(ctx context.Context, repo adapterkit.Repo, number int, reviewer string) error {
	s, err := a.open(ctx, repo.Address)
	if err != nil {
		return err
	}
	users, _, err := s.Users.ListUsers(&gl.ListUsersOptions{Username: &reviewer})
	if err != nil {
		return err
	}
	if len(users) == 0 {
		return adapterkit.Unknown("user")
	}
	mr, _, err := s.MergeRequests.GetMergeRequest(s.path, number, nil)
	if err != nil {
		return err
	}
	var ids []int
	for _, present := range mr.Reviewers {
		ids = append(ids, present.ID)
	}
	mr, _, err = s.MergeRequests.UpdateMergeRequest(s.path, number, &gl.UpdateMergeRequestOptions{ReviewerIDs: new(append(ids, users[0].ID))})
	if err == nil && !slices.ContainsFunc(mr.Reviewers, func(u *gl.BasicUser) bool { return u.ID == users[0].ID }) {
		return fault.New(fault.Invalid, "GitLab left them out. They may not see the project, or its edition allows only one reviewer.")
	}
	return err
}

// Issue refuses a confidential one, which is for fewer people than may see a job.
func (a *Adapter) Issue(ctx context.Context, repo adapterkit.Repo, number int) (change.Issue, error) {
	s, err := a.open(ctx, repo.Address)
	if err != nil {
		return change.Issue{}, err
	}
	issue, _, err := s.Issues.GetIssue(s.path, number)
	if err != nil {
		return change.Issue{}, err
	}
	if issue.Confidential {
		return change.Issue{}, fault.New(fault.Invalid, "The issue is confidential, and more people can see a job. Put what the agent needs into a request instead.")
	}
	return change.Issue{URL: issue.WebURL, Title: issue.Title, Text: issue.Description}, nil
}

// Reply adds a note.
func (a *Adapter) Reply(ctx context.Context, repo adapterkit.Repo, thread providers.Thread, body string) error {
	s, err := a.open(ctx, repo.Address)
	if err != nil {
		return err
	}
	if thread.PullRequest {
		_, _, err = s.Notes.CreateMergeRequestNote(s.path, thread.Number, &gl.CreateMergeRequestNoteOptions{Body: &body})
		return err
	}
	_, _, err = s.Notes.CreateIssueNote(s.path, thread.Number, &gl.CreateIssueNoteOptions{Body: &body})
	return err
}
