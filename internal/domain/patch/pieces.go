package patch

import (
	"bytes"
	"slices"

	"flightroom/internal/limits"
)

// merger returns base with the changes of both sides, if they fit together.
type merger func(base, one, other []byte) (merged []byte, clean bool)

// inPieces merges large texts only around their changes, with a margin that lets merge see what they touch.
func inPieces(merge merger, base, one, other []byte) (merged []byte, clean bool) {
	if IsBinary(base) || IsBinary(one) || IsBinary(other) {
		return nil, false
	}
	if len(base) <= limits.MergedWholeBytes {
		return merge(base, one, other)
	}
	ones, others := differences(base, one), differences(base, other)
	merged = make([]byte, 0, max(len(one), len(other)))
	done := 0
	for _, p := range piecesAround(base, slices.Concat(ones, others)) {
		text, clean := merge(base[p.start:p.end], p.in(one, ones), p.in(other, others))
		if !clean {
			return nil, false
		}
		merged = append(append(merged, base[done:p.start]...), text...)
		done = p.end
	}
	return append(merged, base[done:]...), true
}

// piece is base[start:end], in whole lines.
type piece struct{ start, end int }

func piecesAround(base []byte, changed []difference) (pieces []piece) {
	const margin = 32 * limits.KiB
	slices.SortFunc(changed, func(a, b difference) int { return a.old.start.offset - b.old.start.offset })
	for _, d := range changed {
		start := bytes.LastIndexByte(base[:max(d.old.start.offset-margin, 0)], '\n') + 1
		_, rest, _ := bytes.Cut(base[min(d.old.end.offset+margin, len(base)):], []byte("\n"))
		end := len(base) - len(rest)
		if last := len(pieces) - 1; last >= 0 && start <= pieces[last].end {
			pieces[last].end = max(pieces[last].end, end)
		} else {
			pieces = append(pieces, piece{start, end})
		}
	}
	return pieces
}

// in returns what the piece has become in a changed text.
func (p piece) in(text []byte, changed []difference) []byte {
	start, end := p.start, p.end
	for _, d := range changed {
		shift := d.new.end.offset - d.old.end.offset
		if d.old.end.offset < p.start {
			start = p.start + shift
		}
		if d.old.end.offset <= p.end {
			end = p.end + shift
		}
	}
	return text[start:end]
}
