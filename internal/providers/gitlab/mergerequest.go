package gitlab

import (
	"cmp"
	"context"

	gl "github.com/xanzy/go-gitlab"

	"flightroom/internal/domain/change"
	"flightroom/internal/providers/adapterkit"
)

const draftMark = "Draft: "

func pullRequest(mr *gl.MergeRequest) change.PullRequest {
	if mr == nil {
		return change.PullRequest{}
	}
	// "locked" is a merge under way, and so still open.
	state := change.PullRequestOpen
	switch mr.State {
	case "merged":
		state = change.PullRequestMerged
	case "closed":
		state = change.PullRequestClosed
	}
	author := cmp.Or(mr.Author, &gl.BasicUser{})
	return change.PullRequest{
		Number: mr.IID, URL: mr.WebURL, State: state, Draft: mr.Draft || mr.WorkInProgress,
		Branch: mr.SourceBranch, Base: mr.TargetBranch, Head: mr.SHA, Author: author.Username,
	}
}

// Find returns the branch's open merge requests.
func (a *Adapter) Find(ctx context.Context, repo adapterkit.Repo, branch, _ string) (open []change.PullRequest, err error) {
	s, err := a.open(ctx, repo.Address)
	if err != nil {
		return nil, err
	}
	found, _, err := s.MergeRequests.ListProjectMergeRequests(s.path, &gl.ListProjectMergeRequestsOptions{SourceBranch: &branch, State: new("opened")})
	for _, mr := range found {
		if mr.SourceProjectID == mr.TargetProjectID {
			open = append(open, pullRequest(mr))
		}
	}
	return open, err
}

// ListOpen returns a page of the open merge requests.
func (a *Adapter) ListOpen(ctx context.Context, repo adapterkit.Repo, n int) (open []change.PullRequest, next int, err error) {
	s, err := a.open(ctx, repo.Address)
	if err != nil {
		return nil, 0, err
	}
	found, response, err := s.MergeRequests.ListProjectMergeRequests(s.path, &gl.ListProjectMergeRequestsOptions{State: new("opened"), ListOptions: page(n)})
	if err != nil {
		return nil, 0, err
	}
	for _, mr := range found {
		open = append(open, pullRequest(mr))
	}
	return open, response.NextPage, nil
}

// Create opens a merge request whose branch is removed when it merges.
func (a *Adapter) Create(ctx context.Context, repo adapterkit.Repo, branch, base string, text adapterkit.Text) (change.PullRequest, error) {
	s, err := a.open(ctx, repo.Address)
	if err != nil {
		return change.PullRequest{}, err
	}
	mr, _, err := s.MergeRequests.CreateMergeRequest(s.path, &gl.CreateMergeRequestOptions{
		SourceBranch: &branch, TargetBranch: &base, Title: new(text.MarkedTitle(draftMark)), Description: &text.Body, RemoveSourceBranch: new(true),
	})
	return pullRequest(mr), err
}

// Get returns a merge request and its body.
func (a *Adapter) Get(ctx context.Context, repo adapterkit.Repo, number int) (change.PullRequest, string, error) {
	s, err := a.open(ctx, repo.Address)
	if err != nil {
		return change.PullRequest{}, "", err
	}
	mr, _, err := s.MergeRequests.GetMergeRequest(s.path, number, nil)
	if err != nil {
		return change.PullRequest{}, "", err
	}
	return pullRequest(mr), mr.Description, nil
}

// Describe replaces the body.
func (a *Adapter) Describe(ctx context.Context, repo adapterkit.Repo, number int, body string) error {
	return a.edit(ctx, repo, number, &gl.UpdateMergeRequestOptions{Description: &body})
}

// Close closes a merge request.
func (a *Adapter) Close(ctx context.Context, repo adapterkit.Repo, number int) error {
	return a.edit(ctx, repo, number, &gl.UpdateMergeRequestOptions{StateEvent: new("close")})
}

func (a *Adapter) edit(ctx context.Context, repo adapterkit.Repo, number int, edit *gl.UpdateMergeRequestOptions) error {
	s, err := a.open(ctx, repo.Address)
	if err != nil {
		return err
	}
	_, _, err = s.MergeRequests.UpdateMergeRequest(s.path, number, edit)
	return err
}

// Comments returns members' notes that are not resolved. Internal ones are for fewer people than may see a job.
func (a *Adapter) Comments(ctx context.Context, repo adapterkit.Repo, number int) (comments []change.Comment, err error) {
	s, err := a.open(ctx, repo.Address)
	if err != nil {
		return nil, err
	}
	discussions, err := all(func(p gl.ListOptions) ([]*gl.Discussion, *gl.Response, error) {
		return s.Discussions.ListMergeRequestDiscussions(s.path, number, new(gl.ListMergeRequestDiscussionsOptions(p)))
	})
	if err != nil {
		return nil, err
	}
	standing := adapterkit.Standing(s.isPrivate, s.isMember)
	for _, discussion := range discussions {
		for _, note := range discussion.Notes {
			if note.System || note.Resolved || note.Internal || note.Confidential {
				continue
			}
			counts, err := standing(note.Author.ID)
			if err != nil {
				return nil, err
			}
			if !counts {
				continue
			}
			comment := change.Comment{Author: note.Author.Username, Text: note.Body}
			if at := note.Position; at != nil {
				comment.Path = cmp.Or(at.NewPath, at.OldPath)
				comment.Line = cmp.Or(at.NewLine, at.OldLine)
			}
			comments = append(comments, comment)
		}
	}
	return comments, nil
}

func (s session) isPrivate() (bool, error) {
	project, _, err := s.Projects.GetProject(s.path, nil)
	return err == nil && project.Visibility == gl.PrivateVisibility, err
}

func (s session) isMember(user int) (bool, error) {
	member, _, err := s.ProjectMembers.GetInheritedProjectMember(s.path, user)
	return err == nil && member.AccessLevel >= gl.GuestPermissions, err
}
