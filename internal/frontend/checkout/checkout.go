// Package checkout reads which repository and branch a folder is a clone of. It reads
// git's own files and no object, changes nothing, and neither starts git nor calls a host.
package checkout

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"flightroom/internal/limits"
)

// ErrNone is the answer for a folder that is in no checkout.
var ErrNone = errors.New("this folder is in no git checkout")

// Checkout is a clone, or one of its worktrees, as seen from a folder in it.
type Checkout struct {
	// Folder is the way from the checkout's root to that folder, with forward slashes. At the root it is ".".
	Folder string
	// Branch is empty while none is checked out.
	Branch string
	// Remotes has the likeliest first: the branch's own, then origin.
	Remotes []Remote
}

// Remote is one of a checkout's remotes.
type Remote struct {
	Name string
	// URL holds no credential.
	URL string
	// Branch is what the checked-out branch is called there. It is empty if that was never pushed.
	Branch string
	// Differs reports that the two were at different commits at the last fetch or push.
	Differs bool
}

// Read finds the checkout around a folder. Home, which may be empty, is where the user's settings for git and SSH are.
func Read(folder, home string) (Checkout, error) {
	folder, err := filepath.EvalSymlinks(folder)
	if err != nil {
		return Checkout{}, err
	}
	root, err := findRoot(folder)
	if err != nil {
		return Checkout{}, err
	}
	own, shared, err := gitFolders(root)
	if err != nil {
		return Checkout{}, err
	}
	way, err := filepath.Rel(root, folder)
	if err != nil {
		return Checkout{}, err
	}
	branch, err := checkedOut(own)
	if err != nil {
		return Checkout{}, err
	}
	remotes, err := readRemotes(shared, home, branch)
	return Checkout{Folder: filepath.ToSlash(way), Branch: branch, Remotes: remotes}, err
}

func findRoot(folder string) (string, error) {
	for {
		if _, err := os.Stat(filepath.Join(folder, ".git")); err == nil {
			return folder, nil
		}
		parent := filepath.Dir(folder)
		if parent == folder {
			return "", ErrNone
		}
		folder = parent
	}
}

// gitFolders returns where HEAD is, and where the settings and branches are. In a worktree the two differ.
func gitFolders(root string) (own, shared string, err error) {
	own = filepath.Join(root, ".git")
	info, err := os.Stat(own)
	if err != nil {
		return "", "", err
	}
	if !info.IsDir() {
		pointer, err := readText(own)
		if err != nil {
			return "", "", err
		}
		own = from(root, strings.TrimPrefix(pointer, "gitdir: "))
	}
	common, err := readText(filepath.Join(own, "commondir"))
	return own, from(own, common), err
}

func from(folder, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(folder, path)
}

func checkedOut(gitFolder string) (string, error) {
	head, err := readText(filepath.Join(gitFolder, "HEAD"))
	if err != nil {
		return "", err
	}
	branch, onBranch := strings.CutPrefix(head, "ref: refs/heads/")
	switch {
	case head == "":
		return "", ErrNone
	case !onBranch:
		return "", nil
	case branch == ".invalid":
		return "", errors.New("it keeps its branches in the reftable format")
	}
	return branch, nil
}

// tip returns the commit that a full ref names, or "".
func tip(gitFolder, ref string) (string, error) {
	loose, err := readText(filepath.Join(gitFolder, filepath.FromSlash(ref)))
	if loose != "" || err != nil {
		return loose, err
	}
	packed, err := readText(filepath.Join(gitFolder, "packed-refs"))
	for line := range strings.Lines(packed) {
		if commit, found := strings.CutSuffix(strings.TrimSpace(line), " "+ref); found {
			return commit, nil
		}
	}
	return "", err
}

// readText returns "" where there is no such file.
func readText(path string) (string, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrPermission):
		return "", err
	case err != nil || !info.Mode().IsRegular():
		return "", nil //nolint:nilerr // The name is missing, or leads through a file.
	case info.Size() > limits.CheckoutFileBytes:
		return "", fmt.Errorf("%s is larger than %d MiB", path, limits.CheckoutFileBytes/limits.MiB)
	}
	content, err := os.ReadFile(path)
	return strings.TrimSpace(strings.TrimPrefix(string(content), "\uFEFF")), err
}
