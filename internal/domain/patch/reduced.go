package patch

import (
	"bytes"
	"fmt"
	"strings"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/charset"
)

// Of returns the hunks of a joined file that is loaded, whether it is whole or reduced.
func Of(f change.File) []Hunk {
	if f.Reduced() {
		return Decode(f.Patch.Plain.Content)
	}
	return Hunks(f.Old.Content, f.New.Content)
}

// Reducible reports whether a joined file holds more than its patch. The patch of
// a file that is added, deleted, or changed as anything but plain text is its bytes.
func Reducible(f change.File) bool {
	if f.Reduced() || !f.Old.Mode.IsFile() || !f.New.Mode.IsFile() {
		return false
	}
	isText := func(content []byte) bool { return !IsBinary(content) && charset.Of(content) == charset.Bytes }
	return f.Old.Hash == f.New.Hash || isText(f.Old.Content) && isText(f.New.Content)
}

// The stored form of hunks is that of a unified diff, but for two shorter kinds of line.
const (
	// hunkHeader counts the lines before the hunk, on each side.
	hunkHeader = "@ %d %d\n"
	// noEnding follows a line that had no line ending.
	noEnding = "\\\n"
)

// Encode returns hunks in their stored form, which keeps every byte.
func Encode(hunks []Hunk) []byte {
	out := []byte{}
	for _, h := range hunks {
		out = fmt.Appendf(out, hunkHeader, h.OldStart, h.NewStart)
		for _, line := range h.Lines {
			out = append(out, byte(line.Op))
			out = append(out, line.Text...)
			if !strings.HasSuffix(line.Text, "\n") {
				out = append(out, "\n"+noEnding...)
			}
		}
	}
	return out
}

// Decode reverses Encode.
func Decode(stored []byte) []Hunk {
	var hunks []Hunk
	for len(stored) > 0 {
		header, rest, _ := bytes.Cut(stored, []byte("\n"))
		var h Hunk
		_, _ = fmt.Sscanf(string(header)+"\n", hunkHeader, &h.OldStart, &h.NewStart) // Encode wrote it.
		for len(rest) > 0 && rest[0] != hunkHeader[0] {
			line := rest[:bytes.IndexByte(rest, '\n')+1]
			var unended bool
			rest, unended = bytes.CutPrefix(rest[len(line):], []byte(noEnding))
			if unended {
				line = line[:len(line)-1]
			}
			h.add(Op(line[0]), line[1:])
		}
		hunks = append(hunks, h)
		stored = rest
	}
	return hunks
}
