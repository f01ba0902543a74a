package diffview

import (
	"context"
	"html"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/patch"
	"flightroom/internal/limits"
)

func compared(path, before, after string) *Diff {
	return Compare(change.File{Path: path, Old: change.NewVersion(change.Regular, []byte(before)), New: change.NewVersion(change.Regular, []byte(after))})
}

func TestRows(t *testing.T) {
	for name, c := range map[string]struct{ path, before, after, want, never string }{
		"colours":              {"a.go", "", "func f() {}\n", `<span class="k">func</span>`, ""},
		"changed words":        {"a.txt", "the red fox\n", "the grey fox\n", "the <mark>grey</mark> fox", ""},
		"unrelated lines":      {"a.txt", "the red fox\n", "nothing alike at all\n", "nothing alike", "<mark>"},
		"markup":               {"a.txt", "", "<b>&\n", "&lt;b&gt;&amp;", "<b>"},
		"a direction override": {"a.go", "", "// a\u202eb\n", ">U+202E<", "\u202e"},
		"invisible characters": {"a.txt", "", "a\u200b\u00a0\U000E0101\n", `U+200B</span><span class="unseen">U+00A0</span><span class="unseen">U+E0101`, ""},
		"a flood of them":      {"a.txt", "", strings.Repeat("\u200b", 100) + "\n", "\uFFFD\uFFFD", "\u200b"},
		"not UTF-8":            {"a.go", "", "caf\xe9\n", `caf<span class="unseen">\xE9`, ""},
		"a CRLF file":          {"a.go", "a\r\nb\r\n", "a\r\nc\r\n", "c</td>", "CR"},
		"a changed ending":     {"a.txt", "a\n", "a\r\n", ">CR<", ""},
		"a lone CR":            {"a.txt", "", "a\rb\r\n", ">CR<", ""},
		"no last newline":      {"a.txt", "a\n", "a", "no newline at the end", ""},
	} {
		for _, split := range []bool{false, true} {
			rows := string(compared(c.path, c.before, c.after).Table(t.Context(), Options{Split: split}).Rows)
			if !strings.Contains(rows, c.want) || c.never != "" && strings.Contains(rows, c.never) {
				t.Errorf("%s: got %s", name, rows)
			}
		}
	}
}

func TestNotesSayWhatRowsCannot(t *testing.T) {
	text, binary := change.NewVersion(change.Regular, []byte("a\n")), change.NewVersion(change.Regular, []byte{0})
	for want, file := range map[string]change.File{
		"It was a plain file and becomes an executable file.": {Old: text, New: change.NewVersion(change.Executable, text.Content)},
		"This is a symbolic link.":                            {New: change.NewVersion(change.Link, []byte("a"))},
		"A binary file: 1 bytes before, 0 after.":             {Old: binary},
		"The file is empty.":                                  {New: change.NewVersion(change.Regular, nil)},
	} {
		if notes := Compare(file).Notes(); !slices.Contains(notes, want) {
			t.Errorf("got %q, want %q", notes, want)
		}
	}
}

var (
	cells = regexp.MustCompile(`<td class="code( add| del)?">(.*?)</td>`)
	tags  = regexp.MustCompile(`<span class="eof">.*?</span>|<[^>]*>`)
)

func TestEveryChangedLineShowsExactlyItsText(t *testing.T) {
	pieces := rapid.SampledFrom(strings.Split("\n|\n|\n|func|x|é|日本|1| |\t|\"|'|`|/*|*/|//|#|<a>|</script>|<script>|&amp;|{|}|: |```go", "|"))
	text := rapid.Map(rapid.SliceOfN(pieces, 0, 40), func(p []string) string { return strings.Join(p, "") })
	rapid.Check(t, func(t *rapid.T) {
		path := rapid.SampledFrom([]string{"a.go", "a.html", "a.md", "a.yaml", "a.py", "Makefile", "a"}).Draw(t, "path")
		before, after := text.Draw(t, "before"), text.Draw(t, "after")
		want, got := map[string][]string{}, map[string][]string{}
		for _, h := range patch.Hunks([]byte(before), []byte(after)) {
			for _, line := range h.Lines {
				want[opClasses[line.Op]] = append(want[opClasses[line.Op]], strings.TrimSuffix(line.Text, "\n"))
			}
		}
		rows := compared(path, before, after).Table(t.Context(), Options{Split: rapid.Bool().Draw(t, "split")}).Rows
		for _, cell := range cells.FindAllStringSubmatch(string(rows), -1) {
			got[cell[1]] = append(got[cell[1]], html.UnescapeString(tags.ReplaceAllString(cell[2], "")))
		}
		if !slices.Equal(got[" add"], want[" add"]) || !slices.Equal(got[" del"], want[" del"]) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestAFileIsShownPlainWhileEveryLexerIsStuck(t *testing.T) {
	for range limits.ColouringsAtOnce {
		colourings <- struct{}{}
		defer func() { <-colourings }()
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	if rows := string(compared("a.go", "", "func f() {}\n").Table(ctx, Options{}).Rows); !strings.Contains(rows, ">func f() {}<") {
		t.Errorf("got %s", rows)
	}
}

func TestAHugeFileIsFoldedAndSaysWhereItIsCut(t *testing.T) {
	for name, c := range map[string]struct {
		content string
		cut     bool
	}{
		"at the limit of lines": {strings.Repeat("x\n", limits.OpenedLines), false},
		"one line more":         {strings.Repeat("x\n", limits.OpenedLines+1), true},
		"one enormous line":     {strings.Repeat("é", limits.OpenedBytes), true},
	} {
		d := compared("a.js", "", c.content)
		if table := d.Table(t.Context(), Options{}); !d.Large() || table.Cut != c.cut || len(table.Rows) > 2*limits.OpenedBytes {
			t.Errorf("%s: large %t, cut %t, %d bytes", name, d.Large(), table.Cut, len(table.Rows))
		}
	}
}

// BenchmarkHostile gives each file the time that a page allows.
func BenchmarkHostile(b *testing.B) {
	lines := func(piece string) string { return strings.Repeat(strings.Repeat(piece, 900/len(piece))+"\n", 64) }
	for path, content := range map[string]string{
		"a.js": lines(`"\`), "a.html": lines("<!--<a "), "a.md": lines("[*`"), "a.rb": lines("%w(<<"), "a.java": lines("a.b<c> "), "a.yaml": lines("- a "),
	} {
		b.Run(path, func(b *testing.B) {
			for b.Loop() {
				ctx, cancel := context.WithTimeout(b.Context(), limits.ColouringTime)
				compared(path, "", content).Table(ctx, Options{})
				cancel()
			}
		})
	}
}
