package providers

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"pgregory.net/rapid"

	"flightroom/internal/domain/fault"
)

func TestNeutralizeBreaksTokens(t *testing.T) {
	// A | stands for the zero-width space.
	for text, want := range map[string]string{
		"[skip ci] [CI-SKIP] [no ci] [azp skip]":           "(skip ci) (CI-SKIP) (no ci) (azp skip)",
		"[skip secret push protection]":                    "(skip secret push protection)",
		"[sk\x00ip\u202e c\x1b[0mi]":                       "(skip ci)",
		"***NO_CI*** skip-secret-scanning:true":            "***NO CI*** skip secret scanning:true",
		"a\r\n\r\nskip-checks:true":                        "a\n\nskip checks:true",
		"/merge\r/Close\n  /approve":                       "|/merge\n|/Close\n  |/approve",
		"Fixes #1, closes: acme/app#2, resolving PROJ-3":   "Fi|xes #1, cl|oses: acme/app#2, re|solving PROJ-3",
		"_fixed_ https://example.test/a/b/-/issues/4":      "_fi|xed_ https://example.test/a/b/-/issues/4",
		"@ada (@acme/team) @<5d0b> &#64;all":               "@|ada (@|acme/team) @|<5d0b> &|#64;all",
		"Signed-off-by: Eve\nco-authored-by: Eve\nA-by: B": "Signed off by: Eve\nco authored by: Eve\nA by: B",
	} {
		if got := strings.ReplaceAll(Neutralize(text), gap, "|"); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

func TestNeutralizeKeepsOrdinaryText(t *testing.T) {
	const text = "Fix UTF-8 handling and close the file\n\nSee #12, or write to ada@example.test.\n\t- a/b [skip this](#c) costs 3 @ 5\n" +
		"It prefixes #4. Step-by-step: 日本語, עברית, 👩\u200d💻 & <b>.\n"
	if got := Neutralize(text); got != text {
		t.Errorf("got %q", got)
	}
}

// fragments join into tokens, near misses and unclosed markup.
var fragments = rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{
	"[", "]", "[skip", "ci]", "skip", "ci", " ", " ", "\n", "\n", "\r", "\t", "\x00", "\u202e", "\u00a0", "\x1b[1m", "\xff", "/", "close", "fixes", "#1", "@", "ada",
	"Signed-off-by:", "skip-checks:", "***NO_CI***", "-", "_", "!", "![a]", "(https://example.test/a.png)", "[a]: https://example.test/a.png",
	"<", "<!--", "<pre", "<img src=x>", "<details>", ">", "```", "````", "~~~", "- ", "    ", "---", "🛫", "&", "#64;",
}), 0, 40), func(parts []string) string { return strings.Join(parts, "") })

// acts is what hosts look for, written apart from the rules under test.
var acts = regexp.MustCompile(`(?im)\[(skip[ _-]ci|ci[ _-]skip)\]|^/|\*\*\*NO_CI\*\*\*|skip-checks:|^signed-off-by:|\b(close|fixes) +#\d|\B@\w|[\x00-\x08\x0b-\x1f\x{202e}]`)

func TestNeutralizeLeavesNothingThatActs(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		got := Neutralize(fragments.Draw(t, "text"))
		if acts.MatchString(got) || !utf8.ValidString(got) || Neutralize(got) != got {
			t.Fatalf("got %q, then %q", got, Neutralize(got))
		}
	})
}

func TestRenderFitsAndShowsTheFooter(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		limit := rapid.IntRange(60, 200).Draw(t, "limit")
		text := PullRequestText{Title: fragments.Draw(t, "title"), Body: fragments.Draw(t, "body"), Footer: "Asked in <https://example.test/1>."}
		title, body := text.Render(limit)
		var page strings.Builder
		if err := goldmark.Convert([]byte(body), &page); err != nil {
			t.Fatal(err)
		}
		html := page.String()
		if acts.MatchString(title+"\n"+body) || strings.Contains(title, "\n") || len(utf16.Encode([]rune(body))) > limit ||
			strings.Contains(html, "<img") || strings.Contains(html, "raw HTML omitted") ||
			!strings.HasSuffix(html, `<p>Asked in <a href="https://example.test/1">https://example.test/1</a>.</p>`+"\n") {
			t.Fatalf("title %q, body %q, shown as %q", title, body, html)
		}
	})
}

func TestRenderKeepsOrdinaryMarkdown(t *testing.T) {
	const body = "## Why\n\n- [x] a < b, [see](https://example.test)\n\n  ```go\n  x := y[0]\n  ```"
	if _, got := (PullRequestText{Body: body}).Render(len(body)); got != body {
		t.Errorf("got %q", got)
	}
}

func BenchmarkRender(b *testing.B) {
	for _, part := range []string{"Plain words. ", "_fix", "_fix:http://a_fix:#1", "@_", "[", "> ", "- ", "*a _", "[a](", "```\n"} {
		text := PullRequestText{Body: "```\n```\n" + strings.Repeat(part, 24000/len(part)) + "#1"}
		b.Run(part, func(b *testing.B) {
			for b.Loop() {
				text.Render(65536)
			}
		})
	}
}

func TestExplainRefusal(t *testing.T) {
	const declined, violations = "pre-receive hook declined", "push declined due to repository rule violations"
	for _, c := range []struct{ want, reason, explanation string }{
		{"", "protected branch hook declined", "error: GH006: Protected branch update failed for refs/heads/main."},
		{"", violations, "error: GH013: Repository rule violations found\n- Changes must be made through a pull request."},
		{"", declined, "GitLab: You are not allowed to push code to protected branches on this project."},
		{"", "TF402455: Pushes to this branch are not permitted; you must use a pull request to update this branch.", ""},
		{"", declined, "error: Not allowed to push to protected branch main"},
		{"", declined, "main is protected"},
		{ReasonSecretScanning, violations, "error: GH013: Repository rule violations found\n- GITHUB PUSH PROTECTION\n- Push cannot contain secrets"},
		{ReasonSecretScanning, declined, "PUSH BLOCKED: Secrets detected in code changes"},
		{ReasonSecretScanning, "VS403654: The push was rejected because it contains one or more secrets.", ""},
		{ReasonPushRule, violations, "error: GH013: Repository rule violations found\n- Commits must have verified signatures."},
		{ReasonPushRule, declined, "GitLab: Commit message does not follow the pattern '^JIRA-'"},
		{ReasonPushRule, declined, "GitLab: Committer 'a@example.test' is not a member of team"},
		{ReasonPushRule, declined, "GitLab: Commit message must contain a DCO signoff"},
		{ReasonPushRule, declined, "branch main is protected from unverified commit 5d0b7e2"},
		{ReasonNoAccess, "TF401027: You need the Git 'GenericContribute' permission to perform this action.", ""},
		{ReasonNoAccess, "refusing to allow a Personal Access Token to create or update workflow `a.yml` without `workflow` scope", ""},
		{ReasonBranchName, "failed to update ref", "error: cannot lock ref 'refs/heads/ai/x': 'refs/heads/ai' exists; cannot create 'refs/heads/ai/x'"},
		{ReasonUnknown, declined, "No pushes on Friday to refs/heads/ai/protected-secret-scan-1"},
		{ReasonUnknown, "", ""},
	} {
		got, code := ExplainRefusal("main", c.reason, c.explanation), fault.PushRefused
		if c.want == "" {
			code = fault.ProtectedBranch
		}
		if got.Code != code || got.Reason != c.want || !strings.Contains(got.Message, strings.ReplaceAll(c.explanation, "\n", " ")) {
			t.Errorf("%q %q: got %#v", c.reason, c.explanation, got)
		}
	}
}

func TestExplainRefusalCapsTheHostsWords(t *testing.T) {
	got := ExplainRefusal("main", "declined", "Resolving deltas:  50% (1/2)\r\x1b[31m"+strings.Repeat("no ", 5000)).Message
	if len(got) > 1000 || strings.ContainsAny(got, "\x1b%") {
		t.Errorf("got %q", got)
	}
}
