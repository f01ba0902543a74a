package hosttest

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"strings"

	"flightroom/internal/providers"
)

// GiteaTeam is what only the real Gitea can do.
type GiteaTeam interface {
	Team
	// Hook has Gitea deliver every event of the repository.
	Hook(address, secret string)
	// Say comments on an issue or a pull request, and returns the comment's id.
	Say(number int, by Person, text string) int
	// Reword edits a comment.
	Reword(comment int, text string)
	// TryMerge reports whether Gitea lets somebody merge a pull request as it stands.
	TryMerge(number int, by Person) bool
}

// site is the API as the administrator, outside the repository.
func (r giteaRepo) site() rest {
	site := r.api
	site.base, _, _ = strings.Cut(site.base, "/repos/")
	return site
}

// by acts as a person in the browser would, with more rights than their token has.
func (r giteaRepo) by(p Person) rest {
	api := r.api
	api.authorization = basic(p.Login, giteaPassword())
	return api
}

// Join gives the token only the rights that a linked account needs.
func (r giteaRepo) Join(name string, mayWrite bool) Person {
	login := name + "-" + strings.ToLower(rand.Text()[:8])
	r.site().do(http.MethodPost, "/admin/users", object{"username": login, "email": login + "@example.test", "password": giteaPassword(), "must_change_password": false}, nil)
	var token struct{ SHA1 string }
	r.site().do(http.MethodPost, "/users/"+login+"/tokens", object{"name": "own", "scopes": []string{"write:repository", "read:user"}}, &token)
	r.api.do(http.MethodPut, "/collaborators/"+login, object{"permission": map[bool]string{true: "write", false: "read"}[mayWrite]}, nil)
	return Person{Login: login, Token: token.SHA1, Reviewer: login}
}

func (r giteaRepo) Demote(p Person) {
	r.api.do(http.MethodPut, "/collaborators/"+p.Login, object{"permission": "read"}, nil)
}

func (r giteaRepo) RequireApproval(branch string) {
	r.api.do(http.MethodPost, "/branch_protections", object{"rule_name": branch, "required_approvals": 1}, nil)
}

func (r giteaRepo) Review(number int, by Person, approve bool) bool {
	event := map[bool]string{true: "APPROVED", false: "REQUEST_CHANGES"}[approve]
	return r.by(by).try(http.MethodPost, fmt.Sprintf("/pulls/%d/reviews", number), object{"event": event, "body": "Reviewed."}, nil) == nil
}

func (r giteaRepo) OpenByHand(by Person, branch string) int {
	var pr struct{ Number int }
	// Gitea takes a moment to notice a new branch.
	err := eventually(func() error {
		return r.by(by).try(http.MethodPost, "/pulls", object{"head": branch, "base": "main", "title": "By hand"}, &pr)
	})
	if err != nil {
		r.api.tb.Fatal(err)
	}
	return pr.Number
}

func (r giteaRepo) TryMerge(number int, by Person) bool {
	var refusal error
	// Gitea puts off every merge until it has checked for conflicts.
	_ = eventually(func() error {
		refusal = r.by(by).try(http.MethodPost, fmt.Sprintf("/pulls/%d/merge", number), object{"Do": "merge"}, nil)
		if refusal != nil && strings.Contains(refusal.Error(), "try again later") {
			return refusal
		}
		return nil
	})
	return refusal == nil
}

func (r giteaRepo) AddLabel(name string) {
	r.api.do(http.MethodPost, "/labels", object{"name": name, "color": "#336699"}, nil)
}

func (r giteaRepo) Triage(number int) (labels, reviewers []string) {
	var pr struct {
		Labels    []struct{ Name string }
		Reviewers []struct{ Login string } `json:"requested_reviewers"`
	}
	r.api.do(http.MethodGet, fmt.Sprint("/pulls/", number), nil, &pr)
	for _, label := range pr.Labels {
		labels = append(labels, label.Name)
	}
	for _, reviewer := range pr.Reviewers {
		reviewers = append(reviewers, reviewer.Login)
	}
	return labels, reviewers
}

func (r giteaRepo) NewIssue(title, text string) (number int, page string) {
	var issue struct{ Number int }
	r.api.do(http.MethodPost, "/issues", object{"title": title, "body": text}, &issue)
	return issue.Number, fmt.Sprint(strings.TrimSuffix(r.url, ".git"), "/issues/", issue.Number)
}

func (r giteaRepo) Replies(thread providers.Thread) (replies []string) {
	var comments []struct {
		Body string
		User struct{ Login string }
	}
	r.api.do(http.MethodGet, fmt.Sprintf("/issues/%d/comments", thread.Number), nil, &comments)
	for _, comment := range comments {
		// The connection's account owns the repository.
		if strings.Contains(r.url, "/"+comment.User.Login+"/") {
			replies = append(replies, comment.Body)
		}
	}
	return replies
}

func (r giteaRepo) Hook(address, secret string) {
	r.api.do(http.MethodPost, "/hooks", object{
		"type": "gitea", "active": true, "events": []string{"push", "status", "issue_comment", "pull_request"},
		"config": object{"url": address, "content_type": "json", "secret": secret},
	}, nil)
}

func (r giteaRepo) Say(number int, by Person, text string) int {
	var comment struct{ ID int }
	r.by(by).do(http.MethodPost, fmt.Sprintf("/issues/%d/comments", number), object{"body": text}, &comment)
	return comment.ID
}

func (r giteaRepo) Reword(comment int, text string) {
	r.api.do(http.MethodPatch, fmt.Sprint("/issues/comments/", comment), object{"body": text}, nil)
}
