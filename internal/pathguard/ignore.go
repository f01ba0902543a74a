package pathguard

import (
	"bytes"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/git-pkgs/gitignore"

	"flightroom/internal/change"
)

// CheckInTree returns the guard that a repository's own .gitignore and
// .gitattributes files put on a path. Give it the base commit, so that editing
// those files lifts nothing.
func CheckInTree(base Tree, name string) (Verdict, error) {
	ignore, lfs := gitignore.New(""), false
	for _, folder := range ancestors(name) {
		patterns, err := readRules(base, path.Join(folder, ".gitignore"))
		if err != nil {
			return Verdict{}, err
		}
		ignore.AddPatterns(patterns, folder)
		attributes, err := readRules(base, path.Join(folder, ".gitattributes"))
		if err != nil {
			return Verdict{}, err
		}
		lfs = usesLFS(attributes, strings.TrimPrefix(name[len(folder):], "/"), lfs)
	}
	switch {
	case ignore.MatchPath(name, false):
		return Verdict{ReadOnly, "ignored by git"}, nil
	case lfs:
		return Verdict{ReadOnly, "stored in Git LFS"}, nil
	}
	return Verdict{}, nil
}

// ancestors lists the folders above a path, from the root down.
func ancestors(name string) []string {
	var folders []string
	for name != "" {
		name = Parent(name)
		folders = append(folders, name)
	}
	slices.Reverse(folders)
	return folders
}

// readRules reads as git does, which skips a BOM and follows no link here.
func readRules(tree Tree, name string) ([]byte, error) {
	entry, err := tree.Stat(name)
	if err != nil || entry.Mode != change.Regular && entry.Mode != change.Executable {
		return nil, err
	}
	content, err := tree.Read(name)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", name, err)
	}
	return bytes.TrimPrefix(content, []byte("\uFEFF")), nil
}

var attributeLine = regexp.MustCompile(`^\s*("(?:[^"\\]|\\.)*"|[^#\s]\S*)\s(.*)`)

// usesLFS applies one .gitattributes file to what the folders above it decided.
func usesLFS(attributes []byte, relative string, lfs bool) bool {
	for line := range bytes.Lines(attributes) {
		if !bytes.Contains(line, []byte("filter")) {
			continue
		}
		parts := attributeLine.FindStringSubmatch(string(line))
		if parts == nil || !attributePatternMatches(parts[1], relative) {
			continue
		}
		for attribute := range strings.FieldsSeq(parts[2]) {
			if name, _, _ := strings.Cut(strings.TrimLeft(attribute, "-!"), "="); name == "filter" {
				lfs = attribute == "filter=lfs"
			}
		}
	}
	return lfs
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
