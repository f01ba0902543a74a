package inbound_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"flightroom/internal/domain/org"
	"flightroom/internal/providers"
	"flightroom/internal/providers/inbound"
)

// The payloads are written from the hosts' documentation. Gitea's real ones are tested in server/journeys.

func signed(kind org.HostKind, secret, event, body string) http.Header {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(body))
	return map[org.HostKind]http.Header{
		org.GitHub:      {"X-Github-Event": {event}, "X-Hub-Signature-256": {fmt.Sprintf("sha256=%x", mac.Sum(nil))}},
		org.Gitea:       {"X-Gitea-Event": {event}, "X-Gitea-Signature": {fmt.Sprintf("%x", mac.Sum(nil))}},
		org.GitLab:      {"X-Gitlab-Token": {secret}},
		org.AzureDevOps: {"Authorization": {"Basic " + base64.StdEncoding.EncodeToString([]byte("hook:"+secret))}},
	}[kind]
}

func TestOnlyTheSecretVerifies(t *testing.T) {
	for _, kind := range []org.HostKind{org.GitHub, org.Gitea, org.GitLab, org.AzureDevOps} {
		receiver, _ := inbound.For(kind)
		verifies := func(stored string, header http.Header) bool { return receiver.Verify(stored, header, []byte("{}")) }
		if !verifies("right", signed(kind, "right", "", "{}")) {
			t.Errorf("%s refuses the right secret", kind)
		}
		if verifies("right", signed(kind, "wrong", "", "{}")) || verifies("right", http.Header{}) || verifies("", signed(kind, "", "", "{}")) {
			t.Errorf("%s takes a wrong, missing or empty secret", kind)
		}
	}
}

const (
	hubComment = `{"action":"created","repository":{"full_name":"Acme/App"},"issue":{"number":4,"pull_request":null},"comment":{"id":9,"body":"hi","user":{"id":7,"login":"ada","type":"User"}}}`
	labNote    = `{"object_kind":"note","project":{"web_url":"http://inner/acme/app"},"user":{"id":7,"username":"ada"},"merge_request":{"iid":4},
		"object_attributes":{"id":9,"note":"hi","noteable_type":"MergeRequest","action":"create","internal":false}}`
	azureComment = `{"eventType":"ms.vss-code.git-pullrequest-comment-event","resource":{"pullRequest":{"pullRequestId":4,"repository":{"name":"app","project":{"name":"Web Shop"}}},
		"comment":{"id":1,"content":"hi","author":{"id":"7","uniqueName":"ada"},"publishedDate":"T1","lastContentUpdatedDate":"T1"}}}`
	azureItem = `{"eventType":"workitem.commented","resource":{"id":4,"rev":2,"commentVersionRef":{"commentId":9,"version":1},
		"fields":{"System.TeamProject":"Web Shop","System.History":"<div>hi</div>","System.ChangedBy":"Ada <bob> <ada>"}}}`
)

func TestDeliveries(t *testing.T) {
	for _, test := range []struct {
		kind              org.HostKind
		event, body, want string
	}{
		{org.GitHub, "issue_comment", hubComment, "{7 ada} {4 false} hi"},
		{org.GitHub, "issue_comment", "payload=" + url.QueryEscape(hubComment), "{7 ada} {4 false} hi"},
		{org.Gitea, "issue_comment", strings.Replace(hubComment, "null", "{}", 1), "{7 ada} {4 true} hi"},
		{org.GitHub, "issue_comment", strings.Replace(hubComment, "created", "edited", 1), "look at   0"},
		{org.GitHub, "issue_comment", strings.Replace(hubComment, `"User"`, `"Bot"`, 1), "look at   0"},
		{org.GitHub, "check_run", `{"repository":{"full_name":"acme/app"},"check_run":{"head_sha":"c0"}}`, "look at  c0 0"},
		{org.GitHub, "push", `{"repository":{"full_name":"acme/other"},"ref":"refs/heads/main"}`, "elsewhere"},
		{org.GitLab, "", labNote, "{7 ada} {4 true} hi"},
		{org.GitLab, "", strings.Replace(labNote, `"create"`, `"update"`, 1), "look at   4"},
		{org.GitLab, "", strings.Replace(labNote, "false", "true", 1), "look at   4"},
		{org.GitLab, "", strings.Replace(labNote, "inner/", "inner/other/", 1), "elsewhere"},
		{org.GitLab, "", `{"object_kind":"pipeline","project":{"path_with_namespace":"acme/app"},"object_attributes":{"iid":88,"sha":"c0"}}`, "look at  c0 0"},
		{org.AzureDevOps, "", azureComment, "{7 ada} {4 true} hi"},
		{org.AzureDevOps, "", strings.Replace(azureComment, `"T1"}`, `"T2"}`, 1), "look at   4"},
		{org.AzureDevOps, "", azureItem, "{ ada} {4 false} hi"},
		{org.AzureDevOps, "", strings.Replace(azureItem, `"version":1`, `"version":2`, 1), "look at   0"},
		{org.AzureDevOps, "", `{"eventType":"git.pullrequest.updated","resource":{"pullRequestId":4,"sourceRefName":"refs/heads/b","repository":{"name":"app","project":{"name":"Web Shop"}}}}`, "look at b  4"},
		{org.AzureDevOps, "", `{"eventType":"build.complete","resource":{"id":3,"sourceBranch":"refs/pull/4/merge","project":{"name":"Web Shop"}}}`, "look at refs/pull/4/merge  4"},
	} {
		receiver, _ := inbound.For(test.kind)
		d, err := receiver.Decode(signed(test.kind, "", test.event, test.body), []byte(test.body))
		repository := providers.Address{Path: []string{"acme", "app.git"}}
		if test.kind == org.AzureDevOps {
			repository.Path = []string{"acme", "Web Shop", "_git", "app"}
		}
		got := fmt.Sprintf("look at %s %s %d", d.Branch, d.Commit, d.PullRequest)
		if c := d.Comment; c != nil {
			got = fmt.Sprintf("%v %v %s", c.Author, c.Thread, c.Text)
		}
		if !receiver.IsAbout(d, repository) {
			got = "elsewhere"
		}
		if got != test.want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", test.body, got, err, test.want)
		}
	}
}

func TestOnlyACommentThatStartsWithTheCommandAsks(t *testing.T) {
	const none = "(none)"
	for text, want := range map[string]string{
		"/flightroom add b": "add b", "\ufeff\r\n /Flightroom: add b\r\nand c": "add b\nand c", "/flightroom": "", "/flightroom b<!-- and c -->": "b",
		"> /flightroom add b": none, "    /flightroom add b": none, "`/flightroom` add b": none, "Try\n/flightroom add b": none, "/flightrooms": none, "": none,
		providers.PlainText("<blockquote>/flightroom add b</blockquote>"): none, providers.PlainText("<div>/flightroom&nbsp;add b</div>") + " ": "add b",
	} {
		got, asks := inbound.Comment{Text: text}.Request()
		if !asks {
			got = none
		}
		if got != want {
			t.Errorf("%q asks for %q", text, got)
		}
	}
}
