package diffview

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"flightroom/internal/domain/patch"
	"flightroom/internal/limits"
)

func TestEveryShownLineIsTheFilesOwnAtItsNumber(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var before, after []string
		for i, fate := range rapid.SliceOfN(rapid.IntRange(0, 14), 0, 80).Draw(t, "fates") {
			line := fmt.Sprintf("line %d\n", i)
			if fate != 12 {
				before = append(before, line)
			}
			if fate == 13 {
				line = "\t" + line
			}
			if fate != 14 {
				after = append(after, line)
			}
		}
		var wanted Ranges
		for _, first := range rapid.SliceOfN(rapid.IntRange(1, 90), 1, 4).Draw(t, "firsts") {
			wanted = wanted.With(Range{first, first + rapid.IntRange(0, 30).Draw(t, "more")})
		}
		if parsed := ParseRanges(wanted.String()); !slices.Equal(parsed, wanted) {
			t.Fatalf("%v was read back as %v", wanted, parsed)
		}
		content := []byte(strings.Join(after, ""))
		hunks := reveal(patch.Hunks([]byte(strings.Join(before, "")), content), content, wanted)
		if rapid.Bool().Draw(t, "ignore space") {
			hunks = ignoreSpace(hunks, true)
		}
		var shown []int
		for _, h := range hunks {
			for _, line := range h.Lines {
				if line.Old > 0 && strings.TrimSpace(before[line.Old-1]) != strings.TrimSpace(line.Text) || line.New > 0 && after[line.New-1] != line.Text {
					t.Fatalf("%+v is not at its number", line)
				}
				if line.New > 0 {
					shown = append(shown, line.New)
				}
			}
		}
		if !slices.IsSorted(shown) || len(slices.Compact(slices.Clone(shown))) != len(shown) {
			t.Fatalf("the lines come as %v", shown)
		}
		for _, r := range wanted {
			for n := r.First; n <= min(r.Last, len(after)); n++ {
				if !slices.Contains(shown, n) {
					t.Fatalf("line %d is missing from %v", n, shown)
				}
			}
		}
	})
}

func TestContextNeverPushesAChangeOffThePage(t *testing.T) {
	filler := strings.Repeat("x\n", 2*limits.OpenedLines)
	o := Options{Revealed: ParseRanges("1-999999999,junk,0-4,9-2"), Reveal: func(Range) string { return "/more" }}
	table := compared("a.txt", filler+"old\n", filler+"new\n").Table(t.Context(), o)
	if table.Cut || table.Whole != "" || !strings.Contains(string(table.Rows), ">new<") {
		t.Errorf("cut %t, whole %q", table.Cut, table.Whole)
	}
}

func TestIgnoringSpaceHidesOnlyPlainSpace(t *testing.T) {
	for after, hidden := range map[string]bool{"\ta  b\r\n": true, "a b": true, "a\u00a0b\n": false, "a \u200bb\n": false, "a c\n": false} {
		if table := compared("a.txt", "a b\n", after).Table(t.Context(), Options{IgnoreSpace: true}); table.OnlySpace != hidden || (table.Rows == "") != hidden {
			t.Errorf("%q gives %+v", after, table)
		}
	}
}
