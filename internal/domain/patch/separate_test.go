package patch

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// Each line is kept, removed, replaced or followed by a new one, by one side at most.
func TestMergingPassagesKeepsTheChangesOfBothSides(t *testing.T) {
	random, merges := rand.New(rand.NewPCG(5, 6)), 0
	for range 500 {
		var base, want strings.Builder
		var sides [2]strings.Builder
		for i := range random.IntN(12) {
			line, side := fmt.Sprintln(i), random.IntN(2)
			changed := []string{line, line, line, line, "", "other " + line, line + "after " + line}[random.IntN(7)]
			base.WriteString(line)
			want.WriteString(changed)
			sides[side].WriteString(changed)
			sides[1-side].WriteString(line)
		}
		got, clean := inPieces(mergePassages, []byte(base.String()), []byte(sides[0].String()), []byte(sides[1].String()))
		if clean && string(got) != want.String() {
			t.Fatalf("%q with %q and %q gave %q", &base, &sides[0], &sides[1], got)
		} else if clean {
			merges++
		}
	}
	if merges < 350 {
		t.Errorf("only %d merges were clean", merges)
	}
}

func TestMergingPassagesRefusesChangesToTheSameLines(t *testing.T) {
	for _, texts := range [][3]string{
		{"a\n", "b\n", "c\n"}, {"a\n", "a\nb\n", "a\nc\n"}, {"a\nb\nc\n", "c\n", "a\nB\nc\n"}, {"a\n", "a", "a\nb\n"}, {"f\nx\n}\n", "f\nx\n}\ng\nx\n}\n", "f\ny\n}\n"}, {"a\n\x00", "b\n\x00", "a\n\x00"},
	} {
		if got, clean := inPieces(mergePassages, []byte(texts[0]), []byte(texts[1]), []byte(texts[2])); clean {
			t.Errorf("%q gave %q", texts, got)
		}
	}
}
