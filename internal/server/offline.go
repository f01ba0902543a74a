package server

import (
	"context"
	"log/slog"

	"flightroom/internal/accounts/admin"
	"flightroom/internal/server/config"
	"flightroom/internal/store"
)

// Offline is the database without a server, for commands that run beside one or in its absence.
type Offline struct {
	Config config.Config
	DB     *store.DB
	// Admin can manage users, and nothing that needs a host.
	Admin *admin.Service
}

// OpenOffline opens the database, or fails with ErrNoDatabase. The caller closes DB.
func OpenOffline(ctx context.Context, c config.Config, log *slog.Logger) (*Offline, error) {
	if err := needDatabase(ctx, c); err != nil {
		return nil, err
	}
	db, err := OpenDatabase(ctx, c, log)
	if err != nil {
		return nil, err
	}
	return &Offline{Config: c, DB: db, Admin: &admin.Service{DB: db, Log: log}}, nil
}
