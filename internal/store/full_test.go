package store

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"strings"
	"testing"

	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/store/vault"
)

// SQLite reports a database at its page limit just as it does a full disk.
func TestAFullDiskIsNamedAndHeals(t *testing.T) {
	log := slog.New(slog.DiscardHandler)
	sealer, _ := vault.New(vault.NewKey())
	db, err := Open(t.Context(), Options{File: filepath.Join(t.TempDir(), "db"), Vault: sealer, Log: log})
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	writeWith := func(pages string) error {
		if _, err := db.writers.ExecContext(t.Context(), "PRAGMA max_page_count = "+pages); err != nil {
			t.Fatal(err)
		}
		return db.Write(t.Context(), func(ctx context.Context, tx *Tx) error {
			return tx.Audit(ctx, org.AuditEntry{Detail: strings.Repeat("x", 1<<20)})
		})
	}
	if err := writeWith("1"); err == nil || fault.Public(log, err).Reason != "disk_full" {
		t.Errorf("with no room: %v", err)
	}
	for range 2 {
		if err := db.probe(t.Context()); !errors.Is(err, fault.ErrDiskFull) {
			t.Errorf("the probe, with no room: %v", err)
		}
	}
	if err := errors.Join(writeWith("1000000"), db.Ready(t.Context())); err != nil {
		t.Errorf("with room: %v", err)
	}
}
