package risk

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"

	"flightroom/internal/domain/change"
)

// line is a line of a file's new version that is neither blank nor a comment.
type line struct {
	number int
	// typed lacks the space around it and any comment at its end. text is the same in lower case.
	typed, text string
	// under is the latest line above that opens a block.
	under string
	added bool
	// extension is the file's, in lower case.
	extension string
}

// meaning tells lines apart. That of a list item or an address range depends on its block.
func (l line) meaning() [2]string {
	if l.text[0] == '-' || strings.Contains(l.text, "/0") {
		return [2]string{l.text, l.under}
	}
	return [2]string{l.text}
}

// codeLines marks as added each line that the old version has fewer of. Unlike
// a diff, that takes linear time and sees nothing new in reordered or re-indented code.
func codeLines(file change.File) []line {
	if !file.New.Mode.IsFile() {
		return nil
	}
	old := map[[2]string]int{}
	if file.Old.Mode.IsFile() {
		for _, l := range linesOf(file.Path, file.Old.Content) {
			old[l.meaning()]++
		}
	}
	lines := linesOf(file.Path, file.New.Content)
	for i, l := range lines {
		old[l.meaning()]--
		lines[i].added = old[l.meaning()] < 0
	}
	return lines
}

// lineBreaks has every character that ends a comment in some language.
var lineBreaks = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u2028", "\n", "\u2029", "\n")

func linesOf(file string, content []byte) []line {
	var lines []line
	comments, kind := commentsOf(file), extension(file)
	number, under := 0, ""
	for raw := range strings.Lines(lineBreaks.Replace(text(content))) {
		number++
		if trimmed := strings.TrimSpace(raw); trimmed != "" && !comments.covers(trimmed) {
			trimmed = comments.trim(trimmed)
			l := line{number: number, typed: trimmed, text: strings.ToLower(trimmed), under: under, extension: kind}
			lines = append(lines, l)
			head, _, _ := strings.Cut(l.text, " #")
			head = strings.TrimSpace(head)
			if strings.HasSuffix(head, ":") || strings.HasSuffix(head, "{") {
				under = head
			}
		}
	}
	return lines
}

func text(content []byte) string { return string(bytes.TrimPrefix(content, []byte("\uFEFF"))) }

// comments follows a file line by line to tell which hold nothing but a comment.
type comments struct {
	marker string
	// blocks says that the language has /* */; inBlock, that one is open.
	blocks, inBlock bool
}

func commentsOf(file string) *comments {
	switch extension(file) {
	case ".go", ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".java", ".kt", ".kts", ".scala", ".groovy", ".gradle",
		".c", ".h", ".cc", ".cpp", ".hpp", ".cs", ".rs", ".swift", ".dart", ".php", ".zig", ".proto", ".jsonc", ".bicep":
		return &comments{marker: "//", blocks: true}
	case "", ".py", ".rb", ".sh", ".bash", ".zsh", ".ps1", ".pl", ".r", ".ex", ".exs", ".nix", ".mk", ".cmake", ".yml", ".yaml",
		".toml", ".ini", ".cfg", ".conf", ".properties", ".tf", ".hcl", ".service":
		return &comments{marker: "#"}
	case ".lua", ".sql", ".hs":
		return &comments{marker: "--"}
	}
	return &comments{}
}

// covers errs towards code: what looks like a comment may lie inside a string.
func (c *comments) covers(line string) bool {
	opens := c.blocks && strings.HasPrefix(line, "/*")
	starred := opens || c.inBlock && line[0] == '*'
	_, after, closes := strings.Cut(line, "*/")
	c.inBlock = starred && !closes
	switch {
	case after != "", strings.Contains(line, "${"), strings.Contains(line, "#{"), strings.Contains(line, "$("):
		return false
	case strings.Count(line, "`")%2 == 1, strings.Contains(line, `"""`), strings.Contains(line, "'''"), strings.Contains(line, "?>"):
		return false
	case strings.HasPrefix(line, "#!"), strings.HasPrefix(line, "//go:"):
		return false
	}
	return starred || c.marker != "" && strings.HasPrefix(line, c.marker)
}

// trim takes a comment off the end of a line, if nothing suggests that it lies inside a string.
func (c *comments) trim(line string) string {
	code, comment, found := strings.Cut(line, " "+c.marker+" ")
	paired := func(quote string) bool { return strings.Count(code, quote)%2 == 0 }
	if c.marker == "" || !found || strings.ContainsAny(comment, "\"'`$*{}?") || strings.Contains(code, `\`) || !paired(`"`) || !paired("'") || !paired("`") {
		return line
	}
	return strings.TrimSpace(code)
}

func extension(file string) string { return strings.ToLower(path.Ext(file)) }

func sameKind(a, b string) bool {
	return extension(a) == extension(b) && proseName.MatchString(a) == proseName.MatchString(b)
}

var proseName = regexp.MustCompile(`(?i)\.(?:md|mdx|markdown|rst|adoc|asciidoc|txt|text|rdoc|pod|org|tex|po|pot|[1-9]|csv|tsv|svg|png|jpe?g|gif|webp|ico|pdf|woff2?)$|` +
	`(?:^|/)(?:readme|licen[cs]e|copying|notice|authors|contributors|changelog|changes|history|news|todo)$`)

// isProse reports whether a file is for people to read, so that a command or an
// address in it opens nothing. It takes more types than isInert does.
func isProse(file change.File) bool {
	return proseName.MatchString(file.Path) && buildRole(file.Path) == "" &&
		file.New.Mode != change.Executable && !bytes.HasPrefix(file.New.Content, []byte("#!"))
}

// signs is a set of patterns in lower case, each behind words of which any match
// holds one, since looking for a word is many times faster than a pattern.
type signs []sign

type sign struct {
	words   []string
	pattern *regexp.Regexp
}

func newSign(words, pattern string) sign {
	return sign{strings.Fields(words), regexp.MustCompile(pattern)}
}

func (s sign) mayBeIn(text string) bool {
	return slices.ContainsFunc(s.words, func(word string) bool { return strings.Contains(text, word) })
}

func (s signs) in(text string) bool {
	return slices.ContainsFunc(s, func(one sign) bool { return one.mayBeIn(text) && one.pattern.MatchString(text) })
}
