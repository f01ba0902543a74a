package risk_test

import (
	"fmt"
	"iter"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"flightroom/internal/domain/change"
	"flightroom/internal/gate/risk"
	"flightroom/internal/limits"
)

// tree holds files by path.
type tree map[string]string

func (t tree) Walk(folder string) iter.Seq2[change.Entry, error] {
	return func(yield func(change.Entry, error) bool) {
		for _, path := range slices.Sorted(maps.Keys(t)) {
			within := folder == "" || strings.HasPrefix(path+"/", folder+"/")
			if within && !yield(change.Entry{Path: path, Mode: change.Regular}, nil) {
				return
			}
		}
	}
}

func (t tree) Named(_ string, wanted func(string) bool) iter.Seq[string] {
	var named []string
	for _, path := range slices.Sorted(maps.Keys(t)) {
		names := strings.Split(path, "/")
		if i := slices.IndexFunc(names, wanted); i >= 0 {
			named = append(named, strings.Join(names[:i+1], "/"))
		}
	}
	return slices.Values(named)
}

func (t tree) Children(string) (top []change.Entry, _ error) {
	for entry := range t.Walk("") {
		name, _, _ := strings.Cut(entry.Path, "/")
		top = append(top, change.Entry{Path: name})
	}
	return slices.Compact(top), nil
}

func (t tree) Size(path string) (int64, error)  { return int64(len(t[path])), nil }
func (t tree) Read(path string) ([]byte, error) { return []byte(t[path]), nil }

const (
	ciPath     = ".github/workflows/ci.yml"
	otherPath  = ".github/workflows/other.yml"
	withSecret = "runs-on: ubuntu-latest, env: {T: '${{ secrets.DEPLOY }}'}"
	harmless   = "runs-on: ubuntu-latest"
)

func workflow(on, job string) string { return "name: CI\non: " + on + "\njobs:\n  a: {" + job + "}\n" }

func pushOf(files tree) risk.Push {
	return risk.Push{
		Branch: "ai/fix-1", Base: "main", PullRequest: risk.NoPullRequest, Paths: []string{"src/a.js"},
		Commit: files, Default: files, BaseTip: files,
	}
}

// reach returns the findings as text, and checks that CRLF and a BOM make no difference.
func reach(t *testing.T, push risk.Push) string {
	t.Helper()
	findings, err := risk.SecretsInReach(push)
	if err != nil {
		t.Fatal(err)
	}
	saved := tree{}
	for path, content := range push.Commit.(tree) {
		saved[path] = "\uFEFF" + strings.ReplaceAll(content, "\n", "\r\n")
	}
	push.Commit = saved
	if other, _ := risk.SecretsInReach(push); !slices.Equal(findings, other) {
		t.Errorf("%v, but with CRLF and a BOM %v", findings, other)
	}
	var text string
	for _, finding := range findings {
		text += finding.Path + ": " + finding.Reason
	}
	return text
}

func expect(t *testing.T, what, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) || want == "" && got != "" {
		t.Errorf("%s: got %q, want %q", what, got, want)
	}
}

func TestWhichEventsAPushStarts(t *testing.T) {
	const never, onceOpen, onOpening, always = 0, 2, 1, 3
	for on, want := range map[string]int{
		"push": always, "[pull_request, push]": always, "{push: }": always, "create": always, "deployment_status": always,
		"{schedule: [{cron: '0 0 * * *'}], workflow_dispatch: {inputs: {a: {type: string}}}, release: {types: published}}": never,
		"{push: {branches: main}}": never, "{push: {branches: ['*']}}": never, "{push: {branches: ['**']}}": always,
		"{push: {branches: ['ai/*']}}": always, "{push: {branches: ['**', '!ai/**']}}": never, "{push: {branches: ['**', '!ai/**', '*/fix-*']}}": always,
		"{push: {branches: ['ai/fix-[0-9]+']}}": always, "{push: {branches: ['ai/fixe?-1']}}": always, "{push: {branches: ['ai/fi?-1']}}": never,
		"{push: {branches: ['a.*/**']}}": never, "{push: {branches: ['[']}}": always,
		"{push: {branches-ignore: [main]}}": always, "{push: {branches-ignore: ['ai/**']}}": never, "{push: {branches-ignore: ['ai/**', '!x']}}": always,
		"{push: {tags: ['**']}}": never, "{push: {tags: [v1], branches-ignore: [main]}}": always,
		"{push: {paths: ['**.js']}}": always, "{push: {paths: ['**/src/**']}}": always, "{push: {paths: ['*.js', 'docs/**']}}": never,
		"{push: {paths-ignore: ['src/**']}}": never, "{push: {paths-ignore: ['**.md']}}": always,
		"pull_request": onceOpen, "pull_request_target": onceOpen, "{pull_request: {branches: [main]}}": onceOpen, "{pull_request: {branches: ['ai/**']}}": never,
		"{pull_request: {types: [opened]}}": onOpening, "{pull_request: {types: [closed]}}": never,
	} {
		for _, pullRequest := range []risk.PullRequest{risk.PullRequestWillOpen, risk.PullRequestOpen, risk.NoPullRequest} {
			push := pushOf(tree{ciPath: workflow(on, withSecret)})
			push.PullRequest = pullRequest
			if got := reach(t, push); (got != "") != (int(pullRequest) < want) || strings.Contains(got, "parse") {
				t.Errorf("%s with pull request %d: got %q", on, pullRequest, got)
			}
		}
	}
}

func TestWhatInAWorkflowCounts(t *testing.T) {
	run := func(text string) string { return harmless + `, steps: [{run: "` + text + `"}]` }
	for job, want := range map[string]string{
		harmless: "", withSecret: "It starts on push, and uses the secret DEPLOY.",
		run("${{ secrets.GITHUB_TOKEN }} ${{ Secrets['github_token'] }} ${{ github.token }}"):       "",
		run("cat secrets.txt ${{ steps.secrets.outputs.a }} ${{ hashFiles('secrets.txt') }}"):       "",
		run("${{ secrets.GITHUB_TOKEN || SECRETS [ 'A' ] }}"):                                       "the secret A",
		run("${{ secrets.GITHUB_TOKEN_2 }}"):                                                        "GITHUB_TOKEN_2",
		run("${{ secrets.GITEA_TOKEN }}"):                                                           "GITEA_TOKEN",
		run("${{ toJSON(secrets) }}"):                                                               "any secret",
		run("${{ secrets[matrix.name] }}"):                                                          "any secret",
		run("${{ format('}}{0}', secrets.A) }}"):                                                    "the secret A",
		run(`${{ \x73ecrets.A }}`):                                                                  "the secret A",
		harmless + ", permissions: {contents: read, pages: none}":                                   "",
		harmless + ", permissions: {id-token: write}":                                               "write permission on id-token",
		harmless + ", permissions: write-all":                                                       "write permission",
		harmless + ", environment: {name: production}":                                              "an environment",
		harmless + ", <<: {environment: production}":                                                "an environment",
		"uses: acme/ci/.github/workflows/a.yml@v1, secrets: inherit":                                "inherit",
		"uses: acme/ci/.github/workflows/a.yml@v1":                                                  "outside this commit",
		"runs-on: [self-hosted, linux]":                                                             "self-hosted",
		"runs-on: ubuntu-gpu":                                                                       "self-hosted",
		"runs-on: {group: ours, labels: ubuntu-latest}":                                             "self-hosted",
		"runs-on: '${{ vars.RUNNER }}'":                                                             "self-hosted",
		"runs-on: '${{ matrix.os }}-latest', strategy: {matrix: {os: [ubuntu, macos]}}":             "",
		"runs-on: '${{ matrix.os }}', strategy: {matrix: {include: [{os: ubuntu-24.04-arm}]}}":      "",
		"runs-on: '${{ matrix.os }}', strategy: {matrix: {os: [macos-15], include: [{os: ours}]}}":  "self-hosted",
		"runs-on: '${{ matrix.os }}', strategy: {matrix: {os: [macos-15], include: '${{ a.b }}' }}": "self-hosted",
	} {
		expect(t, job, reach(t, pushOf(tree{ciPath: workflow("push", job)})), want)
	}
}

func TestWhichFilesCount(t *testing.T) {
	after := func(filter string) string {
		return strings.Replace(workflow("{workflow_run: "+filter+"}", withSecret), "CI", "Deploy", 1)
	}
	quiet := workflow("push", harmless)
	for name, c := range map[string]struct {
		files tree
		want  string
	}{
		"no CI":           {tree{"a.yml": "a", ".husky/pre-commit": "a", ".gitlab/issue_templates/a.md": "a", "vendor/a/.travis.yml": "a"}, ""},
		"only comments":   {tree{ciPath: quiet + "# ${{ secrets.A }}\n", otherPath: "# on: push\n"}, ""},
		"not at the root": {tree{"a/" + ciPath: workflow("push", withSecret)}, ""},
		"Forgejo":         {tree{".forgejo/workflows/a.yaml": workflow("push", withSecret)}, "a.yaml"},
		"Gitea's token":   {tree{".gitea/workflows/a.yml": quiet + "env: {T: '${{ secrets.GITEA_TOKEN }}'}\n"}, ""},
		"for every job":   {tree{ciPath: quiet + "permissions: {contents: write}\n"}, "write permission"},
		"another CI":      {tree{"ci/Jenkinsfile": "a"}, "ci/Jenkinsfile: Its secrets are set outside"},
		"malformed":       {tree{ciPath: "on: [push\n"}, "does not parse"},
		"a repeated key":  {tree{ciPath: "on: release\n" + quiet}, "does not parse"},
		"two documents":   {tree{ciPath: quiet + "---\n" + quiet}, "does not parse"},
		"too large":       {tree{ciPath: quiet + strings.Repeat("#", limits.WorkflowBytes)}, "larger than"},
		"called": {
			tree{ciPath: workflow("push", "uses: ./"+otherPath), otherPath: workflow("workflow_call", "runs-on: ours")},
			otherPath + ": It is called by " + ciPath,
		},
		"called and harmless":  {tree{ciPath: workflow("push", "uses: ./"+otherPath), otherPath: workflow("[workflow_call]", harmless)}, ""},
		"after it":             {tree{ciPath: quiet, otherPath: after("{workflows: [ci]}")}, otherPath + ": It starts after " + ciPath},
		"after another":        {tree{ciPath: quiet, otherPath: after("{workflows: [Release]}")}, ""},
		"after it on the base": {tree{ciPath: quiet, otherPath: after("{workflows: [CI], branches: [main]}")}, ""},
	} {
		expect(t, name, reach(t, pushOf(c.files)), c.want)
	}
}

func TestEachEventIsReadFromItsOwnCommit(t *testing.T) {
	push := pushOf(tree{ciPath: workflow("push", harmless)})
	push.Default = tree{ciPath: workflow("push", withSecret)}
	expect(t, "the default branch's push workflow", reach(t, push), "")
	push.Default = tree{otherPath: workflow("{workflow_run: {workflows: [CI]}}", withSecret)}
	expect(t, "the default branch's later workflow", reach(t, push), otherPath)

	push.Default = tree{}
	push.BaseTip = tree{otherPath: workflow("pull_request", withSecret)}
	push.PullRequest = risk.PullRequestOpen
	expect(t, "what the base has gained", reach(t, push), otherPath)
}

func TestTheSettingDecidesAndWhatIsUnknownCounts(t *testing.T) {
	filtered := tree{ciPath: workflow("{push: {branches: [main], paths: [b]}}", withSecret)}
	expect(t, "no branch or paths", reach(t, risk.Push{Commit: filtered, Default: tree{}, BaseTip: tree{}}), ciPath)
	expect(t, "no default branch", reach(t, risk.Push{Commit: tree{}}), "could not tell")
	expect(t, "vouched", reach(t, risk.Push{Secrets: risk.SecretsNone, Commit: filtered}), "")
	expect(t, "present", reach(t, risk.Push{Secrets: risk.SecretsPresent, Commit: tree{}}), "ci_secrets")
}

func TestKnowingLessOfAPushNeverLetsItThrough(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(words string) string {
		choices := strings.Fields(words)
		return choices[random.IntN(len(choices))]
	}
	const patterns = "** * ai/* main !ai/** !main **.js src/** !src/* [ a+ ?"
	held := 0
	for range 500 {
		on := fmt.Sprintf("{%s: {%s: ['%s', '%s'], %s: ['%s']}}", pick("push pull_request pull_request_target"),
			pick("branches branches-ignore tags"), pick(patterns), pick(patterns), pick("paths paths-ignore"), pick(patterns))
		push := pushOf(tree{ciPath: workflow(on, withSecret)})
		push.PullRequest = risk.PullRequest(random.IntN(3))
		if reach(t, push) == "" {
			continue
		}
		held++
		for name, forget := range map[string]func(*risk.Push){
			"branch":       func(p *risk.Push) { p.Branch = "" },
			"base":         func(p *risk.Push) { p.Base = "" },
			"paths":        func(p *risk.Push) { p.Paths = nil },
			"pull request": func(p *risk.Push) { p.PullRequest = 0 },
		} {
			vague := push
			forget(&vague)
			expect(t, on+" without its "+name, reach(t, vague), ciPath)
		}
	}
	if held < 50 {
		t.Errorf("only %d pushes were held", held)
	}
}

func TestOnlyProseAndPicturesAreInert(t *testing.T) {
	ci := []risk.CIFile{{Path: ciPath, Content: []byte("run: sh steps.txt\n")}}
	for e, isCode := range map[edit]bool{
		{"src/NOTES.MD", "a", "b"}: false, {"LICENSE", "a", ""}: false, {"a.png", "", "a"}: false, {"a.svg", "", `<?xml version="1.0"?><svg/>`}: false,
		{"docs/conf.py", "a", "b"}: true, {"docs/a.mdx", "", "a"}: true, {"a.md.js", "", "a"}: true, {"a.js", "a", ""}: true,
		{"requirements.txt", "", "a"}: true, {"CMakeLists.txt", "", "a"}: true, {"steps.txt", "a", "b"}: true,
		{"a.txt", "", "#!/bin/sh"}: true, {"a.svg", "", `<svg onload="a()"/>`}: true,
	} {
		files := change.Files{{Path: e.path, Old: version(e.before), New: version(e.after)}}
		if got := risk.FirstCode(files, ci); (got != "") != isCode {
			t.Errorf("%q: got %q", e, got)
		}
	}
	if risk.FirstCode(change.Files{{Path: "a.md", New: change.NewVersion(change.Executable, nil)}}, nil) == "" {
		t.Error("an executable is inert")
	}
}
