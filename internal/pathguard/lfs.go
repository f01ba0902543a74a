package pathguard

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/git-pkgs/gitignore"
)

// attributes is what the .gitattributes files above one path say about it.
type attributes struct {
	// given lists the attributes of the matching lines. The last counts most.
	given  []string
	macros map[string][]string
}

var attributeLine = regexp.MustCompile(`^\s*("(?:[^"\\]|\\.)*"|[^#\s]\S*)(.*)`)

// add takes the next file on the way down. Only the root's may define macros.
func (a *attributes) add(file []byte, relative string, root bool) {
	if root {
		a.macros = map[string][]string{}
	}
	for line := range bytes.Lines(file) {
		parts := attributeLine.FindStringSubmatch(string(line))
		if parts == nil {
			continue
		}
		if macro, defines := strings.CutPrefix(parts[1], "[attr]"); defines && root {
			a.macros[macro] = strings.Fields(parts[2])
		} else if !defines && attributePatternMatches(parts[1], relative) {
			a.given = append(a.given, strings.Fields(parts[2])...)
		}
	}
}

// useLFS reads from the end as git does: the first word on an attribute
// settles it, and a macro that is set stands for its attributes in that place.
func (a *attributes) useLFS() bool {
	settled := map[string]bool{}
	for left := slices.Clone(a.given); len(left) > 0; {
		word := left[len(left)-1]
		left = left[:len(left)-1]
		name, _, _ := strings.Cut(strings.TrimLeft(word, "-!"), "=")
		if name == "filter" {
			return word == "filter=lfs"
		}
		if !settled[name] {
			settled[name], left = true, append(left, a.macros[word]...)
		}
	}
	return false
}

func attributePatternMatches(pattern, relative string) bool {
	if unquoted, err := strconv.Unquote(pattern); err == nil {
		pattern = unquoted
	}
	matcher := gitignore.New("")
	// Unlike an ignore pattern, one that names a folder says nothing of what is in it.
	matcher.AddPatterns([]byte(pattern+"\n!*/\n"), "")
	return matcher.MatchPath(relative, false)
}

// IsLFSPointer reports whether content stands in for a file kept in Git LFS.
func IsLFSPointer(content []byte) bool {
	return len(content) < 1024 && bytes.HasPrefix(content, []byte("version https://git-lfs.github.com/spec/"))
}
