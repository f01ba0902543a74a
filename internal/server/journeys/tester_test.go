package journeys

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"flightroom/internal/accounts/admin"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/policy"
	"flightroom/internal/frontend/api"
	"flightroom/internal/gate"
	"flightroom/internal/pathguard"
	"flightroom/internal/testkit/gittest"
	"flightroom/internal/testkit/servertest"
	"flightroom/internal/workcopy"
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

func TestTheTesterLooksIntoTheRepository(t *testing.T) {
	w := start(t, testedFiles())
	w.policy(body{"rules": "deny read secrets/"})
	contains(t, w.tested("notes.txt").Read.Reason, "the same file as Secrets/d.txt")
	equal(t, w.tested("built/new.txt").Edit.Action, policy.Deny)
	equal(t, w.tested("built/").Edit.Action, policy.Deny)
	equal(t, w.tested("built/h.txt").Edit.Action, policy.Ask)
	equal(t, w.tested("a.txt").LookedInto, "app")
	lacking := w.Member("viewer@example.test", org.Viewer).OK("GET /policy/test?project=shop&path=notes.txt", nil)
	equal(t, servertest.Decode[admin.PathVerdict](lacking).LookedInto, "")

	w.Git.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
		w.WriteHeader(http.StatusForbidden)
		return true
	})
	unseen := w.tested("secrets/a.txt")
	equal(t, unseen.LookedInto, "")
	equal(t, unseen.Read.Action, policy.Deny)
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

var testedPaths = []string{
	"a.txt", "docs/b.md", "docs/deep/c.csv", "Secrets/d.txt", "src/secrets/e.sql", "AGENTS.md", "prod-db/f.txt", ".github/workflows/g.md", ".env",
	"notes.txt", "built/h.txt",
}

func testedFiles() files {
	content := files{}
	for _, path := range testedPaths {
		content[path] = "one\n"
	}
	content["notes.txt"] = gittest.Link("Secrets/d.txt")
	content[".gitignore"] = "built/\n"
	return content
}

// dice makes up policies.
type dice struct{ *rand.Rand }

func (d dice) pick(from ...string) string { return from[d.IntN(len(from))] }

func (d dice) policy() policy.Policy {
	lines := each(d.IntN(4), func(int) string {
		return d.pick("allow read", "ask read", "deny read", "classify read", "allow edit", "ask edit", "deny edit") + " " +
			d.pick("secrets/", "/secrets/", "docs/", "docs/**", "docs/*", "*.csv", "*.md", "src/**/*.sql", "deep", "**")
	})
	return policy.Policy{
		Rules: strings.Join(lines, "\n"), ProductionMarkers: policy.Lines{"prod-db"}, ProductionAction: policy.Action(d.pick("", "", "deny")),
		StartMode: policy.Mode(d.pick("", "", "", "", "", "", "manual", "plan")), ModeFloor: policy.Mode(d.pick("", "", "", "", "", "", "", "manual")),
	}
}

// The gate itself is quick enough to be asked about thousands of cases.
func TestForesightAgreesWithTheGate(t *testing.T) {
	t.Parallel()
	cache, err := workcopy.Open(workcopy.Options{Folder: t.TempDir(), HTTP: http.DefaultClient})
	if err != nil {
		t.Fatal(err)
	}
	defer cache.Close()
	base, err := cache.Fetch(t.Context(), workcopy.Remote{Key: "app", URL: gittest.NewHost(t).Create("app.git", testedFiles()).URL, Token: gittest.Token}, "")
	if err != nil {
		t.Fatal(err)
	}
	defer base.Close()
	d := dice{rand.New(rand.NewPCG(19, 5))}
	for range 300 {
		levels := policy.Levels{Organization: d.policy(), Project: d.policy(), Member: d.policy()}
		rules, err := levels.Merge()
		if err != nil {
			t.Fatal(err)
		}
		terms := gate.Terms{Policy: rules, Mode: rules.StartMode}
		home := d.pick("", "", "", "docs")
		g, err := gate.New([]gate.Source{{Name: "app", Work: base, Base: base.Snapshot(), Folder: home}}, &gate.Ledger{}, terms)
		if err != nil {
			t.Fatal(err)
		}
		for _, path := range testedPaths {
			for _, access := range []policy.Access{policy.Read, policy.Edit} {
				foreseen := g.Repositories()[0].Foresight().File(access, path)
				if got := pass(g, access, path); got != foreseen.Action {
					t.Fatalf("to %s %s meets %s, not %+v, under %+v", access, path, got, foreseen, levels)
				}
				usual, exceptions := g.Repositories()[0].Foresight().Folder(access, pathguard.Parent(path))
				isTold := slices.ContainsFunc(exceptions, func(e gate.Exception) bool { return e.Action == foreseen.Action })
				if strings.Contains(path, "/") && usual.Action != foreseen.Action && !isTold {
					t.Fatalf("to %s %s meets %+v, and its folder says %+v but %+v, under %+v", access, path, foreseen, usual, exceptions, levels)
				}
			}
		}
	}
}

// pass makes a call, says yes to its questions, and returns the strictest thing that it met.
// Its edit leaves the text as it is, so that one work copy serves every case.
func pass(g *gate.Gate, access policy.Access, path string) policy.Action {
	met := policy.Allow
	call := func() error {
		if access == policy.Edit {
			_, err := g.Repositories()[0].Edit(path, func(gate.File) (gate.Rewrite, error) { return gate.Rewrite{Text: "one\n"}, nil })
			return err
		}
		file, err := g.Repositories()[0].Read(path)
		if file.Shape != "" {
			met = policy.Classify
		}
		return err
	}
	answers := map[string]bool{}
	for {
		g.Answers = answers
		err := g.Pass(gate.Call{Access: access, Label: string(access), Text: path}, call)
		question, asks := errors.AsType[*change.Question](err)
		switch {
		case asks:
			met = policy.Ask
			answers[question.Key] = true
		case err != nil:
			return policy.Deny
		default:
			return met
		}
	}
}

// A few cases go all the way, from the saved policy through the API to a real job.
func TestTheTesterAgreesWithJobs(t *testing.T) {
	w := start(t, testedFiles())
	d := dice{rand.New(rand.NewPCG(19, 5))}
	for range 4 {
		w.Owner.OK("PUT /policy", d.policy())
		w.Owner.OK("PUT "+project+"/policy", d.policy())
		w.Owner.OK("PATCH "+project+"/repositories/app", body{"folder": d.pick("", "docs")})
		for _, i := range d.Perm(len(testedPaths))[:2] {
			path := testedPaths[i]
			verdict := w.tested(path)
			if got := w.meets(read(path)); got != verdict.Read.Action {
				t.Errorf("a read of %s meets %s, and the tester says %+v", path, got, verdict.Read)
			}
			if got := w.meets(edit(path, "one", "two")); got != verdict.Edit.Action {
				t.Errorf("an edit of %s meets %s, and the tester says %+v", path, got, verdict.Edit)
			}
		}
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
