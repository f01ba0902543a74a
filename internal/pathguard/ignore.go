package pathguard

import (
	"bytes"
	"fmt"
	"path"
	"slices"

	"github.com/git-pkgs/gitignore"

	"flightroom/internal/domain/change"
)

// CheckInTree returns the guard that a repository's own .gitignore and
// .gitattributes files put on a path. Give it the base commit, so that editing
// those files lifts nothing.
func CheckInTree(base Tree, name string) (Verdict, error) {
	attributes, err := attributesOf(base, name)
	if err != nil {
		return Verdict{}, err
	}
	ignored, err := matchesIgnoreRule(base, name)
	if err != nil {
		return Verdict{}, err
	}
	entry, err := base.Stat(name)
	// git check-ignore reports no file that is tracked.
	isTracked := entry.Mode != change.Absent && entry.Mode != change.Folder
	switch {
	case ignored && !isTracked:
		return Verdict{ReadOnly, "ignored by git"}, err
	case attributes.state("filter") == "lfs":
		return Verdict{ReadOnly, "stored in Git LFS"}, err
	case ignored:
		return Verdict{AsksFirst, "tracked although it matches an ignore rule"}, err
	}
	return Verdict{}, err
}

func matchesIgnoreRule(base Tree, name string) (bool, error) {
	ignore := gitignore.New("")
	for _, folder := range ancestors(name) {
		patterns, err := readRules(base, path.Join(folder, ".gitignore"))
		if err != nil {
			return false, err
		}
		ignore.AddPatterns(patterns, folder)
	}
	return ignore.MatchPath(name, false), nil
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
