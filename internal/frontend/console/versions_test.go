package console_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/oauth2-proxy/mockoidc"

	"flightroom/internal/domain/org"
	"flightroom/internal/testkit/consoletest"
	"flightroom/internal/testkit/servertest"
)

func TestAnOldTabOverwritesNothing(t *testing.T) {
	t.Parallel()
	s, _ := newShop(t)
	const kim = "kim@example.test"
	s.Member(kim, org.ProjectAdmin)
	s.Owner.OK("POST "+project+"/automations", body{"name": "tidy", "request": "Tidy up", "schedule": "@monthly"})
	v := consoletest.SignIn(t, s.Replica, owner)
	for _, form := range []struct {
		page, button, field, typed string
		// write and body are somebody else's change, shown is how the page marks it, and kept how the API has it.
		write       string
		body        body
		shown, kept string
	}{
		{project + "/policy", "Save the policy", "max_tool_calls", "77", "PUT " + project + "/policy", body{"rules": "deny read config/"}, "added: deny read config/", "deny read config/"},
		{"/admin/policy", "Save the policy", "max_tool_calls", "77", "PUT /policy", body{"second_person": true}, "from off to on", `"second_person":true`},
		{project + "/settings", "Save", "notes", "Mine.", "PATCH " + project, body{"auto_fix_ci": true}, "from off to on", `"auto_fix_ci":true`},
		{project + "/automations/tidy", "Save", "request", "Mine.", "PATCH " + project + "/automations/tidy", body{"schedule": "@weekly"}, "to @weekly", "@weekly"},
		{project + "/repositories/app", "Test and save", "apply_branches", "next", "PATCH " + project + "/repositories/app", body{"ci_secrets": "present"}, "to Present", "present"},
		{project + "/members", "Save the role of Test kim", "role", "admin", "PUT " + project + "/members/" + kim, body{"role": "viewer"}, "from Admin to Viewer", "viewer"},
		{"/admin/users/" + kim, "Save", "name", "Kim K", "PATCH /users/" + kim, body{"disabled": true}, "from off to on", `"disabled":true`},
		{"/admin/connections/host", "Save and test", "committer_email", kim, "PATCH /connections/host", body{"sign_off": true}, "from off to on", `"sign_off":true`},
		{"/admin/ais/scripted", "Save and test", "context_tokens", "9000", "PATCH /ais/scripted", body{"max_effort": "low"}, "to Low", `"max_effort":"low"`},
		{project + "/settings", "Save", "mcp_clients", "true", "PUT " + project + "/ais", body{"ais": []string{}}, "removed: scripted", `"ais":[]`},
		{"/admin/webhooks", "Save", "hosts", "", "PUT /webhook-hosts", body{"hosts": []string{"chat.example.test"}}, "added: chat.example.test", "chat.example.test"},
	} {
		_, path, _ := strings.Cut(form.write, " ")
		old := v.Get(form.page)
		untouched := old.Value(form.button, form.field) == form.typed
		theirs := s.Owner.OK(form.write, form.body).Text
		refused := old.Press(form.button, form.field, form.typed).Is(http.StatusPreconditionFailed).Shows("nothing was saved", form.shown)
		if now := s.Owner.OK("GET "+path, nil).Text; now != theirs || !untouched && refused.Value(form.button, form.field) != form.typed {
			t.Errorf("%s: the setting is %s, and the field holds %q", form.page, now, refused.Value(form.button, form.field))
		}
		refused.Press(form.button).Is(http.StatusOK)
		if now := s.Owner.OK("GET "+path, nil).Text; !strings.Contains(now, form.kept) || !untouched && !strings.Contains(now, form.typed) {
			t.Errorf("%s: saving again left %s", form.page, now)
		}
	}
}

func TestAFormThatWasRefusedForATypoIsStillOld(t *testing.T) {
	t.Parallel()
	s, _ := newShop(t)
	old := consoletest.SignIn(t, s.Replica, owner).Get(project + "/policy")
	s.Owner.OK("PUT "+project+"/policy", body{"rules": "deny read config/"})
	mistyped := old.Press("Save the policy", "rules", "ask edit db/", "max_tool_calls", "many").Is(http.StatusUnprocessableEntity)
	refused := mistyped.Press("Save the policy", "max_tool_calls", "5").Is(http.StatusPreconditionFailed).Shows("added: deny read config/", "undoes their change")
	if rules := refused.Value("Save the policy", "rules"); rules != "ask edit db/" {
		t.Errorf("the rules that were typed became %q", rules)
	}
}

func TestAUsersPageListsAndEndsTheirAccess(t *testing.T) {
	t.Parallel()
	provider, settings := consoletest.Provider(t)
	s := servertest.New(t, settings...)
	kim := s.Member("kim@example.test", org.Editor)
	provider.QueueUser(&mockoidc.MockUser{Subject: "k-17", Email: kim.User.Email})
	hers := consoletest.SignIn(t, s.Replica, kim.User.Email)
	hers.Get("/account").Press("Connect").Shows("Your account is connected.")

	page := consoletest.SignIn(t, s.Replica, owner).Get("/admin/users/kim@example.test").Shows("single sign-on as k-17", "test full")
	page.Press("End all access").Shows("They have none.").Lacks("k-17")
	if kim.Do("GET /me", nil).Status != http.StatusUnauthorized || !strings.HasPrefix(hers.Get("/account").Path, "/sign-in") {
		t.Error("her token or her session still works")
	}
}

func TestABrowserFollowsConnectToTheProvider(t *testing.T) {
	t.Parallel()
	provider, settings := consoletest.Provider(t)
	s := servertest.New(t, settings...)
	provider.QueueUser(&mockoidc.MockUser{Subject: "1", Email: owner})
	consoletest.BrowseAs(t, s.Replica, owner, "/account").Click("Connect").Sees("Your account is connected.")
}
