package vault

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// ReadFile returns the key in a file. Expect fs.ErrNotExist and ErrMalformed.
func ReadFile(path string) (*Vault, error) {
	key, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return New(string(key))
}

// CreateFile writes a key that only its owner can read, unless the file exists. It returns once the key would survive a crash.
func CreateFile(path, key string) error {
	// Linking a finished file means that a process starting beside us never reads half a key.
	draft, err := os.CreateTemp(filepath.Dir(path), ".key-*")
	if err != nil {
		return fmt.Errorf("create the secret key: %w", err)
	}
	defer os.Remove(draft.Name())
	_, err = fmt.Fprintln(draft, key)
	err = errors.Join(err, draft.Sync(), draft.Close())
	if err == nil {
		err = os.Link(draft.Name(), path)
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("write the secret key: %w", err)
	}
	folder, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	_ = folder.Sync() // Not every system can sync a folder.
	return folder.Close()
}
