package conventions_test

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"flightroom/internal/domain/conventions"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
)

var now = time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)

func TestDefaultBranchNames(t *testing.T) {
	for title, slug := range map[string]string{
		"Fix the Crème brûlée page!": "fix-the-creme-brulee-page", "修复错误": "change", "../..lock": "lock",
		strings.Repeat("long word ", 20): "long-word-long-word-long-word-long-word", strings.Repeat("x", 99): strings.Repeat("x", 41),
	} {
		name := conventions.Conventions{}.BranchName(conventions.Values{Title: title, At: now})
		if name != "ai/"+slug+"-20260102030405" || !conventions.TimeOf(name, time.Time{}).Equal(now) {
			t.Errorf("%q gives %s", title, name)
		}
	}
	for name, want := range map[string]bool{"ai/old-20260102030405123456": true, "main": false, "release/2026": false, "20260102030405": false} {
		if conventions.IsProposalBranch(name) != want {
			t.Errorf("%s is a proposal's branch: %t", name, !want)
		}
	}
}

func TestTemplates(t *testing.T) {
	c := conventions.Conventions{Branch: "feature/{user}/{ticket}-{slug}-{timestamp}", Subject: "fix({ticket}): {title}", Title: "[{ticket}] {title}"}
	for _, test := range []struct{ title, ticket, want string }{
		{"Add b", "PLAT-1", "feature/ada-l/PLAT-1-add-b-20260102030405|fix(PLAT-1): Add b|[PLAT-1] Add b"},
		{"PLAT-1: Add b", "PLAT-1", "feature/ada-l/PLAT-1-add-b-20260102030405|fix(PLAT-1): Add b|[PLAT-1] Add b"},
		{"Add {user}", "", "feature/ada-l/add-user-20260102030405|fix: Add {user}|Add {user}"},
		{"Add b", "AB#7", "feature/ada-l/AB-7-add-b-20260102030405|fix(AB#7): Add b|[AB#7] Add b"},
	} {
		v := conventions.Values{Title: test.title, Ticket: test.ticket, Email: "Ada.L@example.test", At: now}
		if got := c.BranchName(v) + "|" + c.CommitSubject(v) + "|" + c.PullRequestTitle(v); got != test.want {
			t.Errorf("got %s, want %s", got, test.want)
		}
	}
}

func TestABadTemplateNamesItsCause(t *testing.T) {
	for cause, c := range map[string]conventions.Conventions{
		"fixed first folder": {Branch: "{user}/{timestamp}"}, "needs {timestamp}": {Branch: "ai/{slug}"}, "{name}": {Title: "{name}"},
		"brace": {Subject: "{title"}, "one line": {Subject: "a\nb"}, "does not allow": {Branch: "a/../{timestamp}"}, "refs/": {Branch: "refs/heads/{timestamp}"},
		`" "`: {Branch: "a/b {timestamp}"}, "not a regular expression": {TicketPattern: new("(")}, "empty text": {TicketPattern: new(`\d*`)}, "comma": {Labels: []string{"a,b"}},
		"too long": {Branch: "a/{ticket}{ticket}{ticket}{ticket}{timestamp}"},
	} {
		if _, err := c.Clean(); !fault.Is(err, fault.Invalid) || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v", cause, err)
		}
	}
}

func TestTickets(t *testing.T) {
	for _, test := range []struct{ pattern, typed, request, want string }{
		{`PLAT-\d+`, "", "Not XPLAT-1 but (PLAT-12).", "PLAT-12"}, {`^PLAT-\d+$`, "", "For PLAT-3, add b", "PLAT-3"},
		{`PLAT-\d+`, " plat-4\r\n", "PLAT-5", "PLAT-4"}, {`PLAT-\d+`, "https://jira.example.test/browse/PLAT-6?x=1", "", "PLAT-6"},
		{`PLAT-\d+`, "", "No ticket", "refused"}, {`PLAT-\d+`, "PLAT-1 [skip ci]", "", "refused"}, {`.+`, "../main", "", "refused"},
		{"", "a\nSigned-off-by: x", "", "refused"}, {"", "", "PLAT-1", ""}, {"", "#12", "", "#12"},
	} {
		got, err := conventions.Conventions{TicketPattern: &test.pattern}.Ticket(test.typed, test.request)
		if fault.Is(err, fault.Invalid) {
			got = "refused"
		}
		if got != test.want {
			t.Errorf("%+v gives %q, %v", test, got, err)
		}
	}
}

func TestEveryAcceptedTemplateGivesABranchOfOurOwn(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(pieces ...string) (text string) {
		for range random.IntN(6) {
			text += pieces[random.IntN(len(pieces))]
		}
		return text
	}
	part := func() string { return pick("/", ".", "-", "lock", "a", "7", "{ticket}", "{slug}", "{user}") }
	accepted := 0
	for range 5000 {
		c, err := conventions.Conventions{Branch: "team/" + part() + "{timestamp}" + part()}.Clean()
		ticket, ticketErr := c.Ticket(pick("lock", ".", "#", "1", "/"), "")
		if err != nil || ticketErr != nil {
			continue
		}
		accepted++
		name := c.BranchName(conventions.Values{Title: pick("lock", " ", "..", "修"), Ticket: ticket, Email: pick(".", "é") + "@x", At: now})
		if clean, _ := org.CleanBranch(name); clean != name || !strings.HasPrefix(name, "team/") || !conventions.IsProposalBranch(name) {
			t.Fatalf("%s with %q gives %s", c.Branch, ticket, name)
		}
	}
	if accepted < 500 {
		t.Errorf("only %d were accepted", accepted)
	}
}
