package diffview

import (
	"regexp"
	"strings"

	"flightroom/internal/domain/patch"
)

var words = regexp.MustCompile(`(?s)[\pL\pN_]+|[ \t]+|.`)

// markWords pairs each removed line with the added line that took its place.
func markWords(lines []patch.Line, styles hunkStyles) {
	for i := 0; i < len(lines); {
		removed, added := replacement(lines[i:])
		for j := i; j < i+min(removed, added); j++ {
			if k := j + removed; styles[j] != nil && styles[k] != nil {
				markPair(lines[j].Text, lines[k].Text, styles[j], styles[k])
			}
		}
		i += max(removed+added, 1)
	}
}

func markPair(before, after string, beforeStyles, afterStyles []style) {
	a, b := words.FindAllString(before, -1), words.FindAllString(after, -1)
	aStarts, bStarts := starts(a), starts(b)
	var spans [][]style
	kept := ink(before)
	for _, d := range patch.Compare(a, b) {
		spans = append(spans, beforeStyles[aStarts[d.Start]:aStarts[d.End]], afterStyles[bStarts[d.ReplStart]:bStarts[d.ReplEnd]])
		kept -= ink(before[aStarts[d.Start]:aStarts[d.End]])
	}
	// Marks only help where the lines have much in common.
	if kept*3 < max(ink(before), ink(after)) {
		return
	}
	for _, span := range spans {
		for i := range span {
			span[i] |= changed
		}
	}
}

// ink counts the bytes that are not white space.
func ink(text string) (n int) {
	for word := range strings.FieldsSeq(text) {
		n += len(word)
	}
	return n
}

// starts returns each word's offset, and then the end of the last.
func starts(words []string) []int {
	offsets := make([]int, len(words)+1)
	for i, word := range words {
		offsets[i+1] = offsets[i] + len(word)
	}
	return offsets
}
