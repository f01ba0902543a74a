package diffview

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"flightroom/internal/domain/patch"
	"flightroom/internal/limits"
)

// Range is the lines from First to Last of a file's new side.
type Range struct{ First, Last int }

// Len counts its lines.
func (r Range) Len() int { return r.Last - r.First + 1 }

// Ranges are in order, and no two touch.
type Ranges []Range

// ParseRanges reads what String wrote, and skips whatever is no range.
func ParseRanges(text string) Ranges {
	var all Ranges
	for word := range strings.SplitSeq(text, ",") {
		from, to, _ := strings.Cut(word, "-")
		first, _ := strconv.ParseInt(from, 10, 32) // zero is skipped below
		last, _ := strconv.ParseInt(to, 10, 32)
		if first > 0 && last >= first {
			all = append(all, Range{int(first), int(last)})
		}
	}
	return all.With()
}

// With returns the ranges with more lines.
func (ranges Ranges) With(more ...Range) Ranges {
	all := slices.Concat(ranges, more)
	slices.SortFunc(all, func(a, b Range) int { return cmp.Compare(a.First, b.First) })
	var merged Ranges
	for _, r := range all {
		if n := len(merged) - 1; n >= 0 && r.First-1 <= merged[n].Last {
			merged[n].Last = max(merged[n].Last, r.Last)
		} else {
			merged = append(merged, r)
		}
	}
	return merged
}

func (ranges Ranges) String() string {
	words := make([]string, len(ranges))
	for i, r := range ranges {
		words[i] = fmt.Sprintf("%d-%d", r.First, r.Last)
	}
	return strings.Join(words, ",")
}

// reveal adds the wanted lines of content to its hunks, and joins those that then touch.
// It adds no more than fit beside the changes, so that context never pushes one of them off the page.
func reveal(hunks []patch.Hunk, content []byte, wanted Ranges) []patch.Hunk {
	lineRoom := limits.OpenedLines
	byteRoom := limits.OpenedBytes
	for _, h := range hunks {
		lineRoom -= len(h.Lines)
		for _, line := range h.Lines {
			byteRoom -= len(line.Text)
		}
	}
	var shown []patch.Hunk
	number := 0
	// covered is the last line of the hunks so far, and shift what they have moved the old side's numbers by.
	var covered, shift int
	for text := range bytes.Lines(content) {
		for len(hunks) > 0 && hunks[0].NewStart <= number {
			h := hunks[0]
			hunks = hunks[1:]
			shown = join(shown, h)
			covered = h.NewStart + h.NewLines
			shift = h.OldStart + h.OldLines - covered
		}
		number++
		if number > wanted[0].Last {
			wanted = wanted[1:]
		}
		if len(wanted) == 0 {
			break
		}
		if number <= covered || number < wanted[0].First {
			continue
		}
		lineRoom--
		byteRoom -= len(text)
		if lineRoom < 0 || byteRoom < 0 {
			break
		}
		line := patch.Line{Op: patch.Kept, Old: number + shift, New: number, Text: string(text)}
		shown = join(shown, patch.Hunk{OldStart: line.Old - 1, OldLines: 1, NewStart: line.New - 1, NewLines: 1, Lines: []patch.Line{line}})
	}
	for _, h := range hunks {
		shown = join(shown, h)
	}
	return shown
}

// join appends a hunk, as part of the last one if no line lies between them.
func join(hunks []patch.Hunk, h patch.Hunk) []patch.Hunk {
	n := len(hunks) - 1
	if n < 0 || hunks[n].NewStart+hunks[n].NewLines < h.NewStart {
		h.Lines = slices.Clone(h.Lines)
		return append(hunks, h)
	}
	hunks[n].Lines = append(hunks[n].Lines, h.Lines...)
	hunks[n].OldLines += h.OldLines
	hunks[n].NewLines += h.NewLines
	return hunks
}
