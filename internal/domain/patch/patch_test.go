package patch

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"flightroom/internal/domain/change"
	"flightroom/internal/testkit/gittest"
)

func TestGitApplyTakesEveryPatch(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	text := func() []byte {
		var out []byte
		for range random.IntN(30) {
			out = append(out, []string{"a\n", "b\n", "c\r\n", "\n", "-- x\n", "++ y\n", "\xe9\n", "d", fmt.Sprintln(random.Int())}[random.IntN(9)]...)
		}
		if random.IntN(10) == 0 {
			out = append(out, 0)
		}
		return out
	}
	version := func() change.Version {
		if random.IntN(8) == 0 {
			return change.NewVersion(change.Link, fmt.Append(nil, "target", random.IntN(2)))
		}
		return change.NewVersion([]change.FileMode{change.Regular, change.Regular, change.Executable}[random.IntN(3)], text())
	}
	var files change.Files
	for i := range 120 {
		path := fmt.Sprintf([]string{"%d.txt", "dir/with space %d", "é%d", "quote\"%d", "tab\t%d"}[i%5], i)
		switch old := version(); random.IntN(5) {
		case 0:
			files = append(files, change.File{Path: path, New: old})
		case 1:
			files = append(files, change.File{Path: path, Old: old})
		case 2:
			files = append(files, change.File{Path: path, Old: old}, change.File{Path: "moved/" + path, From: path, New: []change.Version{old, version()}[i%2]})
		default:
			files = append(files, change.File{Path: path, Old: old, New: version()})
		}
	}
	files = change.Files{}.Then(files)
	repo := gittest.NewHost(t).Create("a.git", nil)
	stage := func(side func(change.File) change.Version) string {
		var index strings.Builder
		for _, f := range files {
			if v := side(f); v.Exists() {
				fmt.Fprintf(&index, "%o %s\t%s\x00", v.Mode, v.Hash, f.Path)
			}
		}
		repo.Git("read-tree", "--empty")
		repo.Run([]byte(index.String()), "update-index", "-z", "--index-info")
		return repo.Git("write-tree", "--missing-ok")
	}
	want := stage(func(f change.File) change.Version { return f.New })
	var blobs strings.Builder
	for _, f := range files {
		fmt.Fprintf(&blobs, "blob\ndata %d\n%s\n", len(f.Old.Content), f.Old.Content)
	}
	repo.Run([]byte(blobs.String()), "fast-import", "--quiet")
	stage(func(f change.File) change.Version { return f.Old })
	repo.Run([]byte(Format(files)), "apply", "--cached", "--whitespace=nowarn")
	if got := repo.Git("write-tree"); got != want {
		t.Errorf("the patch leads to tree %s, want %s", got, want)
	}
}

func TestManyScatteredChangesStaySmall(t *testing.T) {
	var before, after []byte
	for i := range 20000 {
		before = fmt.Appendln(before, "line", i)
		after = fmt.Appendln(after, map[bool]string{true: "changed", false: "line"}[i%20 == 0], i)
	}
	changed := 0
	for _, h := range Hunks(before, after) {
		for _, line := range h.Lines {
			if line.Op != Kept {
				changed++
			}
		}
	}
	if changed != 2000 {
		t.Errorf("%d lines are marked, want 2000", changed)
	}
}
