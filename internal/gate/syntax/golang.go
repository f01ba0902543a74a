package syntax

import (
	"bytes"
	"errors"
	"go/format"
	"go/parser"
	"go/scanner"
	"go/token"
	"regexp"

	"flightroom/internal/limits"
)

func parseGo(text []byte) *problem {
	if tooDeep(text) {
		return nil
	}
	_, err := parser.ParseFile(token.NewFileSet(), "", text, parser.SkipObjectResolution)
	if list, ok := errors.AsType[scanner.ErrorList](err); ok {
		// By offset, since a //line comment can renumber the lines.
		return &problem{line: lineAt(text, list[0].Pos.Offset)}
	}
	return nil
}

// FormatGo returns Go source as gofmt would write it, and false if it does not parse or is past the limits.
func FormatGo(text []byte) ([]byte, bool) {
	if len(text) > limits.SyntaxBytes || tooDeep(text) {
		return nil, false
	}
	formatted, err := format.Source(text)
	return formatted, err == nil
}

// IsFormattedGo reports whether gofmt would leave Go source as it is.
func IsFormattedGo(text []byte) bool {
	formatted, ok := FormatGo(text)
	return ok && bytes.Equal(formatted, text)
}

// StaysFormattedGo is true only if an edit keeps formatted source formatted. It
// looks at just the declarations around the edit, as formatting a large file takes milliseconds.
func StaysFormattedGo(before, after []byte) bool {
	clause := packageClause.FindIndex(after)
	if clause == nil {
		return false
	}
	same := 0
	for same < min(len(before), len(after)) && before[same] == after[same] {
		same++
	}
	end := len(after)
	for left := len(before); end > same && left > same && before[left-1] == after[end-1]; left-- {
		end--
	}
	start := max(same-1, 0)
	for start > 0 && !startsDeclaration(after, start) {
		start--
	}
	// A file's head is formatted as a whole, from its first comment to its package clause.
	if start <= clause[0] {
		start = 0
		end = max(end, clause[1])
	}
	end = min(end+len("\n\nx"), len(after))
	for end < len(after) && !startsDeclaration(after, end) {
		end++
	}
	part := after[start:end]
	if end < len(after) {
		part = part[:len(part)-1] // the empty line before the next one
	}
	if start > 0 {
		part = append([]byte("package p\n\n"), part...)
	}
	return IsFormattedGo(part)
}

var packageClause = regexp.MustCompile(`(?m)^package `)

// startsDeclaration holds at an unindented line after an empty one.
func startsDeclaration(text []byte, at int) bool {
	return at >= 2 && text[at-2] == '\n' && text[at-1] == '\n' && text[at] > ' '
}
