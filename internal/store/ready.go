package store

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"flightroom/internal/domain/fault"
	"flightroom/internal/limits"
)

// probeSetting holds whatever Ready last wrote.
const probeSetting = "probe"

// readiness is the outcome of the latest probe.
type readiness struct {
	at  time.Time
	err error
}

// Ready fails unless the database takes a write, and has a key that we hold.
// However many ask, it tries at most once in limits.ProbePause.
func (db *DB) Ready(ctx context.Context) error {
	if last := db.probed.Load(); last != nil && time.Since(last.at) < limits.ProbePause {
		return last.err
	}
	// A write outlasts its context, so the caller waits for it only as long as it likes.
	probed := db.probing.DoChan("", func() (any, error) {
		err := db.probe(context.WithoutCancel(ctx))
		db.probed.Store(&readiness{at: time.Now(), err: err})
		return nil, err
	})
	select {
	case result := <-probed:
		return result.Err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (db *DB) probe(ctx context.Context) error {
	// A full disk still has room to rewrite one row, so after a write has found none the probe asks for more.
	filler := make([]byte, 16)
	starved := db.starved.Swap(false)
	if starved {
		filler = make([]byte, limits.ProbeBytes)
	}
	_, _ = rand.Read(filler) // It never fails. Random bytes defeat compression, and differ from the last ones.
	err := db.Write(ctx, func(ctx context.Context, tx *Tx) error {
		if err := tx.checkKey(ctx); err != nil {
			return err
		}
		return tx.exec(ctx, `INSERT INTO settings (name, value) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = $2`, probeSetting, filler)
	})
	if err != nil && starved {
		db.starved.Store(true)
	}
	return err
}

// noteRoom remembers that a write has failed for lack of room.
func (db *DB) noteRoom(err error) {
	if errors.Is(err, fault.ErrDiskFull) {
		db.starved.Store(true)
	}
}
