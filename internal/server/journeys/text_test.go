package journeys

import (
	"strings"
	"testing"

	"flightroom/internal/domain/change"
	"flightroom/internal/limits"
	"flightroom/internal/testkit/gittest"
)

func TestRenamingAWordOfThePlaceholderLeavesTheKey(t *testing.T) {
	key := newKey(1)
	w := start(t, files{"c.py": "secret = '" + key + "'\nprint(secret)\n"})
	everywhere := func(old, replacement string) step {
		return call("edit_file", args{"path": "c.py", "old_text": old, "new_text": replacement, "replace_all": true})
	}
	job := w.Ask(change.Proposed, read("c.py"), write("c.py", "token = '[masked token 1]'\n"), everywhere("masked", "x"), everywhere("secret", "token"), everywhere(" ", ""))
	w.outcomes(".xx..")
	equal(t, w.repo.Read(branch(job), "c.py"), "token='"+key+"'\nprint(token)\n")
}

func TestAFileKeepsItsEncodingAndEndingsHoweverItIsRewritten(t *testing.T) {
	w := start(t, files{"latin.txt": "caf\xe9\nb\n", "windows.txt": "\uFEFFa\r\nb\r\n", "mac.txt": "a\rb\r", "gbk.txt": "\xc3\xbf\xbc\xdb\xb8\xf1 b"})
	job := w.Ask(change.Proposed, edit("latin.txt", "b", "é"), read("windows.txt"), write("windows.txt", "a\nb\n"),
		remove("windows.txt"), write("windows.txt", "a\nB\n"), read("mac.txt"), write("mac.txt", "a\nB\n"), move("mac.txt", "archive/"), edit("gbk.txt", "b", "价"))
	w.outcomes("x.x....xx")
	equal(t, w.repo.Read(branch(job), "windows.txt")+w.repo.Read(branch(job), "mac.txt"), "\uFEFFa\r\nB\r\n"+"a\rB\r")
}

func TestWhatAnAllowListLetsThroughIsListedAndSearched(t *testing.T) {
	w := start(t, files{"src/open.txt": "word", "hr/canary.txt": "word canary"})
	w.policy(body{"rules": "deny read **\nallow read src/**"})
	w.Ask(change.NoChanges, call("list_files", args{}), call("list_files", args{"glob": "/src/"}), call("search_files", args{"pattern": "word", "path": "src"}), search("word"),
		call("list_files", args{"path": "hr"}))
	w.outcomes("....x")
	for _, result := range w.Model.Last().Results()[:4] {
		contains(t, result, "src/open.txt")
	}
	w.neverSent("canary")
}

func TestAHugeScriptHoldsUpNoOtherChange(t *testing.T) {
	w := start(t, files{"a.txt": "one", "install.sh": strings.Repeat("\x00", limits.FileBytes+1)})
	w.Ask(change.Proposed, edit("a.txt", "one", "two"))
}

func TestAFolderCanTakeALinksPlaceInAPatch(t *testing.T) {
	w := start(t, files{"d/x": "x\n", "l": gittest.Link("d")})
	w.policy(body{"rules": "allow edit **"})
	job := w.Ask(change.Proposed, move("l", "old"), write("l/y", "y\n"))
	w.repo.Git("read-tree", "main")
	w.repo.Run([]byte(w.Owner.OK("GET /jobs/"+job.ID+"/diff", nil).Text), "apply", "--cached")
	equal(t, w.repo.Git("write-tree"), w.repo.Git("rev-parse", branch(job)+"^{tree}"))
}
