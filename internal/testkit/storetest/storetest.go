// Package storetest gives tests a real database of either kind.
package storetest

import (
	"context"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"github.com/jackc/pgx/v5"

	"flightroom/internal/domain/org"
	"flightroom/internal/store"
	"flightroom/internal/store/vault"
	"flightroom/internal/testkit/realpart"
)

// PostgresURL returns the address of a new, empty database on the server that
// FLIGHTROOM_TEST_POSTGRES names. Without one the test is skipped.
func PostgresURL(tb testing.TB) string {
	tb.Helper()
	server := os.Getenv("FLIGHTROOM_TEST_POSTGRES")
	if server == "" {
		realpart.Missing(tb, "FLIGHTROOM_TEST_POSTGRES names no PostgreSQL server")
	}
	address, err := url.Parse(server)
	if err != nil {
		tb.Fatal(err)
	}
	name := "test_" + org.NewID()
	run := func(statement string) {
		ctx := context.WithoutCancel(tb.Context())
		conn, err := pgx.Connect(ctx, server)
		if err != nil {
			tb.Fatal(err)
		}
		defer conn.Close(ctx)
		if _, err := conn.Exec(ctx, statement); err != nil {
			tb.Fatal(err)
		}
	}
	run("CREATE DATABASE " + name)
	tb.Cleanup(func() { run("DROP DATABASE " + name + " WITH (FORCE)") })
	address.Path = "/" + name
	return address.String()
}

// EachOptions runs a test once for a new database of each kind, in parallel.
func EachOptions(t *testing.T, test func(*testing.T, store.Options)) {
	t.Helper()
	t.Run("sqlite", func(t *testing.T) {
		t.Parallel()
		test(t, SQLite(t))
	})
	t.Run("postgres", func(t *testing.T) {
		t.Parallel()
		options := SQLite(t)
		options.URL = PostgresURL(t)
		test(t, options)
	})
}

// Each is EachOptions with the database open.
func Each(t *testing.T, test func(*testing.T, *store.DB)) {
	t.Helper()
	EachOptions(t, func(t *testing.T, options store.Options) { test(t, Open(t, options)) })
}

// SQLite returns the options for a new SQLite database with a key of its own.
func SQLite(tb testing.TB) store.Options {
	tb.Helper()
	sealer, err := vault.New(vault.NewKey())
	if err != nil {
		tb.Fatal(err)
	}
	return store.Options{File: filepath.Join(tb.TempDir(), "test.db"), Vault: sealer, Log: slog.New(slog.DiscardHandler)}
}

// Open opens a database until the test ends.
func Open(tb testing.TB, options store.Options) *store.DB {
	tb.Helper()
	db, err := store.Open(tb.Context(), options)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = db.Close() })
	return db
}
