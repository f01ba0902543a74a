package inbound

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

	"flightroom/internal/providers"
)

type gitLab struct{}

func (gitLab) Events() []string {
	return []string{"Push events", "Comments", "Merge request events", "Pipeline events"}
}

func (gitLab) Verify(secret string, header http.Header, _ []byte) bool {
	return isSecret(secret, header.Get("X-Gitlab-Token"))
}

func (gitLab) IsAbout(d Delivery, repository providers.Address) bool {
	return samePath(d.Repository, repository.Path)
}

type gitLabPayload struct {
	Kind     string `json:"object_kind"`
	Ref, SHA string
	User     struct {
		ID       int64
		Username string
	}
	Project struct {
		Path   string `json:"path_with_namespace"`
		WebURL string `json:"web_url"`
	}
	Issue        struct{ IID int }
	MergeRequest struct{ IID int } `json:"merge_request"`
	Object       struct {
		ID                             int64
		IID                            int
		SHA, Note, Action              string
		System, Internal, Confidential bool
		AuthorID                       int64  `json:"author_id"`
		SourceBranch                   string `json:"source_branch"`
		On                             string `json:"noteable_type"`
		CreatedAt                      string `json:"created_at"`
		UpdatedAt                      string `json:"updated_at"`
		Position                       struct {
			Path string `json:"new_path"`
			Line int    `json:"new_line"`
		}
	} `json:"object_attributes"`
}

func (gitLab) Decode(_ http.Header, body []byte) (Delivery, error) {
	var p gitLabPayload
	if err := decode(body, &p); err != nil {
		return Delivery{}, err
	}
	d := Delivery{
		Event: p.Kind, Repository: p.Project.Path, Branch: cmp.Or(p.Object.SourceBranch, branchOf(p.Ref)), Pushed: p.Kind == "push",
		Commit: cmp.Or(p.Object.SHA, p.SHA), PullRequest: p.MergeRequest.IID,
	}
	// Only the address includes a relative root.
	if page, err := providers.ParseAddress(p.Project.WebURL); err == nil && len(page.Path) > 0 {
		d.Repository = strings.Join(page.Path, "/")
	}
	switch p.Kind {
	case "merge_request":
		d.PullRequest = p.Object.IID
	case "note":
		d.Comment = p.comment()
	}
	return d, nil
}

// comment leaves out an internal note, which is for fewer people than may see a job or our reply.
func (p gitLabPayload) comment() *Comment {
	note := p.Object
	// Older versions name no action.
	isNew := note.Action == "create" || note.Action == "" && note.CreatedAt == note.UpdatedAt
	thread, isThread := map[string]providers.Thread{"Issue": {Number: p.Issue.IID}, "MergeRequest": {Number: p.MergeRequest.IID, PullRequest: true}}[note.On]
	if !isNew || !isThread || note.System || note.Internal || note.Confidential {
		return nil
	}
	return &Comment{
		ID: fmt.Sprint("note/", note.ID), Author: providers.Identity{ID: fmt.Sprint(cmp.Or(note.AuthorID, p.User.ID)), Login: p.User.Username},
		Thread: thread, Text: note.Note, Path: note.Position.Path, Line: note.Position.Line,
	}
}
