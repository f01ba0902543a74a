package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// Backup copies a SQLite database, as it is at one moment, to a new file that
// only its owner can read. A running server is not held up. The database is
// neither created nor migrated, so any version may back up any other's. If the
// target exists, the error is an fs.ErrExist.
func Backup(ctx context.Context, file, target string) error {
	source, err := sql.Open("sqlite", sqliteName(file)+"&mode=rw")
	if err != nil {
		return fmt.Errorf("open the database: %w", err)
	}
	defer source.Close()
	if err := needData(ctx, source, file); err != nil {
		return err
	}
	// SQLite would read a relative name that starts with "file:" as an address.
	if target, err = filepath.Abs(target); err != nil {
		return err
	}
	reserved, err := os.OpenFile(target, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = source.ExecContext(ctx, `VACUUM INTO $1`, target)
	err = errors.Join(err, reserved.Sync(), reserved.Close())
	if err != nil {
		return errors.Join(fmt.Errorf("copy the database: %w", err), os.Remove(target))
	}
	return nil
}
