package linematch

import (
	"context"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"flightroom/internal/limits"
)

// plainLines is the definition that the package must meet.
func plainLines(re *regexp.Regexp, text string) (offsets []int) {
	body := strings.TrimPrefix(text, "\uFEFF")
	start, end := 0, len(text)-len(body)
	for line := range strings.Lines(body) {
		end += len(line)
		if bare, ended := strings.CutSuffix(line, "\n"); ended {
			line = strings.TrimSuffix(bare, "\r")
		}
		if re.MatchString(line) {
			offsets = append(offsets, start)
		}
		start = end
	}
	return offsets
}

// agree compares the package with regexp, and returns the number of texts that matched.
func agree(t *testing.T, re *regexp.Regexp, texts ...string) (matched int) {
	t.Helper()
	pattern, err := Prepare(re)
	if err != nil {
		t.Fatal(err)
	}
	matcher := pattern.Matcher()
	for _, text := range texts {
		want := plainLines(re, text)
		for _, summary := range []Summary{nil, Summarize([]byte(text))} {
			got := matcher.Lines(t.Context(), []byte(text), summary, len(text)+1)
			if !slices.Equal(got, want) || len(want) > 0 && !pattern.MayMatch(summary) {
				t.Fatalf("%q in %q: got %v, want %v; may match: %v", re, text, got, want, pattern.MayMatch(summary))
			}
		}
		matched += min(len(want), 1)
	}
	return matched
}

func pick(random *rand.Rand, options ...string) string { return options[random.IntN(len(options))] }

func randomPattern(random *rand.Rand, depth int) string {
	if depth == 0 {
		return pick(random, "a", "b", "ab", "abk", "Ab", "ks", "S", "é", "Éa", "я", "\u212A", "\uFFFD", " ", "_", "@", `\r`, `\n`, ".", "(?s:.)",
			`\w`, `\W`, `\s`, `\pL`, "[ab]", "[^a]", "[kK]", "[aé]", "^", "$", `\A`, `\z`, "(?m:^)", "(?m:$)", `\b`, `\B`, "", `[^\x00-\x{10FFFF}]`)
	}
	a, b := randomPattern(random, depth-1), randomPattern(random, random.IntN(depth))
	return pick(random, a+b, a+b, b+a, "("+a+"|"+b+")", "(?i:"+a+")", "(?:"+a+")"+pick(random, "*", "+", "?", "{2}", "{0,2}", "+?")+b)
}

func randomText(random *rand.Rand) string {
	text := pick(random, "", "", "", "\uFEFF")
	rare := pick(random, "", "\u212A", "\u017F", "\xff", "\xc3", "\uFFFD", "\uFEFF", "\r")
	for range random.IntN(40) {
		text += pick(random, "a", "b", "ab", "abk", "AB", "k", "s", "KS", "é", "É", "Я", " ", "_", "`", "@", "\n", "\n", "\r\n", rare)
	}
	return text
}

func TestLinesAgreeWithRegexp(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var matched, tried int
	for range 6000 {
		texts := make([]string, 12)
		for i := range texts {
			texts[i] = randomText(random)
		}
		matched += agree(t, regexp.MustCompile(randomPattern(random, random.IntN(5))), texts...)
		tried += len(texts)
	}
	if matched < tried/5 || matched > tried*4/5 {
		t.Errorf("%d of %d texts matched, so one outcome is hardly tested", matched, tried)
	}
}

func TestPatternWithCountlessStatesStaysWithinItsMemory(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	var text strings.Builder
	for i := range 60_000 {
		text.WriteString(pick(random, "a", "b"))
		if i%100 == 99 {
			text.WriteByte('\n')
		}
	}
	re := regexp.MustCompile(`a[ab]{20}$`)
	agree(t, re, text.String())
	pattern, _ := Prepare(re)
	matcher := pattern.Matcher()
	matcher.Lines(t.Context(), []byte(text.String()), nil, text.Len())
	if size := 4 * len(matcher.automaton.table); size > limits.MatcherBytes+limits.MiB {
		t.Errorf("the table takes %d bytes", size)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if lines := pattern.Matcher().Lines(ctx, []byte(text.String()), nil, 1); lines != nil {
		t.Errorf("went on after the end of its context: %v", lines)
	}
}

func TestSummaryRulesFilesOut(t *testing.T) {
	summary := Summarize([]byte("func (e *Encoder) Close() error { return errDeadline }"))
	for _, expression := range []string{"ErrUnexpectedEOF", `func \(\w+ \*Decoder\)`, "(?i)deadline exceeded", "TODO|FIXME", "(?i)привет"} {
		if pattern, _ := Prepare(regexp.MustCompile(expression)); pattern.MayMatch(summary) {
			t.Errorf("%s is not ruled out", expression)
		}
	}
}

func FuzzLines(f *testing.F) {
	f.Add(`(?i)^ks\b|é+$`, "\uFEFF\u212As\r\nÉ")
	f.Fuzz(func(t *testing.T, expression, text string) {
		if re, err := regexp.Compile(expression); err == nil {
			agree(t, re, text)
		}
	})
}
