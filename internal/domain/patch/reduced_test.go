package patch

import (
	"bytes"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func TestAStoredPatchLeadsFromEitherSideToTheOther(t *testing.T) {
	random := rand.New(rand.NewPCG(21, 3))
	lines := []string{"a\n", "b\n", "c\r\n", "\n", "\\\n", "@ 1 2\n", "+\n", "\xff\n", "\\", "end"}
	for range 3000 {
		var a []string
		for range random.IntN(40) {
			a = append(a, lines[random.IntN(len(lines))])
		}
		b := slices.Clone(a)
		for range random.IntN(4) {
			at := random.IntN(len(b) + 1)
			b = slices.Replace(b, at, min(at+random.IntN(3), len(b)), lines[:random.IntN(3)]...)
		}
		before, after := []byte(strings.Join(a, "")), []byte(strings.Join(b, ""))
		hunks := Decode(Encode(Hunks(before, after)))
		if !reflect.DeepEqual(hunks, Hunks(before, after)) {
			t.Fatalf("%q to %q is stored as %+v", before, after, hunks)
		}
		if got, fits := Redo(before, hunks); !fits || !bytes.Equal(got, after) {
			t.Fatalf("%q to %q is redone as %q", before, after, got)
		}
		if got, fits := Undo(after, hunks); !fits || !bytes.Equal(got, before) {
			t.Fatalf("%q to %q is undone as %q", before, after, got)
		}
		if got, fits := UndoIn(after, hunks); fits && !bytes.Equal(got, before) {
			t.Fatalf("%q to %q is undone by context as %q", before, after, got)
		}
	}
}

func TestUndoingInALaterTextNeverGuesses(t *testing.T) {
	const was, is = "1\n2\n3\nold\n4\n5\n6\n", "1\n2\n3\nnew\n4\n5\n6\n"
	for later, want := range map[string]string{
		"top\n" + is + "bottom":     "top\n" + was + "bottom",
		is + is:                     "",
		"x" + is:                    "",
		"1\n2\n3\nnewer\n4\n5\n6\n": "",
	} {
		if got, _ := UndoIn([]byte(later), Hunks([]byte(was), []byte(is))); string(got) != want {
			t.Errorf("%q: got %q, want %q", later, got, want)
		}
	}
}
