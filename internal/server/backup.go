package server

import (
	"context"
	"errors"

	"flightroom/internal/server/config"
	"flightroom/internal/store"
)

// Backup is store.Backup for the configured database, whether or not a server runs on it.
func Backup(ctx context.Context, c config.Config, target string) error {
	if c.DatabaseURL != "" {
		return errors.New("this command copies SQLite, and DATABASE_URL names PostgreSQL; use pg_dump, and keep FLIGHTROOM_SECRET_KEY too")
	}
	if err := needDatabase(ctx, c); err != nil {
		return err
	}
	return store.Backup(ctx, databasePath(c), target)
}
