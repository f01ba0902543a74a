package syntax

import (
	"bytes"
	"errors"
	"go/format"
	"go/parser"
	"go/scanner"
	"go/token"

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
