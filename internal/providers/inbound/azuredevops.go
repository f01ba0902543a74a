package inbound

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"flightroom/internal/providers"
)

// azure spells a repository as PROJECT/NAME. A work item has only the project.
type azure struct{}

func (azure) Events() []string {
	return []string{"Code pushed", "Pull request created", "Pull request updated", "Pull request commented on", "Work item commented on", "Build completed"}
}

// Verify takes the secret as the password of basic authentication, since a service hook signs nothing.
func (azure) Verify(secret string, header http.Header, _ []byte) bool {
	_, password, _ := (&http.Request{Header: header}).BasicAuth()
	return isSecret(secret, password)
}

func (azure) IsAbout(d Delivery, repository providers.Address) bool {
	project, name, _ := strings.Cut(d.Repository, "/")
	ours := providers.AzureProject(repository)
	return strings.EqualFold(project, ours[len(ours)-1]) && (name == "" || strings.EqualFold(name, repository.Path[len(repository.Path)-1]))
}

type azureRepository struct {
	Name    string
	Project struct{ Name string }
}

type azurePullRequest struct {
	Repository    azureRepository
	PullRequestID int
	SourceRefName string
}

// azureIdentity is an object, or in a work item's fields the text "Name <address>".
type azureIdentity struct{ ID, UniqueName string }

var lastAddress = regexp.MustCompile(`<([^<>]+)>$`)

func (i *azureIdentity) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) == nil {
		if found := lastAddress.FindStringSubmatch(text); found != nil {
			i.UniqueName = found[1]
		}
		return nil
	}
	type plain azureIdentity
	return json.Unmarshal(data, (*plain)(i))
}

func (i azureIdentity) identity() providers.Identity {
	return providers.Identity{ID: strings.ToLower(i.ID), Login: i.UniqueName}
}

type azureResource struct {
	azurePullRequest
	PullRequest azurePullRequest
	RefUpdates  []struct{ Name string }

	// These are a build's.
	SourceVersion, SourceBranch string
	Project                     struct{ Name string }

	Comment struct {
		ID                                    int
		Content, CommentType                  string
		IsDeleted                             bool
		Author                                azureIdentity
		PublishedDate, LastContentUpdatedDate string
	}

	// These are a work item's.
	ID, Rev           int
	CommentVersionRef struct{ CommentID, Version int }
	Fields            struct {
		Project   string        `json:"System.TeamProject"`
		History   string        `json:"System.History"`
		ChangedBy azureIdentity `json:"System.ChangedBy"`
	}
}

func (azure) Decode(_ http.Header, body []byte) (Delivery, error) {
	var p struct {
		EventType string
		Resource  azureResource
	}
	if err := decode(body, &p); err != nil {
		return Delivery{}, err
	}
	r := p.Resource
	pr := cmp.Or(r.PullRequest, r.azurePullRequest)
	d := Delivery{
		Event: p.EventType, Repository: cmp.Or(pr.Repository.Project.Name, r.Project.Name, r.Fields.Project) + "/" + pr.Repository.Name,
		Branch: branchOf(cmp.Or(pr.SourceRefName, r.SourceBranch)), Commit: r.SourceVersion, PullRequest: pr.PullRequestID,
	}
	switch p.EventType {
	case "git.push":
		d.Pushed = len(r.RefUpdates) > 0
		if d.Pushed {
			d.Branch = branchOf(r.RefUpdates[0].Name)
		}
	case "build.complete":
		// A pull request's build runs on a merge commit.
		_, _ = fmt.Sscanf(r.SourceBranch, "refs/pull/%d/merge", &d.PullRequest)
	case "ms.vss-code.git-pullrequest-comment-event":
		d.Comment = r.onPullRequest()
	case "workitem.commented":
		d.Comment = r.onWorkItem()
	}
	return d, nil
}

// onPullRequest tells an edit by its time, as both come as the same event.
func (r azureResource) onPullRequest() *Comment {
	c := r.Comment
	if c.IsDeleted || c.CommentType == "system" || cmp.Or(c.LastContentUpdatedDate, c.PublishedDate) != c.PublishedDate {
		return nil
	}
	number := r.PullRequest.PullRequestID
	return &Comment{
		// Comments are numbered anew in each thread.
		ID:     fmt.Sprint("pull/", number, "/", c.ID, "/", c.PublishedDate),
		Author: c.Author.identity(), Thread: providers.Thread{Number: number, PullRequest: true}, Text: c.Content,
	}
}

func (r azureResource) onWorkItem() *Comment {
	if r.CommentVersionRef.Version > 1 {
		return nil
	}
	return &Comment{
		ID:     fmt.Sprint("item/", r.ID, "/", cmp.Or(r.CommentVersionRef.CommentID, r.Rev)),
		Author: r.Fields.ChangedBy.identity(), Thread: providers.Thread{Number: r.ID}, Text: providers.PlainText(r.Fields.History),
	}
}
