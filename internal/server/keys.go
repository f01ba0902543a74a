package server

import (
	"cmp"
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

func keyPath(c config.Config) string { return filepath.Join(c.DataDir, KeyFile) }

// nextKeyPath holds the new key while a rotation is under way, so that at every moment a file holds the database's key.
func nextKeyPath(c config.Config) string { return keyPath(c) + ".new" }

// KeyPlace says where the configured key is kept.
func KeyPlace(c config.Config) string {
	if c.SecretKey != "" {
		return "FLIGHTROOM_SECRET_KEY"
	}
	return keyPath(c)
}

// readKey returns the configured key. It makes one only along with a new database, as no new key opens an old one.
func readKey(c config.Config) (*vault.Vault, error) {
	if c.SecretKey != "" {
		return parseKey("FLIGHTROOM_SECRET_KEY", string(c.SecretKey))
	}
	if _, err := os.Stat(databasePath(c)); errors.Is(err, fs.ErrNotExist) {
		if err := vault.CreateFile(keyPath(c), vault.NewKey()); err != nil {
			return nil, err
		}
	}
	key, err := vault.ReadFile(keyPath(c))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("the secret key is missing: put %s back, or set FLIGHTROOM_SECRET_KEY to the key that the database was written with. %s", keyPath(c), store.LostKeyAdvice)
	case errors.Is(err, vault.ErrMalformed):
		return nil, fmt.Errorf("%s is empty or damaged: put the original file back. %s", keyPath(c), store.LostKeyAdvice)
	}
	return key, err
}

func parseKey(setting, text string) (*vault.Vault, error) {
	key, err := vault.New(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", setting, err)
	}
	return key, nil
}

// spareKeys returns what finds the keys that a rotation may have moved the database to.
func spareKeys(c config.Config) (func() []*vault.Vault, error) {
	if c.SecretKey == "" {
		return func() (keys []*vault.Vault) {
			// In this order, a key that is renamed meanwhile is still found.
			for _, path := range []string{nextKeyPath(c), keyPath(c)} {
				if key, err := vault.ReadFile(path); err == nil {
					keys = append(keys, key)
				}
			}
			return keys
		}, nil
	}
	if c.NewSecretKey == "" {
		return func() []*vault.Vault { return nil }, nil
	}
	next, err := parseKey("FLIGHTROOM_NEW_SECRET_KEY", string(c.NewSecretKey))
	return func() []*vault.Vault { return []*vault.Vault{next} }, err
}

// settleKeyFile ends a rotation of a generated key, wherever that stopped: the
// new key takes the old one's place if the database has it, and is deleted otherwise. Call it within db.Alone.
func settleKeyFile(ctx context.Context, c config.Config, db *store.DB) error {
	next, err := vault.ReadFile(nextKeyPath(c))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("%s: %w", nextKeyPath(c), err)
	}
	rotated, err := db.HasKey(ctx, next)
	if err != nil {
		return err
	}
	if rotated {
		return os.Rename(nextKeyPath(c), keyPath(c))
	}
	return os.Remove(nextKeyPath(c))
}

// RotateKey seals the stored credentials with FLIGHTROOM_NEW_SECRET_KEY or, where the key is a
// generated one, by default with another such. It counts them, and is safe to interrupt and to repeat.
func (o *Offline) RotateKey(ctx context.Context) (count int, err error) {
	c := o.Config
	switch {
	case c.SecretKey != "" && c.NewSecretKey == "":
		return 0, errors.New("set FLIGHTROOM_NEW_SECRET_KEY beside FLIGHTROOM_SECRET_KEY, and keep the new key somewhere safe first; make one with: openssl rand -base64 32")
	case c.SecretKey != "" && c.NewSecretKey == c.SecretKey:
		return 0, errors.New("FLIGHTROOM_NEW_SECRET_KEY is the same as FLIGHTROOM_SECRET_KEY; make a new one with: openssl rand -base64 32")
	}
	text := cmp.Or(string(c.NewSecretKey), vault.NewKey())
	next, err := parseKey("FLIGHTROOM_NEW_SECRET_KEY", text)
	if err != nil {
		return 0, err
	}
	if c.SecretKey != "" {
		return o.DB.RotateKey(ctx, next)
	}
	// An interrupt must not let go of the lock before the files are in order.
	err = o.DB.Alone(context.WithoutCancel(ctx), func(ctx context.Context) error {
		if err := settleKeyFile(ctx, c, o.DB); err != nil {
			return err
		}
		if err := vault.CreateFile(nextKeyPath(c), text); err != nil {
			return err
		}
		if count, err = o.DB.RotateKey(ctx, next); err != nil {
			return err
		}
		return settleKeyFile(ctx, c, o.DB)
	})
	return count, err
}

// ForgetSecrets is store.ForgetSecrets with the configured key. It generates one in place of a file that is missing or damaged.
func ForgetSecrets(ctx context.Context, c config.Config, log *slog.Logger) ([]string, error) {
	if err := needDatabase(ctx, c); err != nil {
		return nil, err
	}
	if c.SecretKey == "" {
		if err := replaceLostKeyFile(c); err != nil {
			return nil, err
		}
	}
	options, err := storeOptions(c, log)
	if err != nil {
		return nil, err
	}
	return store.ForgetSecrets(ctx, options)
}

func replaceLostKeyFile(c config.Config) error {
	if _, err := vault.ReadFile(keyPath(c)); errors.Is(err, vault.ErrMalformed) {
		if err := os.Rename(keyPath(c), keyPath(c)+".damaged"); err != nil {
			return err
		}
	}
	return vault.CreateFile(keyPath(c), vault.NewKey())
}
