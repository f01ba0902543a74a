package patch

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// codeLike returns lines of which about a third are repeated, as braces and blank lines are.
func codeLike(random *rand.Rand, n int) (lines []string) {
	for range n {
		lines = append(lines, []string{"}\n", "\n", fmt.Sprintln("line", random.Int())}[min(random.IntN(6), 2)])
	}
	return lines
}

func mutate(random *rand.Rand, lines []string) []string {
	lines = slices.Clone(lines)
	for range 1 + random.IntN(3) {
		at := random.IntN(len(lines) + 1)
		lines = slices.Replace(lines, at, min(at+random.IntN(3), len(lines)), codeLike(random, random.IntN(4))...)
	}
	return lines
}

func gitMerge(t *testing.T, texts ...string) (merged string, clean bool) {
	t.Helper()
	args := []string{"merge-file", "-p"}
	for i, text := range texts {
		args = append(args, filepath.Join(t.TempDir(), fmt.Sprint(i)))
		if err := os.WriteFile(args[len(args)-1], []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	out, err := exec.CommandContext(t.Context(), "git", args...).Output()
	return string(out), err == nil
}

// Two diffs of the same texts can differ, so on repeated lines a few merges may too.
func TestMergeAgreesWithGit(t *testing.T) {
	const cases = 400
	random := rand.New(rand.NewPCG(7, 8))
	merges, differences := 0, 0
	for range cases {
		lines := codeLike(random, random.IntN(40))
		base, one, other := strings.Join(lines, ""), strings.Join(mutate(random, lines), ""), strings.Join(mutate(random, lines), "")
		want, wantClean := gitMerge(t, one, base, other)
		got, clean := Merge([]byte(base), []byte(one), []byte(other))
		switch {
		case clean && wantClean && string(got) != want:
			t.Errorf("%q with %q and %q gave %q, and git %q", base, one, other, got, want)
		case clean != wantClean:
			differences++
		case clean:
			merges++
		}
	}
	t.Logf("%d clean merges, %d differences over what conflicts", merges, differences)
	if merges < cases/3 || differences > cases/100 {
		t.Fail()
	}
}

func TestMergeConflictsWhereGitDoes(t *testing.T) {
	for _, texts := range [][3]string{
		{"a\n", "b\n", "c\n"}, {"a\n", "a\nb\n", "a\nc\n"}, {"a\nb\n", "A\nb\n", "a\nB\n"}, {"a\n", "a", "a\nb\n"}, {"a\n\x00", "b\n\x00", "a\n\x00"},
	} {
		if got, clean := Merge([]byte(texts[0]), []byte(texts[1]), []byte(texts[2])); clean {
			t.Errorf("%q gave %q", texts, got)
		}
	}
}
