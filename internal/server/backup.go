package server

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"flightroom/internal/config"
	"flightroom/internal/store"
)

// Backup is store.Backup for the configured database, whether or not a server runs on it.
func Backup(ctx context.Context, c config.Config, target string) error {
	if c.DatabaseURL != "" {
		return errors.New("this command copies SQLite, and DATABASE_URL names PostgreSQL; use pg_dump, and keep FLIGHTROOM_SECRET_KEY too")
	}
	file := filepath.Join(c.DataDir, DatabaseFile)
	if _, err := os.Stat(file); errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("there is no database at %s; set FLIGHTROOM_DATA_DIR as the server has it", file)
	}
	return store.Backup(ctx, file, target)
}
