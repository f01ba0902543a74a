package mcp_test

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"flightroom/internal/assistant/actions"
	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/secrets"
	"flightroom/internal/frontend/api"
	"flightroom/internal/frontend/mcp"
	"flightroom/internal/limits"
	"flightroom/internal/testkit/gittest"
	"flightroom/internal/testkit/hosttest"
	"flightroom/internal/testkit/llmtest"
	st "flightroom/internal/testkit/servertest"
)

const key = "ghp_" + "x7Kq2mZp9LwR4tVb8NcY3hJd6FsG1aUe5oTi"

func TestAskDiffAndApplyBehindAProxyOverTwoReplicas(t *testing.T) {
	t.Parallel()
	st.EachPair(t, func(t *testing.T, s *st.Server, second *st.Replica) {
		repo := s.Repo("app", gittest.Files{"a.txt": "one\n"})
		var turn atomic.Int32
		c := connect(t, s.Member("ed@example.test", org.Editor), func(r *http.Request) {
			if r.Host = "flightroom.example.test"; turn.Add(1)%2 == 0 {
				r.URL.Host = second.Address()
			}
		})
		if projects := call[actions.List[org.Project]](c, "list_projects", nil); len(projects.Items) != 1 || projects.Next != nil {
			t.Errorf("projects: %+v", projects)
		}
		name := call[actions.List[org.Repository]](c, "list_repositories", args{"project": " SHOP "}).Items[0].Name
		s.Model.Then(st.Edit("a.txt", "one", "two"), st.Finish())
		job := call[apitypes.Job](c, "ask_for_change", args{"project": st.Project, "request": "Say two", "repositories": []string{name}})
		for job.State.Busy() {
			job = call[apitypes.Job](c, "get_job", args{"job": job.ID, "wait_seconds": 1})
		}
		diff := call[actions.Diff](c, "get_diff", args{"job": job.ID})
		if !strings.Contains(diff.Diff, "-one\n+two\n") || diff.Partial || diff.Fingerprint != job.Fingerprint {
			t.Errorf("diff: %+v", diff)
		}
		job = call[apitypes.Job](c, "apply", args{"job": job.ID, "fingerprint": diff.Fingerprint})
		if job.State != change.Closed || repo.Read("main", "a.txt") != "two\n" {
			t.Errorf("after apply: %+v", job)
		}
		listed := call[actions.List[apitypes.Job]](c, "list_jobs", args{"project": st.Project}).Items[0]
		byAPI := s.Owner.Job(job)
		listed.URL = byAPI.URL
		byAPI.Allowed = nil // lists leave it out
		if !cmp.Equal(listed, byAPI) {
			t.Errorf("not the API's JSON: %s", cmp.Diff(byAPI, listed))
		}
	})
}

func TestTheToolsAreTheContractsAndSayWhatTheyDo(t *testing.T) {
	t.Parallel()
	c := connect(t, st.New(t).Owner)
	got := map[string]string{}
	for name, tool := range c.tools {
		if got[name] = "writes"; tool.Annotations.ReadOnlyHint {
			got[name] = "reads"
		} else if *tool.Annotations.DestructiveHint {
			got[name] = "destroys"
		}
	}
	if diff := cmp.Diff(map[string]string{
		"list_projects": "reads", "list_repositories": "reads", "list_jobs": "reads", "get_job": "reads", "get_diff": "reads",
		"ask_for_change": "writes", "follow_up": "writes", "open_pull_request": "writes", "stop_job": "destroys", "discard": "destroys", "apply": "destroys",
		"update_job": "writes", "fix_ci": "writes", "revert": "writes", "retry_push": "writes", "start_campaign": "writes", "get_campaign": "reads",
	}, got); diff != "" {
		t.Error(diff)
	}
	for name, want := range map[string][]string{"apply": {"fingerprint", "job"}, "stop_job": {"job"}} {
		required := recode[struct{ Required []string }](t, c.tools[name].InputSchema).Required
		if slices.Sort(required); !slices.Equal(required, want) {
			t.Errorf("%s requires %v", name, required)
		}
	}
}

func writesOn(job apitypes.Job) map[string]args {
	return map[string]args{
		"ask_for_change": {"project": st.Project, "request": "More"}, "follow_up": {"job": job.ID, "request": "More"},
		"stop_job": {"job": job.ID}, "open_pull_request": {"job": job.ID}, "discard": {"job": job.ID},
		"apply":      {"job": job.ID, "fingerprint": job.Fingerprint},
		"update_job": {"job": job.ID}, "fix_ci": {"job": job.ID}, "revert": {"job": job.ID}, "retry_push": {"job": job.ID},
	}
}

func TestEveryWriteNeedsRoleAndScopeAndEveryRefusalIsRecorded(t *testing.T) {
	t.Parallel()
	s := st.New(t)
	repo := s.Repo("app", gittest.Files{"a.txt": "one\n"})
	job := s.Ask(change.Proposed, st.Write("b.txt", "b\n"))
	writes := writesOn(job)
	every := slices.Sorted(maps.Keys(writes))
	var want []string
	for _, who := range []struct {
		as    *st.Client
		code  fault.Code
		tools []string
	}{
		{s.Member("vi@example.test", org.Viewer), fault.Forbidden, every},
		{s.User("au@example.test", org.Auditor), fault.Forbidden, every},
		{s.Member("out@example.test", ""), fault.NotFound, every},
		{s.Client(s.Owner.User, org.ScopeRead), fault.Forbidden, every},
		{s.Client(s.Owner.User, org.ScopePropose), fault.Forbidden, []string{"apply", "discard", "revert"}},
	} {
		c := connect(t, who.as)
		for _, name := range who.tools {
			c.refused(who.code, name, writes[name])
			want = append(want, name+" "+string(who.code))
		}
	}
	if diff := cmp.Diff(want, s.AssistantWrites()); diff != "" {
		t.Error(diff)
	}
	audit := st.Decode[api.List[org.AuditEntry]](s.Owner.OK("GET /audit?q=assistant.tool_call", nil)).Items
	if len(audit) != len(want) || audit[0].Via != org.ViaMCP || audit[0].Subject != job.ID {
		t.Errorf("%d audit entries, the last %+v", len(audit), audit[0])
	}
	if s.Owner.Job(job).State != change.Proposed || repo.Tip("main") == job.Proposals[0].Commit {
		t.Error("a refused write got through")
	}
}

func TestTheTokenAndTheRoleAreCheckedEachTime(t *testing.T) {
	t.Parallel()
	s := st.New(t)
	s.Repo("app", gittest.Files{"a.txt": "one\n"})
	job := s.Ask(change.Proposed, st.Write("b.txt", "b\n"))
	editor := s.Member("ed@example.test", org.Editor)
	c := connect(t, editor)
	call[apitypes.Job](c, "stop_job", args{"job": job.ID})
	s.Owner.OK("PUT /projects/shop/members/ed@example.test", st.Body{"role": "viewer"})
	c.refused(fault.Forbidden, "stop_job", args{"job": job.ID})
	editor.OK("DELETE /me/tokens/"+st.Decode[api.List[org.Token]](editor.OK("GET /me/tokens", nil)).Items[0].ID, nil)
	if result, err := c.session.CallTool(t.Context(), &sdk.CallToolParams{Name: "list_projects"}); err == nil {
		t.Errorf("a revoked token got %+v", result)
	}
}

func TestApplyNeedsTheFingerprintAndBadArgumentsAreRecorded(t *testing.T) {
	t.Parallel()
	s := st.New(t)
	repo := s.Repo("app", gittest.Files{"a.txt": "one\n"})
	job := s.Ask(change.Proposed, st.Write("b.txt", "b\n"))
	c := connect(t, s.Owner)
	bad := []any{
		nil, args{"job": job.ID}, args{"job": job.ID, "fingerprint": " "}, args{"job": job.ID, "fingerprint": nil},
		args{"job": job.ID, "fingerprint": 7}, args{"job": job.ID, "fingerprint": job.Fingerprint, "force": true}, []string{job.ID},
	}
	for _, arguments := range bad {
		c.refused(fault.Invalid, "apply", arguments)
	}
	c.refused(fault.NotWhatWasReviewed, "apply", args{"job": job.ID, "fingerprint": "0123"})
	if got := s.AssistantWrites(); len(got) != len(bad)+1 || repo.Tip("main") == job.Proposals[0].Commit {
		t.Errorf("recorded %v", got)
	}
	c.refused(fault.Invalid, "list_jobs", nil)
}

// failing returns a job that read and changed two files, and whose CI has failed.
func failing(t *testing.T) (*st.Server, apitypes.Job) {
	t.Helper()
	s := st.New(t)
	repo := s.HostedRepo(hosttest.GitHub(t), "app", gittest.Files{"open.txt": "token " + key + "\nplain\n", "hr/pay.txt": "salary 100\n"})
	s.Model.Then(st.Edit("open.txt", "plain", "changed"), st.Edit("hr/pay.txt", "100", "200"),
		llmtest.Call("finish", llmtest.Args{"title": "Raise the salary", "summary": "The salary is now 200."}))
	job := s.Owner.Settle(s.Owner.Submit(nil), change.Proposed)
	repo.Report(job.Proposals[0].Commit, change.Check{Name: "build", State: change.CIFailed, Log: "using " + key + "\nhr/pay.txt:1: salary 200\nboom\n"})
	return s, s.Owner.Until(job, func(j apitypes.Job) bool { return j.Proposals[0].CI.State == change.CIFailed })
}

// everything returns the text of all that a client can read about a job.
func everything(c client, job apitypes.Job) (text string) {
	for name, arguments := range map[string]args{
		"get_job": {"job": job.ID}, "get_diff": {"job": job.ID}, "stop_job": {"job": job.ID}, "list_jobs": {"project": st.Project},
	} {
		_, part := c.send(name, arguments)
		text += part
	}
	return text
}

func TestDiffsAndLogsPassRulesAndMaskingAndLeaveReceipts(t *testing.T) {
	t.Parallel()
	s, job := failing(t)
	c := connect(t, s.Owner)
	for _, rule := range []string{"deny read hr/", "ask read hr/", "classify read hr/"} {
		s.Owner.OK("PUT /projects/shop/policy", st.Body{"rules": rule})
		seen := everything(c, job)
		for text, want := range map[string]bool{key: false, "salary": false, "pay.txt": false, secrets.Masked: true, "+changed": true, "boom": true} {
			if strings.Contains(seen, text) != want {
				t.Errorf("with %s, %q is shown: %t\n%s", rule, text, !want, seen)
			}
		}
	}
	sent := map[string]bool{}
	for _, r := range st.Decode[api.List[change.Receipt]](s.Owner.OK("GET /receipts", nil)).Items {
		if r.AI == mcp.Reader {
			sent[r.Path] = true
		}
	}
	if diff := cmp.Diff(map[string]bool{"open.txt": true, "CI log: build": true}, sent); diff != "" {
		t.Error(diff)
	}
}

func TestAProjectWithNoAIShowsNothingFromItsRepositories(t *testing.T) {
	t.Parallel()
	s, job := failing(t)
	c := connect(t, s.Owner)
	before := everything(c, job)
	s.Owner.OK("PUT /projects/shop/ais", st.Body{"ais": []string{}})
	c.refused(fault.AINotAllowed, "get_diff", args{"job": job.ID})
	after := everything(c, job)
	for _, text := range []string{"salary", "open.txt", "boom", "+changed"} {
		if !strings.Contains(before, text) || strings.Contains(after, text) {
			t.Errorf("%q is not shown before, or is after:\n%s", text, after)
		}
	}
	if got := call[apitypes.Job](c, "open_pull_request", args{"job": job.ID}).Proposals[0]; got.CI.State != change.CIFailed || got.PullRequest == nil {
		t.Errorf("the job cannot be followed: %+v", got)
	}
}

func TestADiffIsCapped(t *testing.T) {
	t.Parallel()
	s := st.New(t)
	s.Repo("app", gittest.Files{"a.txt": "one\n"})
	half := strings.Repeat("some words on a line\n", limits.AssistantDiffBytes/30)
	job := s.Ask(change.Proposed, st.Write("b.txt", half), st.Write("c.txt", half))
	c := connect(t, s.Owner)
	if diff := call[actions.Diff](c, "get_diff", args{"job": job.ID}); !diff.Partial || len(diff.Diff) > limits.AssistantDiffBytes {
		t.Errorf("partial: %t, with %d bytes", diff.Partial, len(diff.Diff))
	}
	if diff := call[actions.Diff](c, "get_diff", args{"job": job.ID, "path": "c.txt"}); diff.Partial || len(diff.Diff) < len(half) {
		t.Errorf("one file: partial: %t, with %d bytes", diff.Partial, len(diff.Diff))
	}
}

func TestAConflictNamesNoGuardedFile(t *testing.T) {
	t.Parallel()
	s := st.New(t)
	repo := s.Repo("app", gittest.Files{"hr/pay.txt": "100\n"})
	job := s.Ask(change.Proposed, st.Edit("hr/pay.txt", "100", "200"))
	repo.Commit("main", gittest.Files{"hr/pay.txt": "300\n"})
	s.Owner.OK("PUT /policy", st.Body{"rules": "ask read hr/"})
	c := connect(t, s.Owner)
	_, refusal := c.send("apply", args{"job": job.ID, "fingerprint": job.Fingerprint})
	if seen := refusal + everything(c, job); !strings.Contains(refusal, `"conflict"`) || strings.Contains(seen, "pay.txt") {
		t.Error(seen)
	}
}

func TestAFileThatHasLeftTheChangeIsNotNamed(t *testing.T) {
	t.Parallel()
	s := st.New(t)
	repo := s.Repo("app", gittest.Files{"a.txt": "one\n"})
	dropped := s.Ask(change.Proposed, st.Write("hr/pay.txt", "ours"), st.Write("b.txt", "ours"))
	updated := s.Ask(change.Proposed, st.Write("hr/pay.txt", "ours"), st.Write("b.txt", "ours"))
	s.Owner.Settle(s.Owner.Act(dropped, "follow-up", st.Body{"drop": []change.Place{{Path: "hr/pay.txt"}}}), change.Proposed)
	repo.Commit("main", gittest.Files{"hr/pay.txt": "theirs"})
	s.Owner.OK("PUT /policy", st.Body{"rules": "deny read hr/"})
	s.Owner.Settle(s.Owner.Act(updated, "update", nil), change.Proposed)
	c := connect(t, s.Owner)
	for _, rule := range []string{"deny read hr/", ""} {
		s.Owner.OK("PUT /policy", st.Body{"rules": rule})
		for _, job := range []apitypes.Job{dropped, updated} {
			if seen := call[apitypes.Job](c, "get_job", args{"job": job.ID}); strings.Contains(fmt.Sprint(seen), "pay.txt") != (rule == "") {
				t.Errorf("with the rule %q: %+v", rule, seen)
			}
		}
	}
}

func TestAPlanIsCarriedOutByAFollowUp(t *testing.T) {
	t.Parallel()
	s := st.New(t)
	s.Repo("app", gittest.Files{"a.txt": "one\n"})
	c := connect(t, s.Owner)
	s.Model.Then(st.Finish(), st.Write("b.txt", "x"), st.Finish())
	job := s.Owner.Settle(call[apitypes.Job](c, "ask_for_change", args{"project": "shop", "request": "Plan it", "mode": "plan"}), change.NoChanges)
	s.Owner.Settle(call[apitypes.Job](c, "follow_up", args{"job": job.ID, "request": "Do it", "mode": "auto"}), change.Proposed)
}
