package journeys

import (
	"regexp"
	"strconv"
	"strings"
	"testing"

	"flightroom/internal/domain/change"
	"flightroom/internal/testkit/llmtest"
)

func TestUTF16IsSearchedReadEditedAndJudgedAsText(t *testing.T) {
	w := start(t, files{"a.txt": utf16("# Größe\r\nGet-Old\r\n"), "b.txt": utf16("one\r\n"), "Report.ps1": utf16("Get-Old\r\n"), "odd.txt": "\xff\xfea\x00b"})
	job := w.Ask(change.Proposed, together(search("Größe"), edit("a.txt", "Old", "Neu\nÄ"), read("b.txt"), write("b.txt", "two\n"), read("odd.txt")))
	w.outcomes("....x")
	contains(t, w.Model.Last().Results()[0], "a.txt:1: # Größe")
	equal(t, w.repo.Read(branch(job), "a.txt"), utf16("# Größe\r\nGet-Neu\r\nÄ\r\n"))
	equal(t, w.repo.Read(branch(job), "b.txt"), utf16("two\r\n"))
	w.Ask(change.Proposed, edit("Report.ps1", "Old", "New"))
	held := w.Ask(change.Waiting, edit("Report.ps1", "Get-Old", "Write-Host $env:DEPLOY_TOKEN"))
	contains(t, held.Question.Text, "Report.ps1")
}

func TestNoEditCutsACharacterOfAnotherEncoding(t *testing.T) {
	const shiftJIS = "\x95\x5c\x8e\xa6\n" // 表示, whose second byte is a backslash
	w := start(t, files{"a.txt": shiftJIS + "cd src\\app\n"})
	job := w.Ask(change.Proposed,
		together(call("edit_file", args{"path": "a.txt", "old_text": `\`, "new_text": "/", "replace_all": true}), replaceAll(`\`, "/", nil), replaceAll(`^(.)`, "$1 ", args{"regex": true})),
		edit("a.txt", `src\`, "src/"))
	w.outcomes("xxx.")
	equal(t, w.repo.Read(branch(job), "a.txt"), shiftJIS+"cd src/app\n")
}

func TestNewContentIsStoredAsGitattributesSays(t *testing.T) {
	w := start(t, files{".gitattributes": "*.bat text eol=crlf\n", "old.txt": "a\r\n"})
	job := w.Ask(change.Waiting, together(write("a.bat", "a\r\n"), write("a.txt", "a\r\n"), move("old.txt", "b.bat"),
		call("write_file", args{"path": "run", "content": "x\n", "executable": true}), write("run", "y\n")))
	job = w.answer(job, change.AboutPush, true, change.Proposed)
	for path, want := range map[string]string{"a.bat": "a\n", "a.txt": "a\r\n", "b.bat": "a\n"} {
		equal(t, w.repo.Read(branch(job), path), want)
	}
	contains(t, w.repo.Git("ls-tree", branch(job), "run"), "100755")
}

func TestATrackedFileThatIsIgnoredChangesAfterAQuestion(t *testing.T) {
	w := start(t, files{".gitignore": "*.log\n", "debug.log": "noise\n"})
	job := w.Ask(change.Waiting, write("new.log", "x"), remove("debug.log"))
	contains(t, job.Question.Text, "debug.log", "ignore rule")
	job = w.answer(job, change.AboutEdit, true, change.Proposed)
	same(t, w.repo.Changed("main", branch(job)), "debug.log")
}

func TestALongLineCanBeReadToItsEndAndItsFileRewritten(t *testing.T) {
	w := start(t, files{"a.md": "first\n" + strings.Repeat("設定", 15000) + "末尾\nlast\n"})
	readOn := func(r llmtest.Request) llmtest.Answer {
		results := r.Results()
		column, _ := strconv.Atoi(regexp.MustCompile(`offset 2 and column (\d+)`).FindStringSubmatch(results[len(results)-1])[1])
		return call("read_file", args{"path": "a.md", "offset": 2, "column": column})(r)
	}
	w.Ask(change.Proposed, together(write("a.md", "x"), read("a.md")), readOn, readOn, write("a.md", "short\n"))
	w.outcomes("x....")
	contains(t, w.Model.Sent(), "末尾")
	w.Ask(change.NoChanges, read("a.md"), readOn, write("a.md", "short\n"))
	w.outcomes("..x")
}

func TestAGlobFindsFoldersWithBracketsInTheirNames(t *testing.T) {
	const path = "app/(shop)/[id]/[...rest]/page.tsx"
	w := start(t, files{path: "x\n", "other.tsx": "x\n"})
	globs := []string{path, "app/(shop)/[id]/**/*.[jt]sx", "**/[...rest]/*", `app/(shop)/\[id\]/**`, "app/(shop)", "[id]"}
	w.Ask(change.NoChanges, together(each(len(globs), func(i int) step { return call("list_files", args{"glob": globs[i]}) })...))
	for i := range globs {
		equal(t, w.Model.Last().Results()[i], "Files:\n"+path+"\n")
	}
}

func TestGoThatWasFormattedStaysSo(t *testing.T) {
	w := start(t, files{"clean.go": "package a\n\nvar (\n\tA  = 1\n\tBb = 2\n)\n", "untidy.go": "package a\nvar  C = 1\n"})
	w.Model.Then(together(edit("clean.go", "Bb", "Bbbb"), edit("untidy.go", "1", "2"), write("new.go", "package a\nvar  D = 1")), llmtest.Say("Done."))
	job := w.Owner.Settle(w.Owner.Submit(nil), change.Proposed)
	equal(t, w.repo.Read(branch(job), "clean.go"), "package a\n\nvar (\n\tA    = 1\n\tBbbb = 2\n)\n")
	equal(t, w.repo.Read(branch(job), "untidy.go"), "package a\nvar  C = 2\n")
	equal(t, w.repo.Read(branch(job), "new.go"), "package a\n\nvar D = 1\n")
}
