package patch

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"flightroom/internal/limits"
)

func TestLargeTextsAreComparedAndMergedAroundTheirChanges(t *testing.T) {
	const size = 3 * limits.ComparedLines
	random := rand.New(rand.NewPCG(1, 2))
	for _, distinct := range []int{3, 1 << 30} {
		lines := make([]string, size)
		for i := range lines {
			lines[i] = fmt.Sprintf("%04d\n", random.IntN(distinct))
		}
		edited := func(places ...int) []byte {
			changed := slices.Clone(lines)
			for _, at := range places {
				changed[at] = fmt.Sprintf("new %d\nand more\n", at)
			}
			return []byte(strings.Join(changed, ""))
		}
		ours, theirs := []int{0, 7, size / 2, size - 1}, []int{size / 4, size/2 + 50}
		base, one, other := edited(), edited(ours...), edited(theirs...)

		var rebuilt []string
		done, shown := 0, 0
		for _, h := range Hunks(base, one) {
			rebuilt = append(rebuilt, lines[done:h.OldStart]...)
			for _, line := range h.Lines {
				if line.Op != Removed {
					rebuilt = append(rebuilt, line.Text)
				}
			}
			done = h.OldStart + h.OldLines
			shown += len(h.Lines)
		}
		if strings.Join(append(rebuilt, lines[done:]...), "") != string(one) || shown > 40 {
			t.Errorf("%d distinct lines: the %d lines of the hunks are wrong, or too many", distinct, shown)
		}
		if merged, clean := Merge(base, one, other); !clean || !bytes.Equal(merged, edited(slices.Concat(ours, theirs)...)) {
			t.Errorf("%d distinct lines: a wrong merge; clean: %t", distinct, clean)
		}
		if _, clean := Merge(base, one, edited(size/2+1)); clean {
			t.Errorf("%d distinct lines: changes that touch were merged", distinct)
		}
	}
}
