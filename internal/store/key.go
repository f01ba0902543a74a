package store

import (
	"context"
	"errors"
)

// ErrWrongKey reports a secret key other than the one that the database was written with.
var ErrWrongKey = errors.New("the secret key is not the one that this database was written with; " +
	"set FLIGHTROOM_SECRET_KEY to the original key, or put the original secret.key back in the data folder")

const keyCheck = "key_check"

func (db *DB) checkKey(ctx context.Context) error {
	return db.Write(ctx, func(ctx context.Context, tx *Tx) error {
		if err := tx.exec(ctx, `INSERT INTO settings (name, value) VALUES ($1, $2) ON CONFLICT DO NOTHING`, keyCheck, db.vault.Seal("", keyCheck)); err != nil {
			return err
		}
		sealed, err := tx.setting(ctx, keyCheck)
		if err != nil {
			return err
		}
		if _, err := db.vault.Open(sealed, keyCheck); err != nil {
			return ErrWrongKey
		}
		return nil
	})
}
