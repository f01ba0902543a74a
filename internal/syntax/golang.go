package syntax

import (
	"errors"
	"go/parser"
	"go/scanner"
	"go/token"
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
