package syntax

import (
	"bytes"
	"errors"
	"regexp"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	shell "mvdan.cc/sh/v3/syntax"

	"flightroom/internal/limits"
)

var shellInterpreter = regexp.MustCompile(`^#!\s*\S*/(?:env\s+)?(?:ba|da)?sh\b`)

// parseShell reads every script as Bash, which takes what a POSIX shell does.
func parseShell(text []byte) *problem {
	isOtherShell := bytes.HasPrefix(text, []byte("#!")) && !shellInterpreter.Match(text)
	if isOtherShell || len(text) > limits.SyntaxScriptBytes {
		return nil
	}
	_, err := shell.NewParser(shell.Variant(shell.LangBash)).Parse(bytes.NewReader(bytes.ToValidUTF8(text, []byte("_"))), "")
	if broken, ok := errors.AsType[shell.ParseError](err); ok {
		return &problem{line: int(broken.Pos.Line())}
	}
	return nil
}

func parseHCL(text []byte) *problem {
	if len(text) > limits.SyntaxScriptBytes || tooDeep(text) {
		return nil
	}
	_, diagnostics := hclsyntax.ParseConfig(text, "", hcl.InitialPos)
	for _, d := range diagnostics {
		if d.Severity == hcl.DiagError && d.Subject != nil {
			return &problem{line: d.Subject.Start.Line}
		}
	}
	return nil
}
