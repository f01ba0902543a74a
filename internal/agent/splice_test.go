package agent

import (
	"math/rand/v2"
	"strings"
	"testing"

	"flightroom/internal/gate"
)

func TestBytesOutsideTheMatchNeverChange(t *testing.T) {
	random := rand.New(rand.NewPCG(8, 9))
	text := func(most int, pieces ...string) string {
		var out strings.Builder
		for range random.IntN(most) {
			out.WriteString(pieces[random.IntN(len(pieces))])
		}
		return out.String()
	}
	for range 5000 {
		anything := []string{"a", "b ", "\n", "\r\n", "\xe9", "é", "\rx", "$1"}
		before, after := text(2, bom)+text(12, anything...), text(12, anything...)
		old := text(2, "\n", "\r\n") + "<" + text(6, anything...) + ">" + text(2, "\n", "\r\n")
		replacing := text(8, "c", "\n", "$1", "\\1", "<")
		r, err := replace(gate.File{Text: before + old + after}, toLF(old), replacing, false)
		if err != nil {
			t.Fatalf("%q in %q: %v", old, before+old+after, err)
		}
		middle, found := strings.CutPrefix(r.text, before)
		middle, foundAfter := strings.CutSuffix(middle, after)
		if !found || !foundAfter || toLF(middle) != replacing {
			t.Fatalf("replacing %q by %q in %q gives %q", old, replacing, before+old+after, r.text)
		}
	}
}

func TestReplace(t *testing.T) {
	for _, c := range []struct{ name, text, old, new, want string }{
		{"new lines take the file's ending", "a\r\nb", "b", "b\nc", "a\r\nb\r\nc"},
		{"CRLF from the model is not taken", "a\nb\n", "a\r\nb", "a\r\nc", "a\nc\n"},
		{"mixed endings stay with their lines", "a\r\nb\nc\r\nd\n", "a\nb\nc\nd\n", "a\nB\nnew\nc\nd\n", "a\r\nB\nnew\nc\r\nd\n"},
		{"a quoted BOM is not doubled", bom + "a", bom + "a", bom + "b", bom + "b"},
	} {
		if r, err := replace(gate.File{Text: c.text}, c.old, c.new, false); r.text != c.want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", c.name, r.text, err, c.want)
		}
	}
	if r, err := replace(gate.File{Text: "x\r\nx\nx"}, "x", "y\nz", true); r.text != "y\r\nz\r\ny\nz\ny\nz" || r.count != 3 || err != nil {
		t.Errorf("replacing all: %+v, %v", r, err)
	}
}

func TestNoGuessSettlesAMatch(t *testing.T) {
	for _, c := range []struct{ text, old, want string }{
		{"x\ny\nx\n", "x", "2 times, starting at lines 1, 3"},
		{"aaa", "aa", "2 times"},
		{"one\n\tif ready {\n\t\tgo()\n", "if ready {\n    go()", "only the white space differs"},
		{"one\ntwo\nconst timeout = 30\n", "const timeout = 31", "3\tconst timeout = 30"},
		{"a", "", "empty"},
	} {
		if _, err := replace(gate.File{Text: c.text}, c.old, "new", false); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q in %q: %v, want %q", c.old, c.text, err, c.want)
		}
	}
}

func TestOverwriteKeepsEndingsAndBOM(t *testing.T) {
	if got := overwrite(bom+"a\r\nb\r\n", "a\nc\nd\n"); got != bom+"a\r\nc\r\nd\r\n" {
		t.Errorf("got %q", got)
	}
	if got := overwrite("a\nb\r\nc\n", "new\na\nb\nc\n"); got != "new\na\nb\r\nc\n" {
		t.Errorf("got %q", got)
	}
}

func TestAPlaceholderForCodeIsRefusedOnlyInAFileThatShrinks(t *testing.T) {
	long := strings.Repeat("real code\n", 20)
	for _, comment := range []string{"// ... rest of the file unchanged", "# ... existing code ...", "<!-- remaining items omitted -->", "  /* rest unchanged */", "// Rest of the code remains the same"} {
		if checkText(long, comment, comment) == nil {
			t.Errorf("%q was taken", comment)
		}
		if checkText(long, long+comment, comment) != nil || checkText(long+comment, comment, comment) != nil {
			t.Errorf("%q was refused although nothing is lost by it", comment)
		}
	}
	if err := checkText(long, "x", "// Returns the rest of the line.\nf(...rest)"); err != nil {
		t.Error(err)
	}
}

func TestCommentsThatStandInForCodeAreKnown(t *testing.T) {
	for text, want := range map[string]bool{
		"// ... other routes ...": true, "# ... (previous code)": true, "// ... rest of the tests": true, "// (keep existing implementation)": true,
		"    pass  # rest of the file unchanged": true, "// Keep existing users signed in.": false, "f(a, ...rest)": false, "...rest,": false,
		"[...previous, item]": false, "(...rest) => f()": false, "# Keep the existing content if it is there": false,
	} {
		if got := checkText(strings.Repeat("code\n", 50), text, text) != nil; got != want {
			t.Errorf("%q is refused: %t", text, got)
		}
	}
}
