// Package commands is the whole command line: the client's commands, and those that run on the server.
package commands

import (
	"context"
	"log/slog"

	"flightroom/internal/frontend/cli"
)

type process struct{ cli.Process }

// Run runs one command and returns the exit status.
func Run(ctx context.Context, args []string, given cli.Process) int {
	p := process{given}
	return cli.Run(ctx, args, given, p.serve(), p.demo(), p.admin(), p.healthcheck(), p.doctor(), p.eval())
}

// logger writes text to a terminal, and JSON anywhere else.
func (p process) logger(level slog.Level) *slog.Logger {
	options := &slog.HandlerOptions{Level: level}
	if cli.IsTerminal(p.Err) {
		return slog.New(slog.NewTextHandler(p.Err, options))
	}
	return slog.New(slog.NewJSONHandler(p.Err, options))
}
