package symbols

import (
	"strings"
	"testing"
)

func TestDeclarationsInEveryLanguage(t *testing.T) {
	for file, test := range map[string][2]string{
		"a.go":    {"package a\n\nconst (\n\tOne = 1\n)\n\nvar q = `\nfunc no() {}\n`\n\ntype T[E any] struct {\n\tID int\n}\n\nfunc (t *T[E]) Get() {\n\tvar no int\n}\n", "One q T T.ID T.Get"},
		"a.py":    {"LIMIT = 1\n\nclass A(\n    B,\n):\n    '''\ndef no():\n'''\n    @x\n    async def get(self):\n        def no(): pass\n\ndef top(): pass\n", "LIMIT A A.get top"},
		"a.ts":    {"export const f = (a) => {\n  const no = 1\n}\nexport abstract class A {\n  private n = 1\n  async get<T>(a: T): Promise<T> {\n    no(a)\n  }\n}\nno(1)\nexport type B = string\nfunction* g() {}\n", "f A A.n A.get B g"},
		"A.java":  {"@Service\npublic class A {\n  static final int MAX = 1;\n  /* void no() {} */\n  public <T> List<T> get(int a) {\n    int no = f(a);\n  }\n  void put();\n}\n", "A A.MAX A.get A.put"},
		"a.kt":    {"data class A(val no: Int) {\n  override fun get() = 1\n}\nfun String.slug() = 2\n", "A A.get slug"},
		"a.cs":    {"namespace N\n{\n  public sealed class A\n  {\n    public string Name { get; set; }\n    Task<int> Get(int a)\n    {\n      No(a);\n    }\n  }\n}\n", "N A A.Name A.Get"},
		"a.cpp":   {"#define MAX 1\ntypedef int id;\nstruct point *origin(void)\n{\n  no(1);\n}\nclass A {\npublic:\n  int get() const;\n};\n", "MAX id origin A A.get"},
		"a.rs":    {"pub(crate) struct A<'a>(&'a str);\nimpl<'a> A<'a> {\n    pub const fn get() {\n        fn no() {}\n    }\n}\nstatic MAX: u8 = 1;\n", "A A A.get MAX"},
		"a.rb":    {"module M\n  class A < B\n    def self.get(a)\n      no = 1\n    end\n  end\nend\n", "M M.A A.get"},
		"a.php":   {"<?php\nfinal class A\n{\n    const MAX = 1;\n    public static function get()\n    {\n    }\n}\n", "A A.MAX A.get"},
		"a.swift": {"struct A {\n  mutating func get() {\n    let no = 1\n  }\n}\n", "A A.get"},
		"a.dart":  {"class A {\n  Future<void> get() async {\n    no();\n  }\n}\n", "A A.get"},
		"a.sh":    {"#!/bin/sh\nget() {\n  no\n}\nfunction put {\n  :\n}\n", "get put"},
	} {
		for _, text := range []string{test[0], "\uFEFF" + strings.ReplaceAll(test[0], "\n", "\r\n")} {
			l := LanguageOf(file)
			var names []string
			for _, d := range l.Declarations(l.Code([]byte(text))) {
				names = append(names, strings.TrimPrefix(d.Owner+"."+d.Name, "."))
			}
			if got := strings.Join(names, " "); got != test[1] {
				t.Errorf("%s: got %s, want %s", file, got, test[1])
			}
			for cut := range len(text) {
				part := []byte(text[:cut])
				l.Imports(part, l.Code(part))
				l.Declarations(l.Code(part))
			}
		}
	}
}
