package journeys

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/limits"
	"flightroom/internal/llm"
	"flightroom/internal/testkit/gittest"
	"flightroom/internal/testkit/llmtest"
	"flightroom/internal/testkit/servertest"
)

func TestARequestBecomesABranchAndNothingElse(t *testing.T) {
	w := start(t, files{
		"src/app.js": "\uFEFFconst title = 'Hello'\r\n", "bin/run": gittest.Executable("a\n"), "old/only.bin": "\x00\x01", "was.txt": "y\n",
		"AGENTS.md": "Use tabs.\n", "src.txt": "sorts beside the folder\n",
	})
	base, editor := w.repo.Tip("main"), w.Member("editor@example.test", org.Editor)
	w.Model.Then(call("list_files", nil), search("title"), read("src/app.js"), edit("src/app.js", "Hello", "Welcome"),
		together(write("docs/new.md", "# New\n"), remove("old/only.bin"), move("was.txt", "Was.txt"), edit("bin/run", "a", "b")),
		call("finish", args{"title": "Greet [skip ci]\nSigned-off-by: x", "summary": "Fixes #1"}))
	job := editor.Settle(editor.Submit(body{"request": " Rename\r\nthe title "}), change.Proposed)

	w.outcomes("........")
	first := w.Model.Requests()[0]
	contains(t, first.System, "Use tabs.", "src/app.js")
	equal(t, first.Messages[0].Text, " Rename\r\nthe title ")
	if !regexp.MustCompile(`^ai/[a-z0-9-]+-\d+$`).MatchString(branch(job)) || len(first.Body) > 8*limits.KiB {
		t.Errorf("branch %s, first request of %d bytes", branch(job), len(first.Body))
	}
	same(t, w.repo.Branches(), branch(job), "main")
	same(t, w.repo.Changed(base, branch(job)), "Was.txt", "bin/run", "docs/new.md", "old/only.bin", "src/app.js", "was.txt")
	equal(t, w.repo.Read(branch(job), "src/app.js"), "\uFEFFconst title = 'Welcome'\r\n")
	contains(t, w.repo.Git("ls-tree", branch(job), "bin/run"), "100755")
	equal(t, w.repo.Git("log", "-1", "--format=%an|%cn|%P", branch(job)), "Test editor|Flightroom|"+base)
	if message := w.repo.Git("log", "-1", "--format=%B", branch(job)); regexp.MustCompile(`\[skip ci\]|Signed-off-by:|Fixes #1`).MatchString(message) {
		t.Errorf("the message could act: %q", message)
	}
	w.repo.Fsck()

	w.repo.Git("read-tree", base)
	w.repo.Run([]byte(editor.OK("GET /jobs/"+job.ID+"/diff", nil).Text), "apply", "--cached", "--whitespace=nowarn")
	equal(t, w.repo.Git("write-tree"), w.repo.Git("rev-parse", branch(job)+"^{tree}"))
	equal(t, len(job.Proposals[0].Files), 5)
	equal(t, *job.Usage.InputTokens, 600)
	contains(t, w.Log(), `"msg":"ai_job_usage","job":"`+job.ID+`","user":"editor@example.test"`, `"input_tokens":600`)
}

func TestEveryProtocolCarriesAJobThroughAQuestionAndAFollowUp(t *testing.T) {
	for _, provider := range llmtest.Providers {
		t.Run(string(provider), func(t *testing.T) {
			w := start(t, nil)
			w.Model = llmtest.New(t, provider, together(read("a.txt"), write("AGENTS.md", "x\n")), finish())
			w.Owner.OK("POST /ais", body{"name": "other", "provider": provider, "base_url": w.Model.URL, "api_key": llmtest.Key, "model": llmtest.Model,
				"input_price": 10, "output_price": 100, "max_effort": "medium"})
			job := w.Owner.Settle(w.Owner.Submit(body{"ai": "Other", "effort": "high"}), change.Waiting)
			job = w.followUp(w.answer(job, change.AboutEdit, true, change.Proposed), change.Proposed, edit("a.txt", "one", "two"), finish())
			same(t, w.repo.Changed("main", branch(job)), "AGENTS.md", "a.txt")
			same(t, w.Model.Refusals())
			equal(t, fmt.Sprintf("%s %s %.4f", job.Effort, w.Model.Last().Effort, *job.Usage.CostUSD), "medium medium 0.0080")
		})
	}
}

func TestHalfAFileIsNeverSaved(t *testing.T) {
	long := strings.Repeat("x", limits.ToolResultBytes)
	w := start(t, files{"a.txt": "1\n2\n3\n", "long.txt": long, "latin.txt": "caf\xe9\n", "wide.txt": "a\x00b\x00", "b.txt": strings.Repeat("code\n", 20)})
	page := func(offset int) step { return call("read_file", args{"path": "a.txt", "offset": offset, "limit": "2"}) }
	broken := func(llmtest.Request) llmtest.Answer {
		return llmtest.Answer{Calls: []llm.Call{{Name: "write_file", Arguments: `{"path":"new.txt","content":"hal`}}}
	}
	job := w.Ask(change.Proposed,
		write("a.txt", "unread"), page(1), write("a.txt", "half read"), page(3), write("a.txt", "read\n"),
		llmtest.CutOff(write("cut.txt", "x")), broken, call("write_file", args{"path": "empty.txt"}),
		together(read("long.txt"), write("long.txt", "x")), together(read("latin.txt"), write("latin.txt", "x"), edit("latin.txt", "caf", "Caf")),
		together(read("wide.txt"), edit("wide.txt", "a", "b")), together(read("b.txt"), write("b.txt", "code\n// ... rest unchanged\n")))
	w.outcomes("x.x.." + "xxx" + ".x" + ".x." + "xx" + ".x")
	same(t, w.repo.Changed("main", branch(job)), "a.txt", "latin.txt")
	equal(t, w.repo.Read(branch(job), "latin.txt"), "Caf\xe9\n")
}

func TestNoResultIsEmptyOrHuge(t *testing.T) {
	content := files{"empty.txt": "", "line.txt": strings.Repeat("é", 1e6) + "needle" + strings.Repeat("é", 1e6), "lines.txt": strings.Repeat("\xff some line\n", 1e5)}
	for i := range 900 {
		content[fmt.Sprintf("many/%s%d", strings.Repeat("n", 200), i)] = "x"
	}
	w := start(t, content)
	w.Ask(change.NoChanges, together(read("empty.txt"), read("line.txt"), read("lines.txt"), search("needle"), search("line"), search("absent"),
		call("list_files", nil), call("list_files", args{"path": "many"}), call("list_files", args{"glob": "*.go"})))
	results := w.Model.Last().Results()
	for _, result := range results {
		if result == "" || len(result) > limits.ToolResultBytes {
			t.Errorf("a result has %d bytes", len(result))
		}
	}
	w.outcomes(".........")
	contains(t, results[2], "Go on with offset")
	contains(t, results[3], "éneedleé")
}

func TestAProvidersWordsReachOnlyTheLog(t *testing.T) {
	w := start(t, nil)
	w.Model.Then(llmtest.Raw(429, `{"error":{"message":"account acct-77 is empty","type":"insufficient_quota"}}`))
	job := w.Owner.Settle(w.Owner.Submit(nil), change.Failed)
	failedWith(t, job, fault.AIError)
	equal(t, job.Error.Reason, string(llm.OutOfCredit))
	contains(t, w.Log(), "acct-77", regexp.MustCompile(`reference (\w+)`).FindStringSubmatch(job.Error.Message)[1], "ai_job_usage")
	w.notOnDisk("acct-77")
}

func TestNoCredentialIsStoredOrShownInTheClear(t *testing.T) {
	w := start(t, nil)
	w.Owner.Act(w.Ask(change.Proposed, write("b.txt", "x")), "apply", nil)
	shown := w.Log() + w.Model.Sent()
	for _, route := range []string{"/connections", "/connections/host", "/ais", "/me/tokens", "/audit", project + "/jobs"} {
		shown += w.Owner.OK("GET "+route, nil).Text
	}
	shown += w.Owner.Do("POST /connections", body{"name": 1, "token": gittest.Token, "extra": gittest.Token}).Text
	for _, secret := range []string{gittest.Token, llmtest.Key, w.Owner.Token} {
		if w.notOnDisk(secret); strings.Contains(shown, secret) {
			t.Errorf("%s is shown", secret)
		}
	}
}

func (w *world) notOnDisk(text string) {
	w.t.Helper()
	if err := filepath.WalkDir(w.Config.DataDir, func(path string, _ fs.DirEntry, err error) error {
		if content, _ := os.ReadFile(path); strings.Contains(string(content), text) {
			w.t.Errorf("%s holds %q", path, text)
		}
		return err
	}); err != nil {
		w.t.Fatal(err)
	}
}

func TestUsageThatIsNotReportedIsUnknownAndStillCapped(t *testing.T) {
	w := start(t, nil)
	w.policy(body{"max_job_tokens": 1})
	w.Model.Otherwise(llmtest.Raw(200, `{"choices":[{"message":{"role":"assistant","tool_calls":[{"function":{"name":"list_files"}}]}}]}`))
	job := w.Owner.Settle(w.Owner.Submit(nil), change.Failed)
	failedWith(t, job, fault.SpendLimit)
	if job.Usage.InputTokens != nil || job.Usage.Rounds != 1 {
		t.Errorf("usage: %+v", job.Usage)
	}
}

func TestAFilteredReplyIsPaidFor(t *testing.T) {
	for provider, test := range map[org.AIProvider]struct {
		reply string
		usd   float64
	}{
		org.OpenAICompatible: {`{"choices":[{"finish_reason":"content_filter"}],"usage":{"prompt_tokens":1000,"completion_tokens":50}}`, 1.5},
		org.OpenAI:           {`{"status":"incomplete","incomplete_details":{"reason":"content_filter"},"usage":{"input_tokens":1000,"output_tokens":50}}`, 1.5},
		// Writing the cache costs a quarter more.
		org.Anthropic: {`{"stop_reason":"refusal","usage":{"input_tokens":200,"cache_creation_input_tokens":800,"output_tokens":50}}`, 1.7},
	} {
		t.Run(string(provider), func(t *testing.T) {
			w, model := start(t, nil), llmtest.New(t, provider)
			w.Owner.OK("POST /ais", body{
				"name": "priced", "provider": provider, "base_url": model.URL, "api_key": llmtest.Key, "model": llmtest.Model,
				"input_price": 1000, "output_price": 10000,
			})
			model.Then(llmtest.Raw(200, test.reply))
			job := w.Owner.Settle(w.Owner.Submit(body{"ai": "priced"}), change.Failed)
			failedWith(t, job, fault.AIError)
			equal(t, job.Usage.Rounds, 1)
			equal(t, *job.Usage.InputTokens, 1000)
			equal(t, *job.Usage.CostUSD, test.usd)
		})
	}
}

func TestOldResultsAreShortenedInOneStepAndCountAsUnread(t *testing.T) {
	content := files{}
	for i := range 9 {
		content[fmt.Sprint(i)] = strings.Repeat("some words on a line\n", 250)
	}
	w := start(t, content)
	w.Owner.OK("PATCH /ais/scripted", body{"context_tokens": 12000})
	w.Ask(change.Proposed, append(each(9, func(i int) step { return read(fmt.Sprint(i)) }), together(write("0", "x"), write("8", "x")))...)
	w.outcomes(".........x.")
	breaks, requests := 0, w.Model.Requests()
	for i, later := range requests[1:] {
		if !strings.HasPrefix(fmt.Sprint(later.Results()), strings.TrimSuffix(fmt.Sprint(requests[i].Results()), "]")) {
			breaks++
		}
	}
	if breaks == 0 || breaks > 2 || w.Model.Last().Messages[0].Text != "Make the change" {
		t.Errorf("the prefix broke %d times", breaks)
	}
}

func TestAnOverflowShortensOrFailsClearly(t *testing.T) {
	w := start(t, files{"a.txt": strings.Repeat("line\n", 500)})
	overflow := llmtest.Raw(400, `{"error":{"code":"context_length_exceeded","message":"maximum context length"}}`)
	job := w.Ask(change.Proposed, read("a.txt"), write("b.txt", "x"), overflow)
	contains(t, w.Model.Last().Results()[0], "dropped")
	w.Model.Otherwise(overflow)
	equal(t, w.followUp(job, change.Proposed).Error.Reason, string(llm.TooLong))
}

func TestStopAndEvents(t *testing.T) {
	w := start(t, nil)
	thinking := llmtest.Hold(finish())
	w.Model.Then(write("b.txt", "x"), thinking.Step)
	job := w.Owner.Submit(nil)
	<-thinking.Reached
	equal(t, w.Owner.Act(job, "stop", nil).State, change.Stopped)
	w.nothingPushed()
	contains(t, w.Owner.OK("GET /jobs/"+job.ID+"/diff", nil).Text, "b.txt")
	contains(t, w.Log(), `"state":"stopped"`)
	resumed := w.Owner.Do("GET /jobs/"+job.ID+"/events", nil, "Last-Event-ID", "2").Text
	if !strings.HasPrefix(resumed, "id: 3\n") || !strings.Contains(resumed, "Created b.txt") {
		t.Errorf("the stream resumed with %q", resumed)
	}
}

func TestAJobGoesOnAfterARestartEvenOnARewrittenBase(t *testing.T) {
	w := start(t, nil)
	thinking := llmtest.Hold(finish())
	w.Model.Then(write("b.txt", "x"), thinking.Step, finish())
	job := w.Owner.Submit(nil)
	<-thinking.Reached
	w.Stop()
	w.repo.Git("update-ref", "refs/heads/main", w.repo.Commit("other", files{"c.txt": "new history"}))
	w.repo.Git("gc", "-q", "--prune=now")
	if err := os.RemoveAll(w.Config.RepositoriesFolder); err != nil {
		t.Fatal(err)
	}
	w.Restart()
	job = w.Owner.Settle(job, change.Proposed)
	equal(t, len(w.Model.Requests()), 3)
	equal(t, w.repo.Git("rev-parse", branch(job)+"^"), w.repo.Tip("main"))
}

func TestARefusedPushKeepsTheDiffAndCanBeRetried(t *testing.T) {
	w := start(t, nil)
	w.repo.Hook(`[ "$(git log -1 --format=%ce $new)" = bot@example.test ] || { echo "GitLab: Committer's email 'x' does not follow the pattern" >&2; exit 1; }`)
	job := w.Ask(change.Failed, write("b.txt", "x"))
	failedWith(t, job, fault.PushRefused)
	contains(t, job.Error.Message, "does not follow the pattern")
	contains(t, w.Owner.OK("GET /jobs/"+job.ID+"/diff", nil).Text, "b.txt")
	w.Owner.OK("PATCH /connections/host", body{"committer_email": "bot@example.test", "sign_off": true})
	retried := w.Owner.Settle(w.Owner.Act(job, "retry-push", nil), change.Proposed)
	contains(t, w.repo.Git("log", "-1", "--format=%(trailers)", branch(retried)), "Signed-off-by: Flightroom <bot@example.test>")
	equal(t, retried.Fingerprint, job.Fingerprint)
	equal(t, len(w.Model.Requests()), 2)
}

func TestARepositoryThatCannotBeWorkedOnIsNamed(t *testing.T) {
	w := start(t, files{})
	failedWith(t, w.Ask(change.Failed), fault.RepositoryEmpty)
	w.repo.Commit("main", files{"a.txt": "one"})
	for typed, hint := range map[string]string{"absent": "default branch is main", "Main": "there is main", "origin/main": "there is main"} {
		job := w.Owner.Settle(w.Owner.Submit(body{"base_branch": typed}), change.Failed)
		failedWith(t, job, fault.RepositoryUnreachable)
		contains(t, job.Error.Message, hint)
	}
	w.repo.Commit("ai", files{"a.txt": "in the way"})
	job := w.Owner.Settle(w.Owner.Submit(nil), change.NoChanges)
	job = w.followUp(job, change.Failed, write("b.txt", "x"), finish())
	failedWith(t, job, fault.PushRefused)
	contains(t, job.Error.Message, "A branch called ai exists")
}

func TestRemovingARepositoryOrProjectDeletesItsClone(t *testing.T) {
	w := start(t, nil)
	job := w.Ask(change.Proposed, write("b.txt", "x"))
	clones := func() int {
		entries, _ := os.ReadDir(w.Config.RepositoriesFolder)
		return len(entries)
	}
	equal(t, clones(), 1)
	w.Owner.OK("DELETE "+project+"/repositories/app", nil)
	w.Owner.Until(job, func(apitypes.Job) bool { return clones() == 0 })
	w.Owner.Refused(fault.WrongState, "POST /jobs/"+job.ID+"/apply", nil)
	equal(t, w.Owner.Act(job, "discard", nil).State, change.Closed)
	w.Repo("second", files{"a.txt": "x"})
	w.Ask(change.NoChanges)
	w.Owner.OK("DELETE "+project+"?confirm=true", nil)
	for deadline := time.Now().Add(time.Minute); clones() > 0; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the clone stays")
		}
	}
	w.Owner.Refused(fault.NotFound, "GET /jobs/"+job.ID, nil)
	contains(t, servertest.Decode[struct{ Items []org.AuditEntry }](w.Owner.OK("GET /audit", nil)).Items[0].Action, "project.delete")
}
