package server

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"log/slog"
	"os"
	"path/filepath"

	"flightroom/internal/accounts/admin"
	"flightroom/internal/accounts/auth"
	"flightroom/internal/domain/org"
	"flightroom/internal/hostrepo"
	"flightroom/internal/llm"
	"flightroom/internal/outbound"
	"flightroom/internal/server/config"
	"flightroom/internal/spend"
	"flightroom/internal/workcopy"
)

// Diagnose tries everything that a job depends on, and yields each step with
// its fault or nil. It can run beside a server, whose clones it leaves alone.
func Diagnose(ctx context.Context, c config.Config, log *slog.Logger) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		if !yield("clone folder "+c.RepositoriesFolder, tryFolder(c.RepositoriesFolder)) {
			return
		}
		file := filepath.Join(c.DataDir, DatabaseFile)
		database := "database " + file
		if c.DatabaseURL != "" {
			database = "database at DATABASE_URL"
		} else if _, err := os.Stat(file); errors.Is(err, fs.ErrNotExist) {
			// An empty one, made here, would later pass for the server's.
			yield("no database yet at "+file+", so nothing else was tried; if a server has run, set FLIGHTROOM_DATA_DIR as it has it",
				tryWriting(c.DataDir, "FLIGHTROOM_DATA_DIR"))
			return
		}
		db, err := OpenDatabase(ctx, c, log)
		if !yield(database, err) || err != nil {
			return
		}
		defer db.Close()
		client, err := outbound.NewClient(c.CAFile)
		if err != nil {
			yield("FLIGHTROOM_CA_FILE", err)
			return
		}
		sso := newSSO(c.SignIn, auth.NewSignIns(db, c.URL(c.Listen)), client, log)
		if sso != nil && !yield("single sign-on through "+sso.Issuer, sso.Check(ctx)) {
			return
		}
		// Asking a host for its branches needs a cache, and puts nothing in it.
		scratch, err := os.MkdirTemp(c.RepositoriesFolder, "doctor-")
		if err != nil {
			return // the first step has said why
		}
		defer os.RemoveAll(scratch)
		cache, err := workcopy.Open(workcopy.Options{Folder: scratch, HTTP: client})
		if err != nil {
			yield("clone folder", err)
			return
		}
		defer cache.Close()
		tryOutside(ctx, &admin.Service{DB: db, Remotes: hostrepo.New(db, cache, client, c.HostTokens), Client: client, Models: spend.Models{Client: client, Keys: c.AIKeys}, Log: log}, yield)
	}
}

func tryFolder(folder string) error {
	if _, err := workcopy.PrepareFolder(folder); err != nil {
		return err
	}
	return tryWriting(folder, "REPOSITORIES_FOLDER")
}

func tryWriting(folder, setting string) error {
	_ = os.MkdirAll(folder, 0o700) // the next call gives the reason
	probe, err := os.CreateTemp(folder, "doctor-")
	if err == nil {
		_, err = probe.WriteString("room")
		err = errors.Join(err, probe.Close(), os.Remove(probe.Name()))
	}
	if err != nil {
		return fmt.Errorf("%w; the server's user needs the right and the room to write there, or else set %s", err, setting)
	}
	return nil
}

// budgetsOf tells what the host has said of a connection's rate limits, if anything.
func budgetsOf(remotes *hostrepo.Remotes, c org.Connection) (text string) {
	host, err := remotes.Host(c)
	if err != nil {
		return "" // The connection's test says why.
	}
	for _, budget := range host.Budgets() {
		if budget.Limit > 0 {
			text += " (" + budget.String() + ")"
		}
	}
	return text
}

func tryOutside(ctx context.Context, s *admin.Service, yield func(string, error) bool) {
	connections, connectionsErr := s.DB.Connections(ctx)
	ais, aisErr := s.DB.AIs(ctx)
	if err := errors.Join(connectionsErr, aisErr); err != nil {
		yield("stored settings", err)
		return
	}
	for _, c := range connections {
		step := "connection " + c.Name
		if untested := s.Untested(ctx, org.Operator(), c.Name); untested != "" {
			step += " (" + untested + ")"
		}
		err := s.TestConnection(ctx, org.Operator(), c.Name)
		if !yield(step+budgetsOf(s.Remotes, c), err) {
			return
		}
	}
	for _, ai := range ais {
		err := s.TestAI(ctx, org.Operator(), ai.Name)
		if failure, ok := errors.AsType[*llm.Error](err); ok {
			err = fmt.Errorf("%w (%s; --verbose shows what the provider said)", failure, failure.Class)
		}
		if !yield("AI "+ai.Name, err) {
			return
		}
	}
}
