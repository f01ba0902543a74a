package inbound

import (
	"bytes"
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"flightroom/internal/providers"
)

type gitHub struct{}

func (gitHub) Events() []string {
	return []string{"Issue comments", "Pull requests", "Pull request reviews", "Pull request review comments", "Pushes", "Statuses", "Check runs", "Workflow runs"}
}

func (gitHub) Verify(secret string, header http.Header, body []byte) bool {
	signature, ok := strings.CutPrefix(header.Get("X-Hub-Signature-256"), "sha256=")
	return ok && isSigned(secret, body, signature)
}

func (gitHub) Decode(header http.Header, body []byte) (Delivery, error) {
	return decodeHub(header.Get("X-GitHub-Event"), body)
}

func (gitHub) IsAbout(d Delivery, repository providers.Address) bool {
	return samePath(d.Repository, repository.Path[max(len(repository.Path)-2, 0):])
}

// gitea follows GitHub's payloads, and has headers of its own. Forgejo sends those too.
type gitea struct{ gitHub }

func (gitea) Events() []string {
	return []string{"Push", "Status", "Issue Comment", "Pull Request", "Pull Request Comment", "Pull Request Reviewed", "Pull Request Synchronized"}
}

func (gitea) Verify(secret string, header http.Header, body []byte) bool {
	return isSigned(secret, body, header.Get("X-Gitea-Signature"))
}

func (gitea) Decode(header http.Header, body []byte) (Delivery, error) {
	return decodeHub(header.Get("X-Gitea-Event"), body)
}

type hubRun struct {
	Commit string `json:"head_sha"`
}

type hubPayload struct {
	Action, Ref, SHA string
	Repository       struct {
		FullName string `json:"full_name"`
	}
	Issue struct {
		Number      int
		PullRequest *struct{} `json:"pull_request"`
	}
	PullRequest struct {
		Number int
		Head   struct{ Ref string }
	} `json:"pull_request"`
	Comment *struct {
		ID         int64
		Body, Path string
		Line       int
		User       struct {
			ID          int64
			Login, Type string
		}
	}
	CheckRun    hubRun `json:"check_run"`
	CheckSuite  hubRun `json:"check_suite"`
	WorkflowRun hubRun `json:"workflow_run"`
	WorkflowJob hubRun `json:"workflow_job"`
}

func decodeHub(event string, body []byte) (Delivery, error) {
	// GitHub's form for a new webhook starts out with this encoding.
	if bytes.HasPrefix(body, []byte("payload=")) {
		form, _ := url.ParseQuery(string(body)) // what does not parse is not JSON either
		body = []byte(form.Get("payload"))
	}
	var p hubPayload
	if err := decode(body, &p); err != nil {
		return Delivery{}, err
	}
	d := Delivery{
		Event: event, Repository: p.Repository.FullName, Branch: cmp.Or(p.PullRequest.Head.Ref, branchOf(p.Ref)), Pushed: event == "push",
		Commit: cmp.Or(p.SHA, p.CheckRun.Commit, p.CheckSuite.Commit, p.WorkflowRun.Commit, p.WorkflowJob.Commit), PullRequest: p.PullRequest.Number,
	}
	threads := map[string]providers.Thread{
		"issue_comment":               {Number: p.Issue.Number, PullRequest: p.Issue.PullRequest != nil},
		"pull_request_review_comment": {Number: p.PullRequest.Number, PullRequest: true},
	}
	thread, isComment := threads[event]
	if c := p.Comment; isComment && c != nil && p.Action == "created" && c.User.Type != "Bot" {
		d.Comment = &Comment{
			ID: fmt.Sprint(event, "/", c.ID), Author: providers.Identity{ID: fmt.Sprint(c.User.ID), Login: c.User.Login},
			Thread: thread, Text: c.Body, Path: c.Path, Line: c.Line,
		}
	}
	return d, nil
}
