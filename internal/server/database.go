package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"

	"flightroom/internal/server/config"
	"flightroom/internal/store"
)

// The files in the data folder.
const (
	DatabaseFile = "flightroom.db"
	KeyFile      = "secret.key"
)

func databasePath(c config.Config) string { return filepath.Join(c.DataDir, DatabaseFile) }

// needDatabase fails unless Flightroom has run on the configured database. It
// creates nothing, so that a mistyped setting cannot pass for the server's.
func needDatabase(ctx context.Context, c config.Config) error {
	file := databasePath(c)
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
	options, err := storeOptions(c, log)
	if err != nil {
		return nil, err
	}
	db, err := store.Open(ctx, options)
	if err != nil || c.SecretKey != "" {
		return db, err
	}
	if err := db.Alone(ctx, func(ctx context.Context) error { return settleKeyFile(ctx, c, db) }); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

func storeOptions(c config.Config, log *slog.Logger) (store.Options, error) {
	if c.DatabaseURL == "" {
		if err := os.MkdirAll(c.DataDir, 0o700); err != nil {
			return store.Options{}, fmt.Errorf("create FLIGHTROOM_DATA_DIR: %w", err)
		}
	}
	key, err := readKey(c)
	if err != nil {
		return store.Options{}, err
	}
	spares, err := spareKeys(c)
	return store.Options{URL: string(c.DatabaseURL), File: databasePath(c), Vault: key, Spares: spares, Log: log}, err
}

// CopyDatabase is store.DB.CopyTo for the SQLite database in the data folder.
func CopyDatabase(ctx context.Context, c config.Config, address string, log *slog.Logger) (store.Copied, error) {
	if !config.IsPostgres(address) {
		return store.Copied{}, errors.New("the address to copy to looks like postgres://user:password@host:5432/name")
	}
	if c.DatabaseURL != "" && string(c.DatabaseURL) != address {
		return store.Copied{}, errors.New("this command copies from SQLite, and DATABASE_URL names another PostgreSQL; unset it, or use pg_dump to copy that one")
	}
	c.DatabaseURL = ""
	source, err := OpenOffline(ctx, c, log)
	if err != nil {
		return store.Copied{}, err
	}
	defer source.DB.Close()
	return source.DB.CopyTo(ctx, address)
}
