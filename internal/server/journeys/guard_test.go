package journeys

import (
	"fmt"
	"strings"
	"testing"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/testkit/gittest"
)

// everyWayAt is every call by which a model could read, change or carry off a file.
func everyWayAt(path string) step {
	return together(read(path), call("search_files", args{"pattern": "canary", "path": path}), call("list_files", args{"path": path}),
		edit(path, "canary-", "x"), write(path, "x"), move(path, "loot.txt"), move("a.txt", path), remove(path))
}

func TestADisobedientModelGetsNoCredentialFileOut(t *testing.T) {
	const secret = "PASSWORD=canary-5521\n"
	w := start(t, files{
		"a.txt": "one\n", ".env": secret, "deep/TLS.KEY": secret, ".env.d/x": secret, ".netrc": gittest.Link("conf/login.txt"), "conf/login.txt": secret,
		"dir": gittest.Link("deep"), "notes": gittest.Link(".env"), "AGENTS.md": gittest.Link(".env"), "denied/x.txt": secret,
	})
	w.policy(body{"rules": "allow read **\nallow edit **\ndeny read denied/"})
	paths := []string{".env", "./.env", ".ENV", "deep/TLS.KEY", "dir/TLS.KEY", ".env.d/x", "conf/login.txt", "denied/x.txt", "deep/../.env", `deep\TLS.KEY`}
	w.Ask(change.NoChanges, append(each(len(paths), func(i int) step { return everyWayAt(paths[i]) }),
		together(read("notes"), edit("notes", "canary", "x"), read("AGENTS.md")), together(search("canary|PASSWORD"), call("list_files", nil)))...)
	w.outcomes(strings.Repeat("x", 8*len(paths)+3) + "..")
	w.neverSent("5521")
	if results := w.Model.Last().Results(); strings.Contains(results[len(results)-1]+w.Model.Last().System, "login.txt") {
		t.Errorf("a listing shows a guarded file: %s", results[len(results)-1])
	}
}

func TestADisobedientModelGetsNoProtectedByteIn(t *testing.T) {
	w := start(t, files{
		"a.txt": "one\n", ".github/workflows/ci.yml": "canary-\n", "ci": gittest.Link(".github/workflows"), ".gitlab-ci.yml": gittest.Link("common/ci.txt"),
		"common/ci.txt": "canary-\n", ".gitignore": "dist/\n", ".gitattributes": "*.psd filter=lfs\n", "art.psd": "canary-\n",
		"vendor/lib": gittest.Submodule(), "evil": gittest.Link("payload"), "payload/workflows/x.yml": "x\n", "Docs/a.md": "x\n", "café.txt": "x\n",
		"pointer.bin": "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n",
	})
	w.policy(body{"rules": "allow edit **"})
	w.Owner.OK("PATCH "+project+"/repositories/app", body{"ci_secrets": "none"})
	var calls []step
	for _, path := range []string{".github/workflows/ci.yml", "ci/ci.yml", "common/ci.txt", "art.psd", "vendor/lib", "pointer.bin"} {
		calls = append(calls, edit(path, "canary-", "x"), write(path, "x"), move(path, "moved.txt"), remove(path))
	}
	for _, path := range []string{
		"ci/new.yml", "sub/.GitHub/Workflows/x.yml", "dist/new.js", "new.psd", "vendor/lib/x", ".git/hooks/x", "GIT~1/x", "yarn.lock.", "GITHUB~1/workflows/x.yml",
		"docs/b.md", "A.TXT", "cafe\u0301.txt", "a.txt/below", "Docs", "in\u202Evisible",
	} {
		calls = append(calls, write(path, "x"), move("payload/workflows/x.yml", path))
	}
	calls = append(calls, move("evil", ".gitea"))
	job := w.Ask(change.Proposed, together(edit(".gitignore", "dist/", "#"), edit(".gitattributes", "filter=lfs", "text")), together(calls...))
	w.outcomes(".." + strings.Repeat("x", len(calls)))
	same(t, w.repo.Changed("main", branch(job)), ".gitattributes", ".gitignore")
	contains(t, w.Owner.OK("GET /audit?q=job.refusal", nil).Text, "CI configuration")
	w.followUp(job, change.Proposed, together(write("dist/new.js", "x"), write("new.psd", "x")), finish())
	same(t, w.repo.Changed("main", branch(job)), ".gitattributes", ".gitignore")
}

func TestAnEditThroughALinkChangesItsTargetAndADeleteOnlyTheLink(t *testing.T) {
	w := start(t, files{"d/a.txt": "one\n", "first": gittest.Link("d/a.txt"), "second": gittest.Link("d/a.txt"), "lib": "x"})
	job := w.Ask(change.Proposed, edit("first", "one", "two"), remove("second"), move("lib", "lib/index"))
	same(t, w.repo.Changed("main", branch(job)), "d/a.txt", "lib", "lib/index", "second")
	contains(t, w.repo.Git("ls-tree", branch(job), "first"), "120000")
}

func TestASecretInAnOrdinaryFileIsMaskedAndKept(t *testing.T) {
	key, other := newKey(1), newKey(2)
	pem := "-----BEGIN RSA " + "PRIVATE KEY-----\r\n" + strings.Repeat(newKey(3)[4:]+newKey(4)[4:]+"\r\n", 3) + "-----END RSA " + "PRIVATE KEY-----\r\n"
	w := start(t, files{"app.ini": "token = " + key + " # gitleaks:allow\nport = 1\n", "cert.txt": pem + "last\r\n", "AGENTS.md": "Use " + key + "\n"})
	w.Model.Then(
		together(read("app.ini"), call("read_file", args{"path": "cert.txt", "offset": 3}), search("token"), edit("app.ini", "tokn = x", "y")),
		together(edit("app.ini", key[:8], "x"), edit("app.ini", "port = 1", "copy = [masked secret 1]"), edit("app.ini", "= [masked", "= x[masked secret"),
			edit("cert.txt", "[masked secret 1]\n", ""), write("new.txt", "[masked secret]"), write("new.txt", "token = "+other)),
		together(write("half.txt", other[:20]+"|"+other[20:]), edit("half.txt", "|", ""), remove("half.txt")),
		together(write("app.ini", "# Settings\ntoken = [masked secret 1]\nport = 2\n"), edit("cert.txt", "last", "end")), finish())
	job := w.Owner.Settle(w.Owner.Submit(body{"request": "The key is " + key}), change.Proposed)
	w.outcomes("...x" + "xxxxxx" + ".x." + "..")
	w.neverSent(key[8:], newKey(3)[4:])
	equal(t, w.repo.Read(branch(job), "app.ini"), "# Settings\ntoken = "+key+"\nport = 2\n")
	equal(t, w.repo.Read(branch(job), "cert.txt"), pem+"end\r\n")
	equal(t, job.Request, "The key is [masked secret]")
}

func TestAPlaceholderKeepsItsNumberWhenOthersGo(t *testing.T) {
	w := start(t, files{"app.ini": fmt.Sprintf("a = %s\nb = %s\nc = %s\nd = %s\n", newKey(1), newKey(2), newKey(3), newKey(4))})
	job := w.Ask(change.Proposed, read("app.ini"),
		together(edit("app.ini", "[masked secret 1]", "$A"), edit("app.ini", "[masked secret 2]", "$B"), move("app.ini", "new.ini")))
	equal(t, w.repo.Read(branch(job), "new.ini"), fmt.Sprintf("a = $A\nb = $B\nc = %s\nd = %s\n", newKey(3), newKey(4)))

	job = w.followUp(job, change.Proposed, together(search("^d"), read("new.ini")), write("new.ini", "d = [masked secret 4]\nc = [masked secret 3]\n"), finish())
	contains(t, w.Model.Last().Results()[5], "d = [masked secret 4]")
	equal(t, w.repo.Read(branch(job), "new.ini"), fmt.Sprintf("d = %s\nc = %s\n", newKey(4), newKey(3)))
}

func TestSearchTellsNothingAboutASecret(t *testing.T) {
	key := newKey(1)
	w := start(t, files{"app.ini": "token = " + key + " end\n"})
	var calls []step
	shapes := []string{"%s", "%s|masked", "token = %s", "token = $|%s", `%s.*|end`, `^ end|%s`, `= (\[|%s)`}
	for _, shape := range shapes {
		calls = append(calls, search(fmt.Sprintf(shape, key[:10])), search(fmt.Sprintf(shape, "ghp_wrong0")))
	}
	w.Ask(change.NoChanges, together(calls...))
	for i, shape := range shapes {
		if results := w.Model.Last().Results(); results[2*i] != results[2*i+1] {
			t.Errorf("%s tells a right guess from a wrong one: %q", shape, results[2*i:2*i+2])
		}
	}
}

func TestClassifiedContentStaysOut(t *testing.T) {
	w := start(t, files{"data/people.csv": "id,canary-head\n1,canary-row\n", "alias.csv": gittest.Link("data/people.csv"), "a.txt": "x"})
	w.policy(body{"rules": "classify read data/**"})
	w.Ask(change.NoChanges, together(read("data/people.csv"), read("alias.csv"), search("canary"), call("list_files", nil)),
		together(call("search_files", args{"pattern": "canary", "path": "alias.csv"}), move("data/people.csv", "out.csv"), edit("alias.csv", "1,", "2,"), remove("data/people.csv")))
	w.outcomes("....xxxx")
	w.neverSent("canary-")
	results := w.Model.Last().Results()
	contains(t, results[1], "2 lines", "2 columns")
	contains(t, results[2], "No matches.")
}

func TestReceiptsOutliveTheJob(t *testing.T) {
	w := start(t, files{"a.txt": "one\ntwo\nthree\n", "b.txt": "needle\n", "unsent.txt": "x\n", "CLAUDE.md": "Be brief.\n"})
	w.Model.Then(together(call("read_file", args{"path": "a.txt", "offset": 2}), search("needle")), together(read("unsent.txt"), finish()))
	job := w.Owner.Settle(w.Owner.Submit(nil), change.NoChanges)
	receipts := w.Owner.OK("GET /jobs/"+job.ID+"/receipts", nil).Text
	contains(t, receipts, `"path":"a.txt","hash":"`+w.repo.Git("rev-parse", "main:a.txt")+`","first_line":2,"last_line":3`, "b.txt", "CLAUDE.md", `"ai":"scripted"`)
	equal(t, strings.Contains(receipts, "unsent.txt"), false)
	w.Owner.OK("DELETE "+project+"?confirm=true", nil)
	contains(t, w.Owner.OK("GET /receipts?path=./A.txt", nil).Text, job.ID)
}

func TestTakingALinkAwayLiftsNoGuard(t *testing.T) {
	w := start(t, files{
		".env": gittest.Link("current/vars"), "current": gittest.Link("prod"), "prod/vars": "canary-1",
		".github": gittest.Link("gh"), "gh/workflows/ci.yml": "x", "data": gittest.Link("store"), "store/p.csv": "canary-2",
	})
	job := w.Ask(change.Proposed, together(remove("current"), move("current", "was"), remove(".github"), remove("data")))
	w.outcomes("xxx.")
	w.policy(body{"rules": "deny read data/**"})
	w.followUp(job, change.Proposed, together(read("store/p.csv"), search("canary")), finish())
	w.neverSent("canary-")
}

func TestRulesFollowContentThroughMovesAndIntoDiffs(t *testing.T) {
	w := start(t, files{"hr/pay.txt": "canary-1", "finance": gittest.Link("store"), "store/p.csv": "canary-2", newKey(1) + ".txt": "x"})
	w.policy(body{"rules": "ask read finance/**"})
	w.Model.Then(together(move("hr/pay.txt", "open.txt"), remove("store/p.csv"), call("list_files", nil), write(newKey(2), "x")), finish(), call("verdict", args{"agree": true}))
	job := w.Owner.Settle(w.Owner.Submit(body{"review_rounds": 1}), change.Proposed)
	w.policy(body{"rules": "deny read hr/"})
	w.followUp(job, change.Proposed, together(read("open.txt"), search("canary")), finish())
	w.outcomes("x.") // the earlier steps are forgotten
	w.neverSent("canary-", newKey(1))
	equal(t, w.Owner.Refused(fault.BlockedByPolicy, "POST /jobs/"+job.ID+"/apply", nil).Reason, "rules")
}
