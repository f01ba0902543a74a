package policy

import (
	"strings"
	"testing"
)

func TestASectionHoldsOnlyInItsRepository(t *testing.T) {
	e := merge(t, Levels{Project: Policy{Rules: "ask edit db/\r\n [ Web ] # the site\r\ndeny edit docs/**\nallow edit db/\n[*]\ndeny edit vendor/"}})
	for _, c := range []struct {
		rules Effective
		path  string
		want  Action
	}{
		{e.In("WEB"), "docs/a.md", Deny}, {e.In("app"), "docs/a.md", ""}, {e.In(""), "docs/a.md", ""},
		{e.In("web"), "db/1.sql", Allow}, {e.In("app"), "db/1.sql", Ask},
		{e.In("web"), "vendor/a", Deny}, {e.In("app"), "vendor/a", Deny},
		{e.Renamed(map[string]string{"site": "web"}).In("site"), "docs/a.md", Deny},
		// A caller that names no repository gets the strictest of them.
		{e, "docs/a.md", Deny}, {e, "db/1.sql", Ask},
	} {
		if got := c.rules.Rule(Edit, c.path).Action; got != c.want {
			t.Errorf("%s in %v gets %q, want %q", c.path, c.rules.only, got, c.want)
		}
	}
}

func TestAGuessAtNamingARepositoryShowsTheRightForm(t *testing.T) {
	check := func(rules string) error {
		if err := CheckRules(rules, Project, []string{"web"}); err != nil {
			return err
		}
		_, err := Policy{Rules: rules}.Clean()
		return err
	}
	for _, guess := range []string{
		"deny edit web:docs/**", "deny edit web: docs/**", "deny edit web:/docs/**", "deny edit [web] docs/**",
		"deny edit [web]docs/**", "[web] deny edit docs/**", "web: deny edit docs/**", "deny edit acme/web:docs/**", "deny edit web docs/**",
	} {
		if err := check(guess); err == nil || !strings.Contains(err.Error(), `[web] on a line of its own, and "deny edit docs/**"`) {
			t.Errorf("%s: %v", guess, err)
		}
	}
	for _, sound := range []string{"deny edit [Dd]ocs/**", `deny edit "a:b"`, "allow url https://example.com", "[WEB]\n[*]"} {
		if err := check(sound); err != nil {
			t.Errorf("%s: %v", sound, err)
		}
	}
	if check("[wbe]") == nil || check("[]") == nil || CheckRules("[web]", Organization, nil) == nil {
		t.Error("a section that guards nothing was accepted")
	}
	if _, err := (Levels{Project: Policy{Rules: "deny edit web:docs/**"}}).Merge(); err != nil {
		t.Errorf("a stored guess no longer loads: %v", err)
	}
}
