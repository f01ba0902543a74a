package server

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"

	"flightroom/internal/server/config"
	"flightroom/internal/store"
	"flightroom/internal/store/vault"
)

// The files in the data folder.
const (
	DatabaseFile = "flightroom.db"
	KeyFile      = "secret.key"
)

// needDatabase fails unless Flightroom has run on the configured database. It
// creates nothing, so that a mistyped setting cannot pass for the server's.
func needDatabase(ctx context.Context, c config.Config) error {
	file := filepath.Join(c.DataDir, DatabaseFile)
	exists, err := store.Exists(ctx, store.Options{URL: string(c.DatabaseURL), File: file})
	switch {
	case err != nil || exists:
		return err
	case c.DatabaseURL != "":
		return fmt.Errorf("%w at DATABASE_URL; set it as the server has it", ErrNoDatabase)
	}
	return fmt.Errorf("%w at %s; set FLIGHTROOM_DATA_DIR as the server has it", ErrNoDatabase, file)
}

// ErrNoDatabase reports that no server has run with these settings.
var ErrNoDatabase = errors.New("there is no database")

// OpenDatabase opens or creates the configured database, whether or not a server runs on it.
func OpenDatabase(ctx context.Context, c config.Config, log *slog.Logger) (*store.DB, error) {
	key := string(c.SecretKey)
	if c.DatabaseURL == "" {
		if err := os.MkdirAll(c.DataDir, 0o700); err != nil {
			return nil, fmt.Errorf("create FLIGHTROOM_DATA_DIR: %w", err)
		}
	}
	if key == "" {
		var err error
		if key, err = generatedKey(c.DataDir); err != nil {
			return nil, err
		}
	}
	sealer, err := vault.New(key)
	if err != nil {
		return nil, fmt.Errorf("FLIGHTROOM_SECRET_KEY: %w", err)
	}
	return store.Open(ctx, store.Options{URL: string(c.DatabaseURL), File: filepath.Join(c.DataDir, DatabaseFile), Vault: sealer, Log: log})
}

// generatedKey makes a key only along with a new database, as no new key opens an old one.
func generatedKey(dataDir string) (string, error) {
	path := filepath.Join(dataDir, KeyFile)
	if _, err := os.Stat(filepath.Join(dataDir, DatabaseFile)); errors.Is(err, fs.ErrNotExist) {
		if err := vault.CreateKeyFile(path); err != nil {
			return "", err
		}
	}
	key, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("the secret key is missing: put %s back, or set FLIGHTROOM_SECRET_KEY to the key that the database was written with", path)
	}
	return string(key), err
}
