package workcopy

import (
	"context"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/limits"
	"flightroom/internal/testkit/gittest"
)

func paths(entries []change.Entry, _ error) (list []string) {
	for _, e := range entries {
		list = append(list, e.Path)
	}
	return list
}

func modeAt(work *Copy, path string) change.FileMode {
	e, _ := work.Stat(path)
	return e.Mode
}

func summary(files change.Files) (list []string) {
	for _, f := range files {
		list = append(list, fmt.Sprintf("%s<%s %o:%s %o:%s", f.Path, f.From, f.Old.Mode, f.Old.Content, f.New.Mode, f.New.Content))
	}
	return list
}

func TestOverlayShowsInEveryView(t *testing.T) {
	t.Parallel()
	f := setup(t, gittest.Files{"a.txt": "a", "a/only": "o", "d/run": gittest.Executable("r"), "d/e/link": gittest.Link("../run"), "sub": gittest.Submodule()})
	work := f.fetch()
	f.equal(paths(work.Children("")), []string{"a.txt", "a", "d", "sub"})
	f.equal([]change.FileMode{modeAt(work, ""), modeAt(work, "a.txt/x"), modeAt(work, "sub/x"), modeAt(work, "d/e/link")},
		[]change.FileMode{change.Folder, change.Absent, change.Absent, change.Link})

	f.check(work.Remove("a/only"))
	f.check(work.Move("d/run", "tmp"))
	f.check(work.Move("tmp", "bin/run"))
	f.check(work.Put("bin/run", change.NewVersion(change.Executable, []byte("edited"))))
	f.check(work.Put("bin/link", change.NewVersion(change.Link, []byte("run"))))
	f.equal(paths(work.Children("")), []string{"a.txt", "bin", "d", "sub"})
	f.equal(paths(work.Links()), []string{"bin/link", "d/e/link"})
	f.equal(summary(work.Changes()), []string{"a/only< 100644:o 0:", "bin/link< 0: 120000:run", "bin/run<d/run 0: 100755:edited", "d/run< 100755:r 0:"})
	f.equal([]string{f.read(work, "bin/run"), f.read(work, "d/e/link"), f.read(work.Base(), "a/only")}, []string{"edited", "../run", "o"})
	if work.Base().Put("x", text("x")) == nil {
		t.Error("wrote to the base")
	}

	resumed := f.fetch()
	f.check(resumed.Stage(work.Changes()))
	f.equal(resumed.Changes(), work.Changes())
	f.check(resumed.Stage(work.Changes().Inverse()))
	f.equal(resumed.Changes(), change.Files{})
	f.equal(f.listing(resumed), f.listing(work.Base()))
}

func TestEditsThatWouldMakeABadTreeAreRefused(t *testing.T) {
	t.Parallel()
	f := setup(t, gittest.Files{"file": "x", "Docs/caf\u00e9": "x", "link": gittest.Link("Docs"), "sub": gittest.Submodule(), "Twin": "1", "twin": "2"})
	work := f.fetch()
	for _, path := range []string{
		"", "/x", "x/", "a//b", "a/../b", ".", "a\x00", ".git/x", "a/.GIT", "GIT~1/x", ".git. /x", ".g\u200cit/x", `a\.git`, ".git:x", ".gitmodules/x",
		"file/x", "link/x", "sub/x", "sub", "Docs", "FILE", "docs/new", "Docs/cafe\u0301", strings.Repeat("a/", limits.TreeDepth) + "a",
	} {
		f.refused(work.Put(path, text("x")), fault.Invalid, "")
		f.refused(work.Move("Twin", path), fault.Invalid, "")
	}
	f.refused(work.Put(".gitmodules", change.NewVersion(change.Link, []byte("x"))), fault.Invalid, "")
	f.refused(work.Put("x", change.NewVersion(change.Submodule, nil)), fault.Invalid, "")
	f.refused(work.Move("file", "twin"), fault.Invalid, "")
	f.refused(work.Remove("Docs"), fault.Invalid, "")
	f.refused(work.Remove("missing"), fault.NotFound, "")
	f.equal(work.Put("x", change.Version{Mode: change.Regular, Content: make([]byte, limits.FileBytes+1)}), ErrTooLarge)
	if work.Stage(change.Files{{Path: "fine", New: text("x")}, {Path: "unloaded", New: change.Version{Mode: change.Regular, Hash: text("x").Hash}}}) == nil {
		t.Error("staged a file without its content")
	}
	f.equal(work.Changes(), change.Files{})

	f.check(work.Move("file", "FILE"))
	f.check(work.Move("link", "link/inside"))
	f.check(work.Remove("twin"))
	f.check(work.Put("twin", text("2")))
}

func TestConflicts(t *testing.T) {
	t.Parallel()
	f := setup(t, gittest.Files{"same": "s", "edited": "new", "mode": gittest.Executable("m"), "dir/only": "o", "full/a": "a", "full/b": "b",
		"link": gittest.Link("dir"), "sub": gittest.Submodule(), "Caf\u00e9": "c"})
	work := f.fetch()
	add := func(path string) change.File { return change.File{Path: path, New: text("x")} }
	drop := func(path, old string) change.File { return change.File{Path: path, Old: text(old)} }
	for _, c := range []struct {
		files change.Files
		want  []string
	}{
		{change.Files{{Path: "same", Old: text("s"), New: text("t")}, add("dir/new"), add("new/deep/x")}, nil},
		{change.Files{drop("edited", "old"), drop("gone", "g"), drop("mode", "m")}, []string{"edited", "gone", "mode"}},
		{change.Files{add("dir"), add("link/x"), add("same"), add("same/x"), add("sub"), add("sub/x")}, []string{"dir", "link/x", "same", "same/x", "sub", "sub/x"}},
		{change.Files{add("DIR/x"), add("SAME"), add("cafe\u0301")}, []string{"DIR/x", "SAME", "cafe\u0301"}},
		{change.Files{add("SAME"), add("dir"), drop("dir/only", "o"), drop("same", "s")}, nil},
		{change.Files{add("full"), drop("full/a", "a")}, []string{"full"}},
	} {
		got, err := work.Conflicts(c.files)
		f.check(err)
		f.equal(got, c.want)
		if len(got) == 0 {
			f.check(f.fetch().Stage(c.files))
		}
	}
}

// Names that differ around the slash are where hand-built trees go wrong.
func TestRandomEditsCommitAsGitSeesThem(t *testing.T) {
	t.Parallel()
	f := setup(t, gittest.Files{"a/a": "0", "a.b": "1", "a0/a-": gittest.Executable("2"), "keep": gittest.Submodule()})
	random := rand.New(rand.NewPCG(1, 2))
	path := func() string {
		names := make([]string, 1+random.IntN(3))
		for i := range names {
			names[i] = []string{"a", "a.b", "a-", "a0"}[random.IntN(4)]
		}
		return strings.Join(names, "/")
	}
	for range 12 {
		work := f.fetch()
		for range 40 { // Many of these are refused, which must leave no trace.
			_ = work.Put(path(), text(fmt.Sprint(random.IntN(5))))
			_ = work.Remove(path())
			_ = work.Remove(path())
			_ = work.Move(path(), path())
		}
		commit := f.commit(work)
		f.check(f.push("main", commit.Parent, commit))
		f.mirrors("main")
		f.equal(f.listing(f.fetch()), f.listing(work))
		var changed []string
		for _, file := range work.Changes() {
			changed = append(changed, file.Path)
		}
		f.equal(changed, f.repo.Changed(commit.Parent, commit.ID))
	}
	f.repo.Fsck()
}

func TestSearch(t *testing.T) {
	t.Parallel()
	f := setup(t, gittest.Files{
		".env": "hit", "binary": "hit\x00", "link": gittest.Link("hit"), "gone": "hit", "edited": "hit", "d/windows": "\uFEFFhit\r\nmiss\r\nhit\r\n",
		"d/many": strings.Repeat("many\n", 500), "limit": strings.Repeat("\n", limits.FileBytes-4) + "\nhit", "past": "hit\n" + strings.Repeat("\n", limits.FileBytes-3),
	})
	work := f.fetch()
	f.check(work.Remove("gone"))
	f.check(work.Put("edited", text("miss\nhit")))
	f.check(work.Put("d/.env", text("hit")))
	f.check(work.Put("d/binary", text("hit\n\x00")))
	f.equal(f.search(work, "^hit$", ""), []string{"d/windows:1", "d/windows:3", "edited:2", fmt.Sprint("limit:", limits.FileBytes-2)})
	f.equal(f.search(work, "(?i)HIT", "d"), []string{"d/windows:1", "d/windows:3"})
	f.equal(f.search(work, `\w`, "edited"), []string{"edited:1", "edited:2"})
	for _, path := range []string{".env", "binary", "link", "past", "missing"} {
		f.equal(f.search(work, "hit", path), []string{})
	}
	f.equal(len(f.search(work, "many", "")), limits.SearchHits+1)
	_, err := work.Read("past")
	f.equal(err, ErrTooLarge)
}

func TestSearchIsLazyAndCanBeStopped(t *testing.T) {
	t.Parallel()
	f := setup(t, manyFiles(400, 4000))
	work, everything := f.fetch(), regexp.MustCompile(".")
	var asked int64
	for match, err := range work.Search(t.Context(), everything, "", func(path string) bool { asked++; return path != "d0/f0.txt" }) {
		f.check(err)
		f.equal([]string{match.Path, string(match.Content)}, []string{"d0/f1.txt", f.read(work, match.Path)})
		break
	}
	f.atMost("files considered", asked, 40)

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var last error
	for _, last = range work.Search(ctx, everything, "", nil) {
		cancel()
	}
	f.equal(last, context.Canceled)
}
