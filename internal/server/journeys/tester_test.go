package journeys

import (
	"fmt"
	"math/rand/v2"
	"net/url"
	"strings"
	"testing"

	"flightroom/internal/accounts/admin"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/policy"
	"flightroom/internal/frontend/api"
	"flightroom/internal/testkit/servertest"
)

func (w *world) tested(path string) admin.PathVerdict {
	return servertest.Decode[admin.PathVerdict](w.Owner.OK("GET /policy/test?project=shop&path="+url.QueryEscape(path), nil))
}

func TestTheTesterOnFoldersAndOnEditsThatRead(t *testing.T) {
	w := start(t, nil)
	w.policy(body{"rules": "deny read secrets/\nallow read secrets/README.md\nask read finance/\ndeny edit *.sql"})
	for _, typed := range []string{"secrets/", " /Secrets/ ", "./app/secrets/"} {
		equal(t, w.tested(typed).Read.Action, policy.Deny)
	}
	equal(t, w.tested("secrets").AsFolder.Read.Action, policy.Deny)
	equal(t, w.tested("secrets/").Exceptions[0].Example, "secrets/README.md")
	equal(t, w.tested("finance/plan.txt").Edit.Action, policy.Ask)
	db := w.tested("db/")
	equal(t, db.Edit.Action, policy.Allow)
	contains(t, fmt.Sprint(db.Exceptions), "db/example.sql")
}

func TestRulesAreTriedOnPastJobs(t *testing.T) {
	w := start(t, files{"hr/pay.txt": "x\n", "AGENTS.md": "x\n"})
	reader := w.Owner.Act(w.Ask(change.Proposed, read("hr/pay.txt"), write("b.txt", "b")), "apply", nil)
	writer := w.Ask(change.Proposed, write("db/1.sql", "x"))
	try := func(route, rules string) (hits []string) {
		for _, hit := range servertest.Decode[api.List[admin.TrialHit]](w.Owner.OK("POST "+route+"/policy/trial", body{"rules": rules})).Items {
			hits = append(hits, fmt.Sprint(hit.Job, " ", hit.Repository, " ", hit.Path, " ", hit.Verdict))
		}
		return hits
	}
	both := []string{writer.ID + " app db/1.sql ask", reader.ID + " app hr/pay.txt deny"}
	same(t, try(project, "[app]\r\ndeny read HR/\r\nask read db/"), both...)
	same(t, try("", "deny read hr/\nask edit *.sql\ndeny edit hr/"), both...)
	same(t, try(project, "deny edit hr/"))
	equal(t, w.tested("hr/pay.txt").Read.Action, policy.Allow)

	contains(t, w.Owner.Refused(fault.Invalid, "POST "+project+"/policy/trial", body{"rules": "\nforbid hr/"}).Detail, "line 2")
	w.Member("editor@example.test", org.Editor).Refused(fault.Forbidden, "POST "+project+"/policy/trial", body{"rules": ""})
	w.Member("admin@example.test", org.ProjectAdmin).Refused(fault.Forbidden, "POST /policy/trial", body{"rules": ""})

	// Another project's jobs stay out.
	w.Owner.OK("POST /projects", body{"name": "other"})
	same(t, try("/projects/other", "deny read **"))
}

// The tester's verdict on a file, and on the folder that it is in, is what a real job meets.
func TestTheTesterAgreesWithJobs(t *testing.T) {
	paths := []string{"a.txt", "docs/b.md", "docs/deep/c.csv", "Secrets/d.txt", "src/secrets/e.sql", "AGENTS.md", "prod-db/f.txt", ".github/workflows/g.md", ".env"}
	content := files{}
	for _, path := range paths {
		content[path] = "one\n"
	}
	w := start(t, content)
	random := rand.New(rand.NewPCG(19, 5))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	rules := func() string {
		return strings.Join(each(random.IntN(4), func(int) string {
			return pick("allow read", "ask read", "deny read", "classify read", "allow edit", "ask edit", "deny edit") + " " +
				pick("secrets/", "/secrets/", "docs/", "docs/**", "docs/*", "*.csv", "*.md", "src/**/*.sql", "deep", "**")
		}), "\n")
	}
	for range 10 {
		w.Owner.OK("PUT /policy", body{"rules": rules(), "production_markers": "prod-db", "production_action": pick("ask", "deny")})
		w.policy(body{"rules": rules(), pick("start_mode", "mode_floor"): pick("auto", "auto", "auto", "manual", "plan")})
		w.Owner.OK("PATCH "+project+"/repositories/app", body{"folder": pick("", "", "", "docs")})
		for _, i := range random.Perm(len(paths))[:3] {
			path := paths[i]
			verdict := w.tested(path)
			if got := w.meets(read(path)); got != verdict.Read.Action {
				t.Errorf("a read of %s meets %s, and the tester says %+v", path, got, verdict.Read)
			}
			if got := w.meets(edit(path, "one", "two")); got != verdict.Edit.Action {
				t.Errorf("an edit of %s meets %s, and the tester says %+v", path, got, verdict.Edit)
			}
		}
		for _, path := range paths[1:5] {
			requireFolderTells(t, w.tested(path[:strings.LastIndex(path, "/")+1]), w.tested(path))
		}
	}
}

func requireFolderTells(t *testing.T, folder, file admin.PathVerdict) {
	told := map[string]bool{"read " + string(folder.Read.Action): true, "edit " + string(folder.Edit.Action): true}
	for _, e := range folder.Exceptions {
		told[string(e.Access)+" "+string(e.Action)] = true
	}
	if !told["read "+string(file.Read.Action)] || !told["edit "+string(file.Edit.Action)] {
		t.Errorf("%+v is neither the rule nor an exception in %+v", file, folder)
	}
}

// meets runs a job that makes one call, and returns what the gate did with it.
func (w *world) meets(call step) policy.Action {
	w.Model.Then(call)
	job := w.Owner.Submit(body{"effort": "low"})
	w.Owner.OK("GET /jobs/"+job.ID+"/events", nil)
	job = w.Owner.Job(job)
	if job.State == change.Waiting {
		w.Owner.Act(job, "stop", nil)
		if job.Question.Kind != change.AboutPush {
			return policy.Ask
		}
	}
	switch result := w.Model.Last().Results()[0]; {
	case strings.HasPrefix(result, "error:"):
		return policy.Deny
	case strings.Contains(result, "4 bytes"):
		return policy.Classify
	}
	return policy.Allow
}

func TestValuesInForceAndMessagesAboutThem(t *testing.T) {
	w := start(t, nil)
	w.Owner.OK("PUT /policy", body{"max_files": 50, "max_job_usd": 2, "mode_floor": "smart", "start_effort": "low", "required_checks": "lint", "max_month_usd": 100})
	w.policy(body{"max_files": 80, "max_job_usd": 1.5, "max_running_jobs": 9, "required_checks": "test", "second_person": true, "max_month_usd": 0})
	w.Owner.OK("PUT /me/policy", body{"start_effort": "high", "hold_risky_pushes": false})
	contains(t, fmt.Sprint(servertest.Decode[api.List[policy.Setting]](w.Owner.OK("GET /policy/in-force?project=shop", nil)).Items),
		"{max_files 50 [organization]}", "{max_job_usd 1.5 [project]}", "{max_running_jobs 3 []}", "{start_mode smart [organization]}",
		"{start_effort high [member]}", "{hold_risky_pushes true []}", "{required_checks [lint test] [organization project]}", "{second_person true [project]}",
		"{pull_request_only false []}", "{max_job_tokens <nil> []}", "{max_month_usd 100 [organization]} {max_month_usd 0 [project]}")
	editor := w.Member("editor@example.test", org.Editor)
	equal(t, fmt.Sprint(servertest.Decode[api.List[admin.Ceiling]](editor.OK("GET /policy/ceilings?project=shop", nil)).Items), "[{project 0 0 used_up}]")

	problem := w.Owner.Refused(fault.Invalid, "PUT /policy", body{"max_month_usd": -1})
	equal(t, problem.Detail, `The setting "Dollars per month" must be between 0 and 1,000,000,000.`)
	equal(t, problem.Field, "max_month_usd")
}
