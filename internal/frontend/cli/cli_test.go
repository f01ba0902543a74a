package cli

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/change"
	"flightroom/internal/testkit/gittest"
	"flightroom/internal/testkit/hosttest"
	"flightroom/internal/testkit/llmtest"
	"flightroom/internal/testkit/servertest"
)

type shell struct {
	t       *testing.T
	environ []string
	stdin   string
	dir     string
}

func shellOn(t *testing.T, s *servertest.Server) shell {
	return shell{t: t, environ: append([]string{"FLIGHTROOM_URL=" + s.Owner.URL + "/projects/shop", "FLIGHTROOM_TOKEN= " + s.Owner.Token + "\r"}, s.Environ()...)}
}

// run returns standard output, and requires the exit status and each text, on either stream.
func (sh shell) run(status int, args []string, texts ...string) string {
	sh.t.Helper()
	var out, errs bytes.Buffer
	got := Run(sh.t.Context(), args, Process{Environ: sh.environ, Dir: sh.dir, In: strings.NewReader(sh.stdin), Out: &out, Err: &errs})
	all := out.String() + errs.String()
	if got != status {
		sh.t.Fatalf("%v ended with %d, want %d:\n%s", args, got, status, all)
	}
	for _, text := range texts {
		if !strings.Contains(all, text) {
			sh.t.Fatalf("%v did not print %q:\n%s", args, text, all)
		}
	}
	return out.String()
}

var words = strings.Fields

func TestAskAnswerFollowUpApplyAndRevert(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	repo, sh := s.Repo("app", gittest.Files{"a.txt": "one\n"}), shellOn(t, s)
	s.Model.Then(servertest.Read(".env"), servertest.Write("run.sh", "true\n"), servertest.Finish(), servertest.Edit("a.txt", "one", "two"), servertest.Finish())
	asked := sh.run(0, words("ask Add a script"), "Could not read .env", "Created run.sh", "+true", "ready to push")
	id := regexp.MustCompile(`flightroom answer (\w+)`).FindStringSubmatch(asked)[1]
	sh.run(1, words("answer "+id+" maybe"), "yes or no")
	sh.run(0, words("answer "+id+" YES"), "Pushed ai/", "flightroom apply")
	sh.stdin = "\uFEFFCount\r\non"
	sh.run(0, words("follow-up "+s.URL+"/jobs/"+id+"?tab=diff -"), "Edited a.txt", "+two")
	if last := s.Model.Requests()[3].Messages; last[len(last)-1].Text != "Count\non" {
		t.Errorf("the model was asked %q", last[len(last)-1].Text)
	}
	sh.run(0, words("jobs --state proposed"), id, "Make the change")
	repo.Git("read-tree", "main")
	repo.Run([]byte(sh.run(0, words("diff "+id))), "apply", "--cached")

	sh.run(1, words("apply --fingerprint stale "+id), "not_what_was_reviewed")
	sh.run(1, words("pr --json "+id), `"code": "pull_requests_unsupported"`)
	var job apitypes.Job
	if err := json.Unmarshal([]byte(sh.run(0, words("apply --json "+id))), &job); err != nil || job.State != change.Closed || repo.Read("main", "a.txt") != "two\n" {
		t.Fatalf("%v, %+v", err, job)
	}
	sh.run(0, words("revert "+id), "-two")
	s.Model.Then(llmtest.Raw(401, `{"error":{"message":"no"}}`))
	sh.run(1, words("ask Anything"), "refused the key")
}

func TestTextFromAModelCannotSteerTheTerminal(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	s.Repo("app", gittest.Files{"a.txt": "one\n"})
	const hostile = "x\x1b]0;title\a\u009b2J\u202E\rover"
	s.Model.Then(llmtest.Together(llmtest.Say(hostile), servertest.Write("b.txt", hostile)), llmtest.Call("finish", llmtest.Args{"title": hostile, "summary": hostile}))
	sh := shellOn(t, s)
	printed := sh.run(0, []string{"ask", hostile}, "<U+001B>") + sh.run(0, words("jobs")) + sh.run(0, words("jobs --json"), `\u202e`)
	if strings.ContainsAny(printed, "\x1b\a\u009b\u202E\r") {
		t.Errorf("printed %q", printed)
	}
}

func TestPolicyPauseAutomationsAndAnyRoute(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	sh, rules := shellOn(t, s), filepath.Join(t.TempDir(), "rules")
	// As Windows PowerShell saves "deny edit d".
	if err := os.WriteFile(rules, []byte("\xff\xfed\x00e\x00n\x00y\x00 \x00e\x00d\x00i\x00t\x00 \x00d\x00\r\x00\n\x00"), 0o600); err != nil {
		t.Fatal(err)
	}
	sh.run(0, words("api PUT /projects/shop/policy second_person:=true mode_floor=smart"))
	sh.run(0, words("policy -p shop --rules "+rules), `"second_person": true`, "deny edit d")
	sh.run(0, words("policy -p shop --test d/x"), "edit: deny", "line 1")
	sh.run(0, words("policy -p shop --test d/"), "edit: deny")
	sh.run(0, words("policy -p shop --try "+rules), "would have stopped no past job")
	inShop := shell{t: t, environ: append([]string{"FLIGHTROOM_PROJECT=shop"}, sh.environ...)}
	inShop.run(0, words("policy"), "project shop", "deny edit d")
	inShop.run(0, words("policy --organization --test d/x"), "edit: allow")
	sh.run(0, words("pause"))
	sh.run(0, words("api GET pause"), "true")
	sh.run(0, words("resume"))
	s.Repo("app", gittest.Files{"a.txt": "one\n"})
	sh.run(0, words("api POST /projects/shop/automations name=weekly request=Tidy schedule=@weekly"))
	sh.run(0, words("automations pause weekly"), "paused")
	sh.run(0, words("automations"), "weekly: @weekly")
	sh.run(0, words("automations run weekly"), "no changes")
	shell{t: t}.run(1, words("jobs"), "FLIGHTROOM_TOKEN")
}

func TestAStoppedFollowUpFailsAndSaysSo(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	s.Repo("app", gittest.Files{"a.txt": "one\n"})
	job, sh := s.Ask(change.Proposed, servertest.Write("b.txt", "x")), shellOn(t, s)
	held := llmtest.Hold(servertest.Finish())
	s.Model.Then(held.Step)
	var stopping sync.WaitGroup
	defer stopping.Wait()
	stopping.Go(func() {
		<-held.Reached
		s.Owner.Do("POST /jobs/"+job.ID+"/stop", nil)
	})
	sh.run(1, words("follow-up "+job.ID+" more"), "was stopped")
	sh.run(2, []string{"apply", job.ID, "--fingerprint", ""}, "it is empty")
}

func TestAskTakesAnIssueAndATicket(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	repo := s.HostedRepo(hosttest.GitHub(t), "app", gittest.Files{"a.txt": "one\n"}).(hosttest.Team)
	_, issue := repo.NewIssue("The count is off", "It should be two.")
	s.Model.Then(servertest.Edit("a.txt", "one", "two"), servertest.Finish())
	shellOn(t, s).run(0, words("ask --issue "+issue+" --ticket SHOP-7"), "Issue: The count is off", "Ticket: SHOP-7")
	if !strings.Contains(s.Model.Sent(), "It should be two.") {
		t.Error("the model never got the issue")
	}
}
