package diffview

import (
	"path"
	"testing"

	"github.com/alecthomas/chroma/v2/lexers"
)

func TestTheIndexFindsWhatChromaWould(t *testing.T) {
	for _, file := range []string{"a/b.go", "a.h", "notes.txt", "CMakeLists.txt", "Makefile", "a.go.orig", "a.c++", "a.unknown", ".bashrc"} {
		if got, want := lexerFor(file), lexers.Match(path.Base(file)); got != want {
			t.Errorf("%s has the lexer %v, want %v", file, got, want)
		}
	}
}
