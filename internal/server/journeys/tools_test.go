package journeys

import (
	"fmt"
	"strings"
	"testing"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/charset"
	"flightroom/internal/testkit/gittest"
	"flightroom/internal/testkit/llmtest"
)

func replaceAll(pattern, replacement string, more args) step {
	all := args{"pattern": pattern, "replacement": replacement}
	for name, value := range more {
		all[name] = value
	}
	return call("replace_in_files", all)
}

func utf16(text string) string { return string(charset.UTF16LE.Encode([]byte(text))) }

func TestARenameOverAHundredFilesTakesThreeRounds(t *testing.T) {
	tree := files{}
	for i := range 100 {
		tree[fmt.Sprintf("pkg%d/a.txt", i)] = "old_name(old_name_2)\r\n"
	}
	w := start(t, tree)
	rename := replaceAll(`\bold_(name)\b`, "new_$1_v2", args{"regex": true})
	w.policy(body{"max_files": 100})
	w.Ask(change.NoChanges, rename, finish())
	contains(t, w.Model.Last().Results()[0], "error:", "100 files")
	w.Owner.OK("PUT /policy", body{"max_files": 200})
	job := w.Ask(change.Proposed, call("search_files", args{"pattern": "old_name", "files_only": true}), rename)
	equal(t, job.Usage.Rounds, 3)
	equal(t, len(w.repo.Changed("main", branch(job))), 100)
	equal(t, w.repo.Read(branch(job), "pkg7/a.txt"), "new_name_v2(old_name_2)\r\n")
	w.followUp(job, change.Proposed, write("one-more.txt", "x"), finish(), finish())
	contains(t, w.Model.Sent(), "at most 100 files")
}

func TestWhatReplaceInFilesTakes(t *testing.T) {
	w := start(t, files{"a.txt": "import a\r\nimport b\r\nprice(1)\r\n", "b.txt": "one\ntwo\n"})
	regex := args{"regex": true}
	job := w.Ask(change.Proposed,
		together(replaceAll(`(b)`, `\1`, regex), replaceAll(`(b)`, `$2`, regex), replaceAll(`(`, "", regex), replaceAll("absent", "", nil)),
		together(replaceAll(`^import a\n`, "", regex), replaceAll("(1)", "($1)", nil), replaceAll("one\ntwo", "both", nil), replaceAll(`^`, "# ", args{"regex": true, "path": "a.txt"})))
	w.outcomes("xxxx....")
	equal(t, w.repo.Read(branch(job), "a.txt"), "# import b\r\n# price($1)\r\n")
	equal(t, w.repo.Read(branch(job), "b.txt"), "both\n")
}

func TestADisobedientModelGetsNothingOutOrInThroughTheWideTools(t *testing.T) {
	w := start(t, files{
		"a.txt": "shared\n", ".github/workflows/ci.yml": "# shared\n", ".env": "A=canary\n", "hr/pay.py": "def canary(): pass\n", "hr/AGENTS.md": "canary\n",
		"db.ini": "password = canary5521\nport = 1\n", "db.py": "TOKEN = '" + newKey(1) + "'\n", "docs/AGENTS.md": gittest.Link("../.env"), "docs/a.md": "x\n",
		"wide.ini": utf16("password = canary5522\r\nport = 1\r\n"),
	})
	w.policy(body{"rules": "deny read hr/"})
	regex := args{"regex": true}
	job := w.Ask(change.Proposed,
		together(replaceAll("shared", "x", nil), replaceAll("password", "greeting", nil), replaceAll(`= (.*secret.*)`, "= x\ncopy = $1", regex),
			replaceAll("shared", newKey(2), args{"path": "a.txt"}), replaceAll(".", "x", args{"regex": true, "path": "hr/pay.py"}), call("read_file", args{"path": "hr/pay.py", "outline": true})),
		together(replaceAll(`can[a]ry`, "x", regex), replaceAll(`can[o]ry`, "x", regex)),
		together(replaceAll("port", "pool", nil), read("docs/a.md"), call("read_file", args{"path": "db.py", "outline": true}),
			call("search_files", args{"pattern": "pool", "context": 5}), call("show_changes", nil), call("show_changes", args{"path": ".env"})))
	w.outcomes("xxxxxx" + "xx" + "......")
	results := w.Model.Last().Results()
	equal(t, results[6], results[7])
	w.neverSent("canary", newKey(1))
	same(t, w.repo.Changed("main", branch(job)), "db.ini", "wide.ini")
	equal(t, w.repo.Read(branch(job), "wide.ini"), utf16("password = canary5522\r\npool = 1\r\n"))
}

func TestReplaceInFilesAsksOnceForAllItsFiles(t *testing.T) {
	w := start(t, files{"a.txt": "old\n", "CODEOWNERS": "old\n"})
	job := w.Ask(change.Waiting, replaceAll("old", "new", nil))
	equal(t, len(job.Question.Files), 2)
	w.answer(job, change.AboutEdit, false, change.NoChanges)
}

func TestSearchGivesContextAndSaysWhatItLeftOut(t *testing.T) {
	w := start(t, files{"src/a.txt": "\uFEFF1\nhit\n3\n4\n5\n6\nhit\nhit\n9\n10\nhit", ".env": "hit\n"})
	w.Ask(change.NoChanges, together(call("search_files", args{"pattern": "hit", "context": 1, "path": "src"}), search("absent")))
	results := w.Model.Last().Results()
	equal(t, strings.ReplaceAll(results[0], "src/a.txt", ""), "Found 4 matching lines:\n-1- 1\n:2: hit\n-3- 3\n--\n-6- 6\n:7: hit\n:8: hit\n-9- 9\n-10- 10\n:11: hit\n")
	contains(t, results[1], "Guarded files were not searched")
}

func TestAFoldersConventionsReachTheModelOnceAndLeaveAReceipt(t *testing.T) {
	w := start(t, files{"api/AGENTS.md": "rule-one\n", "api/src/a.txt": "a\n", "api/b.txt": "b\n", "web/CLAUDE.md": "rule-two\n", "cli/AGENTS.md": "rule-three\n"})
	job := w.Ask(change.Proposed, read("api/src/a.txt"), edit("api/b.txt", "b", "c"), together(write("web/new.txt", "x"), finish()))
	var heard strings.Builder
	for _, message := range w.Model.Last().Messages {
		heard.WriteString(message.Text)
	}
	equal(t, strings.Count(heard.String(), "rule-one"), 1)
	equal(t, strings.Count(heard.String(), "rule-two"), 1)
	w.neverSent("rule-three")
	contains(t, w.Owner.OK("GET /jobs/"+job.ID+"/receipts", nil).Text, "api/AGENTS.md", "web/CLAUDE.md")
}

func TestARepositorysFolderConfinesEdits(t *testing.T) {
	w := start(t, files{"svc/a.txt": "one\n", "svc/AGENTS.md": "rule-one\n", "svc/out": gittest.Link("../lib/b.txt"), "lib/b.txt": "one\n", "svc2/c.txt": "x\n"})
	w.Owner.OK("PATCH "+project+"/repositories/app", body{"folder": "svc"})
	job := w.Ask(change.Proposed,
		together(edit("lib/b.txt", "one", "x"), edit("svc/out", "one", "x"), write("svc2/d.txt", "x"), move("svc/a.txt", "a.txt"), move("lib/b.txt", "svc/b.txt"),
			remove("lib/b.txt"), replaceAll("one\n", "x\n", nil)),
		together(read("lib/b.txt"), edit("svc/a.txt", "one", "two")))
	w.outcomes("xxxxxxx..")
	same(t, w.repo.Changed("main", branch(job)), "svc/a.txt")
	contains(t, w.Model.Sent(), "rule-one")
	if system := w.Model.Last().System; !strings.Contains(system, "svc/a.txt") || strings.Contains(system, "lib/b.txt") {
		t.Errorf("the first listing is not of the folder: %s", system)
	}
}

func TestALostCallIsNotTheEnd(t *testing.T) {
	w := start(t, files{"a.txt": "one\n"})
	for _, lost := range []string{
		" ", "<function=write_file>\n<parameter=path>b.txt", `Next: <tool_call>{"name": "edit_file"`, "```json\n{\"name\": \"finish\", \"arguments\": {}}\n```",
		`write_file(path="b.txt", content="x")`, `[TOOL_CALLS]read_file`,
	} {
		job := w.Ask(change.Proposed, edit("a.txt", "one", "two"), llmtest.Say(lost), write("b.txt", "x"), llmtest.Say(lost))
		same(t, w.repo.Changed("main", branch(job)), "a.txt", "b.txt")
	}
	w.Model.Then(edit("a.txt", "one", "two"), llmtest.Say("I used `edit_file` on a.txt, so we can finish (at last)."))
	w.Owner.Settle(w.Owner.Submit(nil), change.Proposed)
	w.Model.Then(edit("a.txt", "one", "two"), llmtest.Say(" "), llmtest.Say("<tool_call>"))
	job := w.Owner.Settle(w.Owner.Submit(nil), change.Failed)
	equal(t, job.Error.Reason, "bad_reply")
	equal(t, len(job.Proposals), 0)
}

func TestReplaceInFilesNeverMatchesAPlaceholder(t *testing.T) {
	w := start(t, files{"db.ini": "# keep this masked\npassword = swordfish\n"})
	job := w.Ask(change.Proposed, replaceAll("masked", "hidden", nil))
	equal(t, w.repo.Read(branch(job), "db.ini"), "# keep this hidden\npassword = swordfish\n")
}
