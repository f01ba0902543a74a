package pathguard

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"flightroom/internal/domain/change"
)

func TestLineEndingsAreStoredAsGitAddStoresThem(t *testing.T) {
	random := rand.New(rand.NewPCG(15, 5))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	content := func() string { return pick("a\r\nb\r\n", "a\r\nb\n", "c\n", "a\rb\r\n", "a\x01\r\n", "a\r\n\x1a") }
	word := func() string {
		return pick("", "", "text", "text=auto", "-text", "!text", "eol=lf", "eol=crlf", "binary", "crlf", "-crlf", "crlf=input")
	}
	dir, attributes := t.TempDir(), ""
	stored, written := map[string]string{}, map[string]string{}
	for i := range 400 {
		name := fmt.Sprint("f", i)
		attributes += fmt.Sprintf("%s %s %s\n%[1]s %[4]s\n", name, word(), word(), word())
		written[name] = content()
		if i%2 == 0 {
			stored[name] = content()
		}
	}
	add := func(files map[string]string) {
		var err error
		for name, content := range files {
			err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
		}
		if err != nil {
			t.Fatal(err)
		}
		git(t, dir, nil, "-c", "core.safecrlf=false", "add", "-A")
	}
	git(t, dir, nil, "init", "-q")
	add(stored)
	// git takes a file for unchanged if its size and time are.
	for name := range stored {
		written[name] = "longer than before\r\n" + written[name]
	}
	written[".gitattributes"] = attributes
	add(written)
	converted := 0
	for line := range strings.Lines(git(t, dir, nil, "ls-files", "-s")) {
		fields := strings.Fields(line)
		name := fields[3]
		got, err := AsStored(tree{".gitattributes": attributes}, name, []byte(written[name]), []byte(stored[name]))
		if err != nil || change.NewVersion(change.Regular, got).Hash != fields[1] {
			t.Errorf("%s: %q over %q is stored as %q, and git differs (%v)", name, written[name], stored[name], got, err)
		}
		if string(got) != written[name] {
			converted++
		}
	}
	if converted < 50 {
		t.Errorf("only %d files were converted, too few to show anything", converted)
	}
}
