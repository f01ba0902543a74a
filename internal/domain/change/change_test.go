package change

import (
	"maps"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestStepsAddUpToOneChangeAndItsInverseUndoesIt(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	paths := strings.Fields("a b c d e")
	version := func() Version { return NewVersion(Regular, []byte{byte(random.IntN(3))}) }
	lay := func(tree map[string]string, files Files) map[string]string {
		tree = maps.Clone(tree)
		for _, f := range files {
			if tree[f.Path] != f.Old.Hash || f.Old.Same(f.New) {
				t.Fatalf("%+v does not fit %v", f, tree)
			}
			if tree[f.Path] = f.New.Hash; !f.New.Exists() {
				delete(tree, f.Path)
			}
		}
		return tree
	}
	for range 2000 {
		now := map[string]Version{"a": version(), "b": version()}
		start := map[string]string{"a": now["a"].Hash, "b": now["b"].Hash}
		want, whole := start, Files(nil)
		for range 6 {
			from, to := paths[random.IntN(5)], paths[random.IntN(5)]
			step := Files{{Path: from, Old: now[from], New: []Version{version(), {}}[random.IntN(2)]}}
			if now[from].Exists() && !now[to].Exists() {
				step = Files{{Path: from, Old: now[from]}, {Path: to, From: from, New: now[from]}}
			}
			for _, f := range step {
				now[f.Path] = f.New
			}
			want, whole = lay(want, Files{}.Then(step)), whole.Then(step)
		}
		if got := lay(start, whole); !maps.Equal(got, want) || !maps.Equal(lay(got, whole.Inverse()), start) {
			t.Fatalf("%+v leads from %v to %v, want %v", whole, start, got, want)
		}
	}
}

func TestAFileMovedTwiceCountsOnce(t *testing.T) {
	v := NewVersion(Regular, []byte("x"))
	whole := Files{{Path: "a", Old: v}, {Path: "b", From: "a", New: v}}.Then(Files{{Path: "b", Old: v}, {Path: "c", From: "b", New: v}})
	if joined := whole.Joined(); len(joined) != 1 || joined[0].From != "a" || joined[0].Path != "c" || joined[0].Kind() != "moved" {
		t.Errorf("got %+v", joined)
	}
}
