package risk

import (
	"bytes"
	"hash/maphash"
	"iter"
	"path"
	"regexp"
	"slices"
	"strings"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/patch"
)

// line is a line of a file's new version that is neither blank nor a comment.
type line struct {
	number int
	// typed lacks the space around it and any comment at its end. text is the same in lower case.
	typed, text string
	// under is the latest line above that opens a block.
	under string
	// extension is the file's, in lower case.
	extension string
}

// meaning tells lines apart. That of a list item or an address range depends on its block.
func (l line) meaning() uint64 {
	if l.text[0] == '-' || strings.Contains(l.text, "/0") {
		return maphash.Comparable(seed, [2]string{l.text, l.under})
	}
	return maphash.Comparable(seed, [2]string{l.text})
}

// seed is random, so that nobody can write a line that passes for an old one.
var seed = maphash.MakeSeed()

// addedLines yields each line that the old version has fewer of, with the lines above it. Unlike
// a diff, that takes linear time and sees nothing new in reordered or re-indented code.
func addedLines(file change.File) iter.Seq2[line, []line] {
	return func(yield func(line, []line) bool) {
		if !file.New.Mode.IsFile() {
			return
		}
		var before []byte
		if file.Old.Mode.IsFile() {
			before = withLF(file.Old.Content)
		}
		after := withLF(file.New.Content)
		head := patch.SharedHead(before, after)
		r := reader{rest: after, comments: commentsOf(file.Path), extension: extension(file.Path)}
		var above []line
		for l := range r.until(len(after) - head) {
			above = keepLast(above, l)
		}
		old, unchanged := countOld(r, before[head:])
		for l := range r.until(unchanged) {
			if old[l.meaning()] > 0 {
				old[l.meaning()]--
			} else if !yield(l, above) {
				return
			}
			above = keepLast(above, l)
		}
	}
}

func keepLast(above []line, l line) []line {
	if len(above) == lookBack {
		above = above[:copy(above, above[1:])]
	}
	return append(above, l)
}

// countOld counts the old version's lines from where the reader stands, up to the bytes at the
// end that mean the same in both. Equal text does not while it stands in another block or comment.
func countOld(inNew reader, before []byte) (counts map[uint64]int32, unchanged int) {
	inOld := inNew
	inOld.rest = before
	counts = map[uint64]int32{}
	for unchanged = patch.SharedTail(before, inNew.rest); ; {
		for l := range inOld.until(unchanged) {
			counts[l.meaning()]++
		}
		for len(inNew.rest) > unchanged {
			inNew.next()
		}
		if unchanged == 0 || inOld.under == inNew.under && inOld.comments == inNew.comments {
			return counts, unchanged
		}
		_, rest, _ := bytes.Cut(inOld.rest, []byte("\n"))
		unchanged = len(rest)
	}
}

// withLF turns every character that ends a comment in some language into a line feed.
func withLF(content []byte) []byte {
	content = bytes.TrimPrefix(content, []byte("\uFEFF"))
	for _, ending := range []string{"\r\n", "\r", "\u2028", "\u2029"} {
		if bytes.Contains(content, []byte(ending)) {
			content = bytes.ReplaceAll(content, []byte(ending), []byte("\n"))
		}
	}
	return content
}

// reader goes through a file's lines. A copy of it goes on from the same place.
type reader struct {
	rest             []byte
	number           int
	under, extension string
	comments         comments
}

// until yields lines of code until only so many bytes are left.
func (r *reader) until(left int) iter.Seq[line] {
	return func(yield func(line) bool) {
		for len(r.rest) > left {
			if l, isCode := r.next(); isCode && !yield(l) {
				return
			}
		}
	}
}

func (r *reader) next() (l line, isCode bool) {
	raw, rest, _ := bytes.Cut(r.rest, []byte("\n"))
	r.rest = rest
	r.number++
	typed := string(bytes.TrimSpace(raw))
	if typed == "" || r.comments.covers(typed) {
		return line{}, false
	}
	typed = r.comments.trim(typed)
	l = line{number: r.number, typed: typed, text: strings.ToLower(typed), under: r.under, extension: r.extension}
	head, _, _ := strings.Cut(l.text, " #")
	head = strings.TrimSpace(head)
	if strings.HasSuffix(head, ":") || strings.HasSuffix(head, "{") {
		r.under = head
	}
	return l, true
}

// textWithLF is withLF as a string.
func textWithLF(content []byte) string { return string(withLF(content)) }

func text(content []byte) string { return string(bytes.TrimPrefix(content, []byte("\uFEFF"))) }

// comments follows a file line by line to tell which hold nothing but a comment.
type comments struct {
	marker string
	// blocks says that the language has /* */; inBlock, that one is open.
	blocks, inBlock bool
}

func commentsOf(file string) comments {
	switch extension(file) {
	case ".go", ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".java", ".kt", ".kts", ".scala", ".groovy", ".gradle",
		".c", ".h", ".cc", ".cpp", ".hpp", ".cs", ".rs", ".swift", ".dart", ".php", ".zig", ".proto", ".jsonc", ".bicep":
		return comments{marker: "//", blocks: true}
	case "", ".py", ".rb", ".sh", ".bash", ".zsh", ".ps1", ".pl", ".r", ".ex", ".exs", ".nix", ".mk", ".cmake", ".yml", ".yaml",
		".toml", ".ini", ".cfg", ".conf", ".properties", ".tf", ".hcl", ".service":
		return comments{marker: "#"}
	case ".lua", ".sql", ".hs":
		return comments{marker: "--"}
	}
	return comments{}
}

// covers errs towards code: what looks like a comment may lie inside a string.
func (c *comments) covers(line string) bool {
	if c.marker == "" {
		return false
	}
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
	return starred || strings.HasPrefix(line, c.marker)
}

// trim takes a comment off the end of a line, if nothing suggests that it lies inside a string.
func (c *comments) trim(line string) string {
	if c.marker == "" {
		return line
	}
	code, comment, found := strings.Cut(line, " "+c.marker+" ")
	paired := func(quote string) bool { return strings.Count(code, quote)%2 == 0 }
	if !found || strings.ContainsAny(comment, "\"'`$*{}?") || strings.Contains(code, `\`) || !paired(`"`) || !paired("'") || !paired("`") {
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
