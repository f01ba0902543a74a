package syntax_test

import (
	"fmt"
	"strings"
	"testing"

	"flightroom/internal/gate/syntax"
	"flightroom/internal/limits"
)

func TestANewErrorIsReportedByLineAndQuotesNothing(t *testing.T) {
	for _, test := range []struct {
		path, good, bad string
		line            int
	}{
		{"a.go", "package a\n\nvar x = 1\n", "package a\n//line b.go:90\nvar x = 1 canary\n", 3},
		{"a.json", "{\n\"a\": 1\n}", "{\n\"a\": canary\n}", 2},
		{"A.JSON", "{\n\"a\": 1\n}", "{\n\"canary\": 1,\n}", 3},
		{"a.json", "{\n\"a\": 1\n}", "{\n// canary\n\"a\": 1\n}", 2},
		{"tsconfig.json", "{\n/* a\nb */ \"a\": \"//\", // c\n}", "{\n/* a\nb */ \"a\": 1 \"canary\"\n}", 3},
		{"a.yaml", "a: !Ref b\n---\nc: &c [1]\nd: *c\n", "a: 1\n---\nb: canary: 2\n", 3},
		{"a.yml", "%YAML 1.2\n---\na: ${{ b }}\n", "a: ${{ b }}\nb: *canary\n", 2},
		{"a.yml", "1: a\n'1': b\n", "canary: 1\ncanary: 2\n", 2},
		{"a.toml", "[a]\nb = 1\n", "[a]\nb = canary\n", 2},
		{"a.toml", "[a]\nb = 1\n", "[a]\ncanary = 1\ncanary = 2\n", 3},
		{"a.xml", "<?xml version=\"1.1\" encoding=\"ISO-8859-1\"?>\n<a>\xe9</a>", "<a>\n</canary>", 2},
		{"a.csproj", "<!DOCTYPE a [<!ENTITY b \"c\">]>\n<a>&b;</a>", "<a/>\n<canary/>", 2},
		{"a.js", "#!/usr/bin/env node\nconst a = <b c={{d: 1}}/>\nawait a\n", "const a = <b c={{d: 1}}/>\nlet b canary\n", 2},
		{"a.cjs", "with (a) { b(010) }\nreturn\n", "let canary\nlet canary\n", 2},
		{"a.ts", "@d class A { constructor(@i() b: B) {} }\nconst c = <T>d\n", "type A = 1\nlet b: canary canary\n", 2},
		{"a.d.ts", "export const a: string\n", "export const a: string\nexport canary\n", 2},
		{"a.tsx", "const a = <T,>(b: T) => <c/>\n", "const a =\n<b></canary>\n", 2},
	} {
		for _, saved := range []func(string) []byte{
			func(s string) []byte { return []byte(s) },
			func(s string) []byte { return []byte("\uFEFF" + strings.ReplaceAll(s, "\n", "\r\n")) },
		} {
			good, bad := saved(test.good), saved(test.bad)
			if err := syntax.Check(test.path, nil, good); err != nil {
				t.Errorf("%s %q: %v", test.path, good, err)
			}
			for _, before := range [][]byte{nil, good} {
				err := syntax.Check(test.path, before, bad)
				if err == nil || !strings.HasPrefix(err.Error(), fmt.Sprintf("line %d ", test.line)) || strings.Contains(err.Error(), "canary") {
					t.Errorf("%s %q: got %v, want line %d", test.path, bad, err, test.line)
				}
			}
			if err := syntax.Check(test.path, bad, append(saved(test.bad), '\n')); err != nil {
				t.Errorf("%s did not parse before, yet: %v", test.path, err)
			}
		}
	}
}

func TestJSONMayKeepTheCommentsThatItHad(t *testing.T) {
	before := []byte("{\n// a\n}")
	if err := syntax.Check("a.json", before, []byte("{\n// a\n\"b\": [1,],\n}")); err != nil {
		t.Error(err)
	}
	for _, after := range []string{"{\n// a\n\"b\"\n}", "{} /* open", `{"a": "\`} {
		if syntax.Check("a.json", before, []byte(after)) == nil {
			t.Errorf("%q passed", after)
		}
	}
}

func TestNewTemplatesAndUnknownKindsRaiseNothing(t *testing.T) {
	for path, content := range map[string]string{
		"templates/a.yaml": "{{- if .Values.a }}\na: 1\n{{- end }}\n",
		"b.yml":            "{% if a %}\nb: 1\n{% endif %}\n",
		"c.json":           "{\"a\": <%= a %>}",
		"d.json":           "{\n\"port\": ${PORT}\n}",
		"e.go":             "package {{.Name}}\n",
		"f.js":             "// @flow\nfunction a(b: number) {}\n",
		"g.rb":             "def (",
		"empty.json":       "",
	} {
		if err := syntax.Check(path, nil, []byte(content)); err != nil {
			t.Errorf("%s: %v", path, err)
		}
	}
	if syntax.Check("en.json", nil, []byte(`{"hello": "Hello {{name}}",}`)) == nil {
		t.Error("a placeholder in a string hid an error")
	}
}

func TestNothingIsCheckedPastTheSizeLimit(t *testing.T) {
	broken := "x" + strings.Repeat(" ", limits.SyntaxBytes-1)
	if syntax.Check("a.json", nil, []byte(broken)) == nil || syntax.Check("a.json", nil, []byte(broken+" ")) != nil {
		t.Error("the limit is not where it is said to be")
	}
}

func TestAnAliasBombIsNotExpanded(t *testing.T) {
	bomb := "a0: &a0 [x]\n"
	for i := range 60 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	if err := syntax.Check("a.yaml", []byte(bomb), []byte(bomb+"a0: again\n")); err == nil {
		t.Error("the repeated key was not reached")
	}
}

// Unguarded, these overflow the stack, which no Go program survives, or take hours.
func TestEndlessNestingIsLeftUnchecked(t *testing.T) {
	for path, pieces := range map[string][]string{
		"a.js":   {"(", "[", "!", "-+", "a:", "a=>", "<a", "`${"},
		"a.ts":   {"a<", "a<a,", "a?(a):a=>", "a?(a):a=>{"},
		"a.go":   {"("},
		"a.json": {"["},
		"a.yaml": {"{"},
		"a.toml": {"a=[", "a={", "a."},
	} {
		for _, piece := range pieces {
			for _, size := range []int{limits.SyntaxScriptBytes, limits.SyntaxBytes} {
				if err := syntax.Check(path, nil, []byte(strings.Repeat(piece, size/len(piece)))); err != nil {
					t.Errorf("%s %q was parsed: %v", path, piece, err)
				}
			}
		}
	}
	if syntax.Check("a.js", nil, []byte("(")) == nil {
		t.Error("the parser is still busy")
	}
}

func TestNestingThatHidesFromTheEstimateFitsTheStack(t *testing.T) {
	for path, piece := range map[string]string{"a.js": `(")",`, "a.xml": "<a>", "a.yaml": "- "} {
		if syntax.Check(path, nil, []byte(strings.Repeat(piece, limits.SyntaxScriptBytes/len(piece)))) == nil {
			t.Errorf("%s %q passed", path, piece)
		}
	}
}

func TestAScriptThatEndsEarlyIsReported(t *testing.T) {
	for _, script := range []string{"function a() {\n", "namespace A {\n", "a(b,\n", "a +\n", "`a\n", "/* a\n", "const a = {\n", "class A {\n", "a }\n", "const a = <b>\n"} {
		if err := syntax.Check("a.tsx", nil, []byte(script)); err == nil || !strings.HasPrefix(err.Error(), "line 1 ") {
			t.Errorf("%q: got %v", script, err)
		}
	}
}
