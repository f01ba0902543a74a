package store

import (
	"context"
	"errors"
	"fmt"

	"flightroom/internal/domain/org"
	"flightroom/internal/store/vault"
)

// LostKeyAdvice ends every error about a key that does not open the database.
const LostKeyAdvice = "If the key is lost for good, run flightroom admin forget-secrets, which drops the stored credentials and keeps everything else"

// ErrWrongKey reports a secret key other than the one that the database was written with.
var ErrWrongKey = errors.New("the secret key is not the one that this database was written with; " +
	"set FLIGHTROOM_SECRET_KEY to the original key, or unset it and have the original secret.key in the data folder, as the variable goes before the file. " + LostKeyAdvice)

// keyCheck names a setting that is sealed with the database's key, and so tells which key that is.
const keyCheck = "key_check"

// adoptKey gives a new database our key, and checks that any other has one of ours.
func (db *DB) adoptKey(ctx context.Context) error {
	return db.Write(ctx, func(ctx context.Context, tx *Tx) error {
		err := tx.exec(ctx, `INSERT INTO settings (name, value) VALUES ($1, $2) ON CONFLICT DO NOTHING`, keyCheck, db.vault.InUse().Seal("", keyCheck))
		if err != nil {
			return err
		}
		return tx.checkKey(ctx)
	})
}

// checkKey puts the database's key in use, or fails with ErrWrongKey.
func (q Queries) checkKey(ctx context.Context) error {
	sealed, err := q.setting(ctx, keyCheck)
	if err != nil {
		return err
	}
	if _, err := q.vault.Open(sealed, keyCheck); err != nil {
		return ErrWrongKey
	}
	return nil
}

// HasKey reports whether the stored credentials are sealed with the key.
func (q Queries) HasKey(ctx context.Context, key *vault.Vault) (bool, error) {
	sealed, err := q.setting(ctx, keyCheck)
	if err != nil {
		return false, err
	}
	_, err = key.Open(sealed, keyCheck)
	return err == nil, nil
}

// checkSealing keeps a server that runs through a rotation from storing anything under the old key.
func (tx *Tx) checkSealing(ctx context.Context) error {
	if tx.sealedWith == nil {
		return nil
	}
	current, err := tx.HasKey(ctx, tx.sealedWith)
	if err != nil || current {
		return err
	}
	if err := tx.checkKey(ctx); err != nil {
		return err
	}
	return errOvertaken // The next try has the new key.
}

// RotateKey seals every stored credential with another key, all or none, and counts them.
func (db *DB) RotateKey(ctx context.Context, next *vault.Vault) (count int, err error) {
	err = db.Write(ctx, func(ctx context.Context, tx *Tx) error {
		err := tx.eachSealed(ctx, func(v sealedValue) error {
			secret, err := tx.vault.Open(v.sealed, v.ownerID)
			if err != nil {
				return err
			}
			if secret != "" {
				count++
			}
			return tx.replaceSealed(ctx, v, next.Seal(secret, v.ownerID))
		})
		if err != nil {
			return err
		}
		return tx.changeKey(ctx, next, "key.rotate", count)
	})
	return count, err
}

func (tx *Tx) changeKey(ctx context.Context, key *vault.Vault, action string, credentials int) error {
	if err := tx.exec(ctx, `UPDATE settings SET value = $2 WHERE name = $1`, keyCheck, key.Seal("", keyCheck)); err != nil {
		return err
	}
	return tx.Audit(ctx, org.Operator().Did(action, "", "secret key", fmt.Sprintf("stored credentials: %d", credentials)))
}

// ForgetSecrets drops the credentials of a database whose key is lost, and gives it the
// key in the options. It names what it dropped, and refuses if that key opens the database.
func ForgetSecrets(ctx context.Context, o Options) (forgotten []string, err error) {
	db, err := open(ctx, o)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	err = db.adoptKey(ctx)
	if err == nil {
		return nil, errors.New("the secret key opens this database, so no credential is lost and none was dropped; to change the key, run admin rotate-key")
	}
	if !errors.Is(err, ErrWrongKey) {
		return nil, err
	}
	err = db.Write(ctx, func(ctx context.Context, tx *Tx) error {
		err := tx.eachSealed(ctx, func(v sealedValue) error {
			blank := o.Vault.Seal("", v.ownerID)
			if len(v.sealed) > len(blank) {
				forgotten = append(forgotten, v.called)
			}
			if v.essential {
				return tx.deleteSealed(ctx, v)
			}
			return tx.replaceSealed(ctx, v, blank)
		})
		if err != nil {
			return err
		}
		return tx.changeKey(ctx, o.Vault, "key.forget", len(forgotten))
	})
	return forgotten, err
}
