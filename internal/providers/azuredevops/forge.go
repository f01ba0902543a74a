package azuredevops

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/microsoft/azure-devops-go-api/azuredevops/v7/git"
	"github.com/microsoft/azure-devops-go-api/azuredevops/v7/policy"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/providers"
	"flightroom/internal/providers/adapterkit"
)

// Identifiers that are the same in every installation.
const (
	gitPermissions    = "2e9eb7ed-3c0a-47d4-87c1-0ffdd275fd87"
	contribute        = "4"
	minimumReviewers  = "fa4e907d-c16b-4a4c-9dfa-4906e5d171dd"
	requiredReviewers = "fd2167ab-b0be-447a-8ec8-39368250530e"
	// entraResource is Azure DevOps as Microsoft Entra ID knows it.
	entraResource = "499b84ac-1321-427f-aa17-267ca6975798"
)

// rawCall is a request to one of the areas whose clients in the library would add megabytes to the program for one route each.
type rawCall struct {
	method, address string
	// version defaults to the one that Azure DevOps Server 2019 has.
	version     string
	body, reply any
}

func (s session) send(ctx context.Context, c rawCall) error {
	var body []byte
	if c.body != nil {
		body, _ = json.Marshal(c.body) // it holds only text
	}
	client := s.git.Client
	request, err := client.CreateRequestMessage(ctx, cmp.Or(c.method, http.MethodGet), c.address, cmp.Or(c.version, "5.0"), bytes.NewReader(body), "application/json", "application/json", nil)
	if err != nil {
		return err
	}
	response, err := client.SendRequest(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if c.reply == nil {
		return nil
	}
	return client.UnmarshalBody(response, c.reply)
}

func (s session) inProject(format string, args ...any) string {
	return s.collection.String() + "/" + url.PathEscape(*s.project) + fmt.Sprintf(format, args...)
}

func (s session) inPullRequest(number int, route string) string {
	return s.inProject("/_apis/git/repositories/%s/pullRequests/%d/%s", url.PathEscape(*s.name), number, route)
}

// Identify asks who the token is. The login is the address that the account signs in with.
func (a *Adapter) Identify(ctx context.Context) (providers.Identity, error) {
	s := a.at(a.home.At(a.home.Path[:providers.AzureCollection(a.home)]...), "")
	var found struct {
		AuthenticatedUser struct {
			ID                  string
			ProviderDisplayName string
			Properties          struct {
				Account struct {
					Value string `json:"$value"`
				}
			}
		}
	}
	err := s.send(ctx, rawCall{address: s.collection.String() + "/_apis/connectionData", version: "5.0-preview.1", reply: &found})
	user := found.AuthenticatedUser
	return providers.Identity{ID: strings.ToLower(user.ID), Login: cmp.Or(user.Properties.Account.Value, user.ProviderDisplayName)}, err
}

// MayWrite asks whether the account has the permission Contribute.
func (a *Adapter) MayWrite(ctx context.Context, repo adapterkit.Repo) (bool, error) {
	s := a.open(repo)
	repository, err := s.repository(ctx)
	if err != nil {
		return false, err
	}
	secured := url.Values{"tokens": {fmt.Sprintf("repoV2/%s/%s", value(value(repository.Project).Id), repository.Id)}}
	var answer struct{ Value []bool }
	err = s.send(ctx, rawCall{address: fmt.Sprintf("%s/_apis/permissions/%s/%s?%s", s.collection, gitPermissions, contribute, secured.Encode()), reply: &answer})
	if err == nil && len(answer.Value) != 1 {
		return false, adapterkit.ErrUnreadable
	}
	return err == nil && answer.Value[0], err
}

// OAuth returns Microsoft Entra ID, which only the hosted service signs in with.
func (a *Adapter) OAuth(_ context.Context, tenant string) (providers.OAuth, error) {
	if a.home.Host != "dev.azure.com" && !strings.HasSuffix(a.home.Host, ".visualstudio.com") {
		return providers.OAuth{}, fault.New(fault.Invalid, "Azure DevOps Server has no OAuth. Link your account with a personal access token.")
	}
	at := "https://login.microsoftonline.com/" + cmp.Or(tenant, "organizations") + "/oauth2/v2.0/"
	return providers.OAuth{AuthorizeURL: at + "authorize", TokenURL: at + "token", Scopes: []string{entraResource + "/.default", "offline_access"}}, nil
}

// NeedsApproval looks for a required policy about reviewers, or one that does not say what it is about.
func (a *Adapter) NeedsApproval(ctx context.Context, repo adapterkit.Repo, branch string) (bool, error) {
	policies, err := a.open(repo).policies(ctx, branch)
	return slices.ContainsFunc(policies, func(p policy.PolicyConfiguration) bool {
		kind := value(p.Type).Id
		return guardsBranch(p) && (kind == nil || kind.String() == minimumReviewers || kind.String() == requiredReviewers)
	}), err
}

// Form names only the branches. The page takes its title and description from the commit.
func (*Adapter) Form(repo adapterkit.Repo, branch, base string, _ adapterkit.Text) string {
	return repo.String() + "/pullrequestcreate?" + url.Values{"sourceRef": {branch}, "targetRef": {base}}.Encode()
}

// Votes counts "waiting for the author" as a request for changes. A group's vote only repeats a member's.
func (a *Adapter) Votes(ctx context.Context, repo adapterkit.Repo, number int) (votes []adapterkit.Vote, err error) {
	s := a.open(repo)
	pr, err := s.git.GetPullRequest(ctx, git.GetPullRequestArgs{Project: s.project, RepositoryId: s.name, PullRequestId: &number})
	for _, reviewer := range value(value(pr).Reviewers) {
		if value(reviewer.IsContainer) || value(reviewer.Vote) == 0 {
			continue
		}
		vote := adapterkit.Vote{Login: cmp.Or(value(reviewer.UniqueName), value(reviewer.DisplayName)), Verdict: adapterkit.Approved}
		if *reviewer.Vote < 0 {
			vote.Verdict = adapterkit.ChangesRequested
		}
		votes = append(votes, vote)
	}
	return votes, err
}

// AddLabel tags a pull request.
func (a *Adapter) AddLabel(ctx context.Context, repo adapterkit.Repo, number int, label string) error {
	s := a.open(repo)
	return s.send(ctx, rawCall{method: http.MethodPost, address: s.inPullRequest(number, "labels"), version: "5.0-preview.1", body: map[string]string{"name": label}})
}

var guid = regexp.MustCompile(`^[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$`)

// RequestReview takes the id of a person or a group. The hosted service looks
// names up only on another origin, to which no token of ours travels.
func (a *Adapter) RequestReview(ctx context.Context, repo adapterkit.Repo, number int, reviewer string) error {
	if !guid.MatchString(reviewer) {
		return fault.New(fault.Invalid, "Azure DevOps takes a reviewer only by the id of their identity, which is a GUID.")
	}
	s := a.open(repo)
	return s.send(ctx, rawCall{method: http.MethodPut, address: s.inPullRequest(number, "reviewers/"+reviewer), body: map[string]int{"vote": 0}})
}

// Issue returns a work item of the repository's project. A bug has its words in other fields than a story.
func (a *Adapter) Issue(ctx context.Context, repo adapterkit.Repo, number int) (change.Issue, error) {
	s := a.open(repo)
	var item struct {
		Fields struct {
			Project     string `json:"System.TeamProject"`
			Title       string `json:"System.Title"`
			Description string `json:"System.Description"`
			Steps       string `json:"Microsoft.VSTS.TCM.ReproSteps"`
			Criteria    string `json:"Microsoft.VSTS.Common.AcceptanceCriteria"`
		}
	}
	if err := s.send(ctx, rawCall{address: s.inProject("/_apis/wit/workitems/%d", number), reply: &item}); err != nil {
		return change.Issue{}, err
	}
	fields := item.Fields
	// Numbers run through the whole organization, and the route finds another project's too.
	if fields.Project != "" && !strings.EqualFold(fields.Project, *s.project) {
		return change.Issue{}, adapterkit.NewRefusal(http.StatusNotFound, "")
	}
	text := providers.PlainText(strings.Join([]string{fields.Description, fields.Steps, fields.Criteria}, "\n\n"))
	return change.Issue{URL: s.inProject("/_workitems/edit/%d", number), Title: fields.Title, Text: text}, nil
}

// Reply starts a thread that is closed from the start, so that it holds up no merge, or comments on a work item.
func (a *Adapter) Reply(ctx context.Context, repo adapterkit.Repo, thread providers.Thread, body string) error {
	s := a.open(repo)
	if !thread.PullRequest {
		return s.send(ctx, rawCall{
			method: http.MethodPost, address: s.inProject("/_apis/wit/workItems/%d/comments", thread.Number), version: "5.1-preview.3",
			body: map[string]string{"text": providers.HTML(adapterkit.Unsealed(body))},
		})
	}
	_, err := s.git.CreateThread(ctx, git.CreateThreadArgs{
		Project: s.project, RepositoryId: s.name, PullRequestId: &thread.Number,
		CommentThread: &git.GitPullRequestCommentThread{Status: &git.CommentThreadStatusValues.Closed, Comments: &[]git.Comment{{Content: &body}}},
	})
	return err
}
