package journeys

import (
	"net/http"
	"strings"
	"testing"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/testkit/gittest"
	"flightroom/internal/testkit/hosttest"
	"flightroom/internal/testkit/llmtest"
	"flightroom/internal/testkit/servertest"
)

func TestEverySettingRefusesAStaleWrite(t *testing.T) {
	w := start(t, nil)
	w.Member("kim@example.test", org.Viewer)
	w.Owner.OK("POST /connections", body{"name": "spare", "provider": "git", "url": "https://git.example.test"})
	w.Owner.OK("POST "+project+"/automations", body{"name": "tidy", "request": "Tidy up", "schedule": "@monthly"})
	hosts, hook := body{"hosts": []string{"chat.example.test"}}, body{"url": "https://chat.example.test/1"}
	w.Owner.OK("PUT /webhook-hosts", hosts)
	w.Owner.OK("PUT "+project+"/webhook", hook)
	for _, setting := range []struct {
		write     string
		body      body
		removable bool
	}{
		{"PUT /policy", body{}, false},
		{"PUT /me/policy", body{}, false},
		{"PUT " + project + "/policy", body{}, false},
		{"PUT " + project + "/ais", body{"ais": nil}, false},
		{"PUT /webhook-hosts", hosts, false},
		{"PUT " + project + "/webhook", hook, true},
		{"PATCH " + project + "/automations/tidy", body{"pull_request": false}, true},
		{"PUT " + project + "/members/kim@example.test", body{"role": "editor"}, true},
		{"PATCH /users/kim@example.test", body{"name": "Kim"}, true},
		{"PATCH " + project + "/repositories/app", body{"ci_secrets": "none"}, true},
		{"PATCH /connections/spare", body{"sign_off": true}, true},
		{"PATCH /ais/scripted", body{"model": "other"}, true},
		{"PATCH " + project, body{"notes": "Use tabs."}, true},
	} {
		_, path, _ := strings.Cut(setting.write, " ")
		tag := func() string { return w.Owner.OK("GET "+path, nil).Header.Get("ETag") }
		expect := func(route string, sent any, ifMatch string, status int) servertest.Response {
			t.Helper()
			r := w.Owner.Do(route, sent, "If-Match", ifMatch)
			if r.Status != status {
				t.Fatalf("%s with If-Match %q: %d %s", route, ifMatch, r.Status, r.Text)
			}
			return r
		}
		first := tag()
		second := expect(setting.write, setting.body, `"other", W/`+first, http.StatusOK).Header.Get("ETag")
		contains(t, expect(setting.write, setting.body, first, http.StatusPreconditionFailed).Text, `"code":"stale"`)
		expect(setting.write, setting.body, "", http.StatusPreconditionFailed)
		equal(t, tag(), second)
		expect(setting.write, setting.body, "*", http.StatusOK)
		if setting.removable {
			expect("DELETE "+path, nil, second, http.StatusPreconditionFailed)
			expect("DELETE "+path, nil, tag(), http.StatusNoContent)
		}
	}
}

func TestDeletingAProjectStrandsNoBranch(t *testing.T) {
	w := start(t, nil)
	w.Ask(change.Proposed, write("b.txt", "b\n"))
	w.Model.Then(write("AGENTS.md", "x\n"))
	w.Owner.Settle(w.Owner.Submit(body{}), change.Waiting)
	held := llmtest.Hold(finish())
	w.Model.Then(write("c.txt", "c\n"), held.Step)
	w.Owner.Submit(body{})
	<-held.Reached
	contains(t, w.Owner.Refused(fault.NeedsConfirmation, "DELETE "+project, nil).Detail, "its jobs (3)")
	equal(t, len(w.repo.Branches()), 2)

	// While the host refuses us, the project stays, and with it the record of the branch.
	w.Owner.OK("PATCH /connections/host", body{"token": "no longer good"})
	equal(t, w.Owner.Do("DELETE "+project+"?confirm=true", nil).Status, http.StatusBadGateway)
	w.Owner.OK("PATCH /connections/host", body{"token": gittest.Token})
	w.Owner.OK("DELETE "+project+"?confirm=true", nil)
	w.nothingPushed()
	w.Owner.Refused(fault.NotFound, "GET "+project, nil)
}

func TestNoTokenEscapesItsHostsChecksAsPlainGit(t *testing.T) {
	host := hosttest.GitHub(t)
	account, repo := host.Account(), host.Create("site", files{"a.txt": "a\n"})
	w := start(t, nil, "FLIGHTROOM_HOST_TOKENS="+account.URL+"="+account.Token)
	plain := body{"name": "plain", "provider": "git", "url": account.URL}
	site := body{"connection": "plain", "url": repo.URL()}
	refused := func(route string, sent body, why string) {
		t.Helper()
		contains(t, w.Owner.Refused(fault.Invalid, route, sent).Detail, why)
	}
	w.Owner.OK("POST /connections", body{"name": "hub", "provider": "github", "url": account.URL})
	refused("PATCH /connections/hub", body{"provider": "git"}, "cannot change")
	refused("POST /connections", plain, "FLIGHTROOM_HOST_TOKENS")

	w.Owner.OK("DELETE /connections/hub", nil)
	w.Owner.OK("POST /connections", plain)
	refused("POST "+project+"/repositories", site, "is a github host")
	w.Owner.OK("PATCH /connections/plain", body{"token": account.Token})
	w.Owner.OK("POST "+project+"/repositories", site)
	refused("PATCH /connections/plain", body{"token": ""}, "is a github host")
}

func TestAPastedFolderAddressSetsTheFolder(t *testing.T) {
	w := start(t, nil)
	repo := w.HostedRepo(hosttest.GitHub(t), "mono", files{"services/Pay/a.txt": "a\n", "web/b.txt": "b\n"})
	const mono = project + "/repositories/mono"
	page := strings.TrimSuffix(repo.URL(), ".git") + "/tree/main/"
	folderAfter := func(fields body) string {
		t.Helper()
		return servertest.Decode[org.Repository](w.Owner.OK("PATCH "+mono, fields)).Folder
	}
	equal(t, folderAfter(body{"url": page + "web/b.txt"}), "")
	equal(t, folderAfter(body{"url": page + "services/Pay", "folder": ""}), "services/Pay")
	equal(t, folderAfter(body{"url": repo.URL()}), "services/Pay")
	equal(t, folderAfter(body{"folder": page + "web"}), "web")
	equal(t, folderAfter(body{"folder": " /docs/new/ "}), "docs/new")
	for typed, why := range map[string]string{"services/pay": "there is services/Pay", "web/b.txt": "not a folder", "../x": "cannot be a folder"} {
		contains(t, w.Owner.Refused(fault.Invalid, "PATCH "+mono, body{"folder": typed}).Detail, why)
	}
	contains(t, w.Owner.OK("POST "+project+"/repositories", body{"connection": "mono", "url": page + "web"}).Text, `"name":"mono-web"`)
}
