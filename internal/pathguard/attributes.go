package pathguard

import (
	"bytes"
	"path"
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
		a.macros = map[string][]string{"binary": {"-diff", "-merge", "-text"}}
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

// attributesOf reads the .gitattributes files above a path.
func attributesOf(tree Tree, name string) (*attributes, error) {
	a := &attributes{}
	for _, folder := range ancestors(name) {
		lines, err := readRules(tree, path.Join(folder, ".gitattributes"))
		if err != nil {
			return nil, err
		}
		a.add(lines, strings.TrimPrefix(name[len(folder):], "/"), folder == "")
	}
	return a, nil
}

// The states of an attribute that has no value, in the words of git check-attr.
const (
	set   = "set"
	unset = "unset"
)

// state returns an attribute's value, set, unset, or "" if nothing is said of it.
// It reads from the end as git does: the first word on an attribute settles it,
// and a macro that is set stands for its attributes in that place.
func (a *attributes) state(attribute string) string {
	settled := map[string]bool{}
	for left := slices.Clone(a.given); len(left) > 0; {
		word := left[len(left)-1]
		left = left[:len(left)-1]
		name, value, hasValue := strings.Cut(strings.TrimLeft(word, "-!"), "=")
		switch {
		case name != attribute:
			if !settled[name] {
				left = append(left, a.macros[word]...)
			}
			settled[name] = true
		case word[0] == '!':
			return ""
		case word[0] == '-':
			return unset
		case hasValue:
			return value
		default:
			return set
		}
	}
	return ""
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
