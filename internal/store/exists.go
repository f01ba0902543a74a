package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
)

// Exists reports whether Open has ever set up the database. It creates nothing, and needs no vault.
func Exists(ctx context.Context, o Options) (bool, error) {
	if o.URL == "" {
		_, err := os.Stat(o.File)
		if errors.Is(err, fs.ErrNotExist) {
			return false, nil
		}
		return err == nil, err
	}
	db := &DB{}
	if err := db.connectPostgres(o.URL); err != nil {
		return false, err
	}
	defer db.Close()
	exists, err := value[bool](ctx, Queries{sql: db.readers}, `SELECT to_regclass('job_checkpoints') IS NOT NULL`)
	if err != nil {
		return false, fmt.Errorf("reach the database: %w", err)
	}
	return exists, nil
}
