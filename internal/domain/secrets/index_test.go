package secrets

import (
	"bytes"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp/syntax"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/zricethezav/gitleaks/v8/config"
)

// findSlowly runs each rule over the whole text if that holds one of its keywords, as gitleaks does.
func findSlowly(rules []*rule, text []byte) []Span {
	spans := append(privateKeys(text), encodedKeys(text)...)
	lower := bytes.ToLower(text)
	for _, r := range rules {
		if slices.ContainsFunc(r.keywords, func(word string) bool { return bytes.Contains(lower, []byte(word)) }) {
			spans = r.find(spans, text, stretch{0, len(text)})
		}
	}
	return joined(spans)
}

// example writes printable text that the pattern matches, \b and $ aside.
func example(source *rand.Rand, tree *syntax.Regexp, out *bytes.Buffer) {
	times, subs := 1, tree.Sub
	switch tree.Op {
	case syntax.OpLiteral:
		for _, r := range tree.Rune {
			if tree.Flags&syntax.FoldCase != 0 && source.IntN(2) == 0 {
				r = unicode.ToLower(r)
			}
			out.WriteRune(r)
		}
	case syntax.OpCharClass:
		inst := syntax.Inst{Rune: tree.Rune}
		r := source.Int32N(127)
		for !inst.MatchRune(r) {
			r = source.Int32N(127)
		}
		out.WriteRune(r)
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		out.WriteByte('.')
	case syntax.OpAlternate:
		subs = subs[source.IntN(len(subs)):][:1]
	case syntax.OpQuest:
		times = source.IntN(2)
	case syntax.OpStar, syntax.OpPlus:
		times = 1 + source.IntN(12)
	case syntax.OpRepeat:
		times = []int{tree.Min, max(tree.Max, tree.Min)}[source.IntN(2)]
	}
	for range times {
		for _, sub := range subs {
			example(source, sub, out)
		}
	}
}

func TestTheIndexAgreesWithRunningEveryRuleOverTheWholeText(t *testing.T) {
	source := rand.New(rand.NewPCG(7, 7))
	rules := loadRules()
	for _, r := range rules {
		tree, err := syntax.Parse(r.pattern.String(), syntax.Perl)
		if err != nil {
			t.Fatal(err)
		}
		fired := false
		for range 12 {
			var text bytes.Buffer
			for range 1 + source.IntN(3) {
				text.WriteString(strings.Repeat([]string{"x", "some words\n", "é ", " "}[source.IntN(4)], source.IntN(3)*source.IntN(60)))
				example(source, tree, &text)
				text.WriteString([]string{"", "\n", " " + r.keywords[0] + " "}[source.IntN(3)])
			}
			plain := bytes.ReplaceAll(text.Bytes(), []byte("\r"), []byte(" "))
			got, want := onPlainView(plain, loaded().find), findSlowly(rules, plain)
			if !slices.Equal(got, want) {
				t.Errorf("%s in %q:\ngot  %v\nwant %v", r.id, plain, got, want)
			}
			fired = fired || len(want) > 0
		}
		if !fired {
			t.Errorf("no example of %s was a secret", r.id)
		}
	}
}

func TestEveryAdaptedRuleStillExists(t *testing.T) {
	ids := slices.Concat(leftOut, wholeMatch, keywordAnywhere, easilyMistaken)
	for id := range rarerKeywords {
		ids = append(ids, id)
	}
	for _, id := range ids {
		if !strings.Contains(config.DefaultConfig, `id = "`+id+`"`) {
			t.Errorf("gitleaks has no rule %s", id)
		}
	}
	if !strings.Contains(config.DefaultConfig, namePrefix) || !strings.Contains(config.DefaultConfig, codeEnding) {
		t.Error("gitleaks now writes its patterns differently")
	}
}

func TestStretchesNeverOverlap(t *testing.T) {
	for name, text := range hostile(64 << 10) {
		for r, stretches := range loaded().candidates(text) {
			for i := 1; i < len(stretches); i++ {
				if stretches[i].start < stretches[i-1].end {
					t.Fatalf("%s: %s would read %v and %v", name, r.id, stretches[i-1], stretches[i])
				}
			}
		}
	}
}

func hostile(size int) map[string][]byte {
	var keywords strings.Builder
	for _, r := range loadRules() {
		keywords.WriteString(r.keywords[0] + strings.Repeat("a", 33))
	}
	texts := map[string][]byte{}
	for name, piece := range map[string]string{
		"open comments": "password /* ", "tables": "|password|\n|---|\n", "pipes": "echo a | b --password-stdin ", "parallel lists": "(a, password) values (1, 2),",
		"keywords": keywords.String(), "curl": "curl -u '", "kind": "kind: secret data: ", "jwt": ".ey" + strings.Repeat("a", 40),
		"begin": armor("BEGIN", ""), "dashes": "-----b", "tokens": "ghp_" + random(alphanumeric, 36) + "\r\n",
		"names": "password=", "calls": "key(", "lists": `tokens:["` + random(alphanumeric, 20) + `",`, "pairs": `name="secret" `, "urls": "://a:b",
		"quotes": `token:'\\`, "base64": random(alphanumeric, 64), "minified": `function(e){return e.key==="a"?t.token:{password:n,auth:r(1)}};`,
	} {
		texts[name] = bytes.Repeat([]byte(piece), size/len(piece))
	}
	return texts
}

// BenchmarkHostile shows that time is linear: a line of 10 MiB is read at the rate of one of 1 MiB.
func BenchmarkHostile(b *testing.B) {
	Warm()
	for size, label := range map[int]string{1 << 20: "1M", 10 << 20: "10M"} {
		for name, text := range hostile(size) {
			b.Run(name+"/"+label, func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					find("", text)
				}
			})
		}
	}
}

// BenchmarkGoSource reads every Go file of the standard library and the toolchain.
func BenchmarkGoSource(b *testing.B) {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		b.Fatal(err)
	}
	var files [][]byte
	var size int64
	err = filepath.WalkDir(filepath.Join(strings.TrimSpace(string(root)), "src")+"/", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || filepath.Ext(path) != ".go" {
			return err
		}
		content, err := os.ReadFile(path)
		files, size = append(files, content), size+int64(len(content))
		return err
	})
	if err != nil {
		b.Fatal(err)
	}
	Warm()
	b.SetBytes(size)
	found := 0
	for b.Loop() {
		found = 0
		for _, file := range files {
			found += len(Find("a.go", file))
		}
	}
	b.ReportMetric(float64(found), "secrets")
}

func BenchmarkLoad(b *testing.B) {
	for b.Loop() {
		newIndex(loadRules())
	}
}
