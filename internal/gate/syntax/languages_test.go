package syntax

import (
	"strings"
	"testing"
)

const pythonSample = `"""Docs."""
from . import a, b
from ...pkg import *

@cache
async def f(x, /, y=1, *, z: dict[str, int] = {}, **more) -> None:
    try:
        print(f"{x["k"]!r:'>{y}} {{", rb'\'', x[1:, ::2], lambda: -1.e3, [i async for i in y if i not in z])
    except* (A, B) as error:
        raise C from error
    else:
        return
    finally:
        pass
    match x:
        case [1, *_] if y: yield
        case _:
            type T = int
    if (n := 1) is not None: match = 2; \
        del n
`

func TestWhatBreaksPython(t *testing.T) {
	if err := Check("a.py", nil, []byte(pythonSample)); err != nil {
		t.Fatal(err)
	}
	for _, edit := range [][2]string{
		{"-> None:", "-> None"}, {"f(x, /", "f(:, /"}, {"**more)", "**more"}, {`Docs."""`, `Docs.`}, {"        return\n", ""}, {"        pass", "   pass"},
		{"        raise C", "        raise C\n          x"}, {"    try:", "    if x:"}, {"a, b", "a b"}, {"match = 2", "match = = 2"}, {"(n := 1) is not None", "n = 1"},
		{"async def f", "x = 1\nasync def f"}, {"-1.e3", "1 +"}, {"        return", "        x = return"},
	} {
		if err := Check("a.py", []byte(pythonSample), []byte(strings.Replace(pythonSample, edit[0], edit[1], 1))); err == nil {
			t.Errorf("%q for %q is taken", edit[1], edit[0])
		}
	}
}

func TestNotebooksShellAndHCL(t *testing.T) {
	const notebook = `{"cells": [{"cell_type": "code", "source": ["!ls (\n"]}, {"cell_type": "code", "source": ["f(1)\n"]}], "metadata": {"kernelspec": {"language": "python"}}}`
	for _, test := range [][4]string{
		{"a.ipynb", notebook, `"f(1)`, `"f("1")`},
		{"a.ipynb", notebook, `f(1)`, `f(1`},
		{"a.sh", "if [[ -n $1 ]]; then\n  a=(1 2)\nfi\n", "fi\n", ""},
		{"bin/run", "#!/usr/bin/env bash\necho \"a\"\n", `a"`, "a"},
		{"main.tf", "resource \"a\" \"b\" {\n  c = \"${var.d}\"\n}\n", "c =", "c"},
	} {
		path, good := test[0], []byte(test[1])
		if err := Check(path, nil, good); err != nil {
			t.Errorf("%s: %v", path, err)
		}
		if Check(path, good, []byte(strings.Replace(test[1], test[2], test[3], 1))) == nil {
			t.Errorf("%s: %q for %q is taken", path, test[3], test[2])
		}
	}
}

func TestATemplateThatHappenedToParseRaisesNoAlarm(t *testing.T) {
	for _, test := range [][3]string{
		{"chart/templates/a.yaml", "name: app\n", "name: {{ .Chart.Name }}-app\n"},
		{"a.yaml", "name: {{ .Values.name }}\n", "name: {{ .Values.name }}\n{{- if .Values.on }}\nport: 1\n{{- end }}\n"},
		{"a.py", "x = 1\n", "x = 1\n{% if cookiecutter.y %}\ny = 2\n{% endif %}\n"},
	} {
		if err := Check(test[0], []byte(test[1]), []byte(test[2])); err != nil {
			t.Errorf("%s: %v", test[0], err)
		}
	}
}
