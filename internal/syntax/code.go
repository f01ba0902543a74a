package syntax

import (
	"bytes"
	"errors"
	"go/parser"
	"go/scanner"
	"go/token"
	"path"
	"regexp"
	"strings"

	"github.com/evanw/esbuild/pkg/api"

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

var (
	flowPragma = regexp.MustCompile(`(?m)^\s*(?://|/?\*+)\s*@(?:no)?flow\b`)
	// Declaration files hold constants without values, which elsewhere are an error.
	declarations = regexp.MustCompile(`\.d\.(?:\w+\.)?[cm]?ts$`)
)

func scriptParser(file string) func([]byte) *problem {
	options := api.TransformOptions{
		Loader:      api.LoaderJSX,
		JSX:         api.JSXPreserve,
		LogLevel:    api.LogLevelSilent,
		TsconfigRaw: `{"compilerOptions": {"experimentalDecorators": true}}`,
	}
	switch path.Ext(file) {
	case ".ts", ".mts", ".cts":
		options.Loader = api.LoaderTS
	case ".tsx":
		options.Loader = api.LoaderTSX
	}
	return func(text []byte) *problem {
		// Qt keeps its translations, which are XML, in .ts files.
		if len(text) > limits.SyntaxScriptBytes || tooDeep(text) || flowPragma.Match(text) || bytes.HasPrefix(text, []byte("<?xml")) {
			return nil
		}
		for _, message := range api.Transform(string(text), options).Errors {
			if message.Location == nil || declarations.MatchString(file) && strings.HasSuffix(message.Text, "must be initialized") {
				continue
			}
			found := &problem{line: message.Location.Line}
			if strings.HasSuffix(message.Text, "has already been declared") {
				found.hint = "a name is declared twice"
			}
			return found
		}
		return nil
	}
}
