package patch

import (
	"bytes"
	"cmp"
	"compress/zlib"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"flightroom/internal/domain/change"
)

const noHash = "0000000000000000000000000000000000000000"

// Format returns files, with their contents loaded, as a patch that git apply takes.
func Format(files change.Files) string {
	var out strings.Builder
	for _, f := range files.Joined() {
		if f.Old.Exists() && f.New.Exists() && (f.Old.Mode.IsFile() != f.New.Mode.IsFile() || f.From != "" && f.Old.Mode == change.Link) {
			// Git has no patch that turns a link into a file, and misses that a renamed link frees its path.
			formatFile(&out, change.File{Path: cmp.Or(f.From, f.Path), Old: f.Old})
			f = change.File{Path: f.Path, New: f.New}
		}
		formatFile(&out, f)
	}
	return out.String()
}

func formatFile(out *strings.Builder, f change.File) {
	from, to := quote("a/"+cmp.Or(f.From, f.Path)), quote("b/"+f.Path)
	fmt.Fprintf(out, "diff --git %s %s\n", from, to)
	mode := ""
	switch {
	case !f.Old.Exists():
		fmt.Fprintf(out, "new file mode %o\n", f.New.Mode)
		from = "/dev/null"
	case !f.New.Exists():
		fmt.Fprintf(out, "deleted file mode %o\n", f.Old.Mode)
		to = "/dev/null"
	case f.Old.Mode != f.New.Mode:
		fmt.Fprintf(out, "old mode %o\nnew mode %o\n", f.Old.Mode, f.New.Mode)
	default:
		mode = fmt.Sprintf(" %o", f.New.Mode)
	}
	if f.From != "" {
		fmt.Fprintf(out, "rename from %s\nrename to %s\n", quote(f.From), quote(f.Path))
	}
	if f.Old.Hash == f.New.Hash {
		return
	}
	fmt.Fprintf(out, "index %s..%s%s\n", cmp.Or(f.Old.Hash, noHash), cmp.Or(f.New.Hash, noHash), mode)
	if IsBinary(f.Old.Content) || IsBinary(f.New.Content) {
		formatBinary(out, f.New.Content)
		return
	}
	for i, h := range Of(f) {
		if i == 0 {
			fmt.Fprintf(out, "--- %s\n+++ %s\n", endName(from), endName(to))
		}
		fmt.Fprintln(out, h.Header())
		for _, line := range h.Lines {
			out.WriteByte(byte(line.Op))
			out.WriteString(line.Text)
			if !strings.HasSuffix(line.Text, "\n") {
				out.WriteString("\n\\ No newline at end of file\n")
			}
		}
	}
}

// Header returns the hunk's "@@" line.
func (h Hunk) Header() string {
	// An empty side names the line before it.
	return fmt.Sprintf("@@ -%d,%d +%d,%d @@", h.OldStart+min(h.OldLines, 1), h.OldLines, h.NewStart+min(h.NewLines, 1), h.NewLines)
}

// endName adds the tab by which git tells where a name with spaces ends.
func endName(name string) string {
	if strings.Contains(name, " ") {
		return name + "\t"
	}
	return name
}

func quote(name string) string {
	if !strings.ContainsFunc(name, func(r rune) bool { return r < ' ' || r == '"' || r == '\\' || r == 0x7f }) {
		return name
	}
	var out strings.Builder
	for _, c := range []byte(name) {
		if c < ' ' || c == '"' || c == '\\' || c == 0x7f {
			fmt.Fprintf(&out, `\%03o`, c)
		} else {
			out.WriteByte(c)
		}
	}
	return `"` + out.String() + `"`
}

// formatBinary writes content deflated, in git's own base 85.
func formatBinary(out *strings.Builder, content []byte) {
	const (
		digits  = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~"
		lengths = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	)
	var deflated bytes.Buffer
	w := zlib.NewWriter(&deflated)
	_, _ = w.Write(content) // a buffer takes everything
	_ = w.Close()
	fmt.Fprintf(out, "GIT binary patch\nliteral %d\n", len(content))
	for line := range slices.Chunk(deflated.Bytes(), len(lengths)) {
		out.WriteByte(lengths[len(line)-1])
		for group := range slices.Chunk(line, 4) {
			var padded [4]byte
			copy(padded[:], group)
			var text [5]byte
			for i, n := 4, binary.BigEndian.Uint32(padded[:]); i >= 0; i, n = i-1, n/85 {
				text[i] = digits[n%85]
			}
			out.Write(text[:])
		}
		out.WriteByte('\n')
	}
	out.WriteByte('\n')
}
