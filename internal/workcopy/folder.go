package workcopy

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"flightroom/internal/domain/fault"
	"flightroom/internal/workcopy/packstore"
)

const (
	clonePrefix = "clone-"
	// markerName is the file that makes a folder ours to delete. Its time is
	// when the clone was last used.
	markerName = "flightroom-clone.json"
)

// marker says whose clone a folder is.
type marker struct {
	Key string `json:"key"`
	// Address is a digest of the repository's URL.
	Address string `json:"address"`
}

func markerOf(remote Remote) marker {
	return marker{Key: remote.Key, Address: fmt.Sprintf("%x", sha256.Sum256([]byte(remote.URL)))}
}

// PrepareFolder creates the folder for clones and returns its real path. It
// refuses the root and a home folder.
func PrepareFolder(folder string) (string, error) {
	if folder == "" {
		return "", fault.New(fault.Invalid, "No folder is set for clones. Set REPOSITORIES_FOLDER.")
	}
	folder, err := filepath.Abs(folder)
	if err != nil {
		return "", fmt.Errorf("find the clone folder: %w", err)
	}
	if resolved, err := filepath.EvalSymlinks(folder); err == nil {
		folder = resolved
	}
	if isRootOrHome(folder) {
		return "", fault.New(fault.Invalid, "Clones cannot be kept in the root folder or a home folder. Set REPOSITORIES_FOLDER to a folder of their own.")
	}
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return "", fmt.Errorf("make the clone folder: %w", err)
	}
	return folder, nil
}

func isRootOrHome(folder string) bool {
	home, _ := os.UserHomeDir()
	if resolved, err := filepath.EvalSymlinks(home); err == nil {
		home = resolved
	}
	homes := []string{"/home", "/Users"}
	parent := filepath.Dir(folder)
	return folder == parent || strings.EqualFold(folder, home) || folder == "/root" ||
		slices.Contains(homes, folder) || slices.Contains(homes, parent)
}

// findClones lists the marked folders, and deletes those whose marker is unreadable.
func findClones(root string) ([]*clone, error) {
	entries, err := os.ReadDir(root)
	if err != nil {
		return nil, fmt.Errorf("list the clone folder: %w", err)
	}
	var clones []*clone
	for _, entry := range entries {
		folder := filepath.Join(root, entry.Name())
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), clonePrefix) || !isMarked(folder) {
			continue
		}
		if found, err := readClone(folder); err == nil {
			clones = append(clones, found)
		} else if err := deleteClone(folder); err != nil {
			return nil, fmt.Errorf("delete a damaged clone: %w", err)
		}
	}
	return clones, nil
}

func readClone(folder string) (*clone, error) {
	cl := &clone{folder: folder}
	path := filepath.Join(folder, markerName)
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(text, &cl.marker); err != nil {
		return nil, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	cl.used = info.ModTime()
	cl.bytes, err = packstore.Tidy(folder)
	return cl, err
}

func newFolderName(root string) string {
	return filepath.Join(root, clonePrefix+strings.ToLower(rand.Text()))
}

func makeCloneFolder(root string, m marker) (string, error) {
	text, err := json.Marshal(m)
	if err != nil {
		return "", err
	}
	folder := newFolderName(root)
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return "", err
	}
	if err := os.WriteFile(filepath.Join(folder, markerName), text, 0o600); err != nil {
		return "", errors.Join(err, os.RemoveAll(folder))
	}
	return folder, nil
}

func isMarked(folder string) bool {
	info, err := os.Lstat(filepath.Join(folder, markerName))
	return err == nil && info.Mode().IsRegular()
}

// deleteClone deletes the marker last, so that a crash leaves a folder that is still ours.
func deleteClone(folder string) error {
	entries, err := os.ReadDir(folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, entry := range entries {
		if entry.Name() != markerName {
			if err := os.RemoveAll(filepath.Join(folder, entry.Name())); err != nil {
				return err
			}
		}
	}
	return os.RemoveAll(folder)
}
