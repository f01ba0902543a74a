package pathguard

import (
	"bytes"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/git-pkgs/gitignore"

	"flightroom/internal/change"
)

// CheckInTree returns the guard that a repository's own .gitignore and
// .gitattributes files put on a path. Give it the base commit, so that editing
// those files lifts nothing.
func CheckInTree(base Tree, name string) (Verdict, error) {
	ignore, attributes := gitignore.New(""), attributes{}
	for _, folder := range ancestors(name) {
		patterns, err := readRules(base, path.Join(folder, ".gitignore"))
		if err != nil {
			return Verdict{}, err
		}
		ignore.AddPatterns(patterns, folder)
		lines, err := readRules(base, path.Join(folder, ".gitattributes"))
		if err != nil {
			return Verdict{}, err
		}
		attributes.add(lines, strings.TrimPrefix(name[len(folder):], "/"), folder == "")
	}
	switch {
	case ignore.MatchPath(name, false):
		return Verdict{ReadOnly, "ignored by git"}, nil
	case attributes.useLFS():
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
