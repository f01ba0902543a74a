// Package cli is the command line: the server's commands, and a client of its API.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"flightroom/internal/plain"
	"flightroom/internal/version"
)

// Process is what a command may use of the process that it runs in.
type Process struct {
	Environ  []string
	In       io.Reader
	Out, Err io.Writer
}

func (p Process) getenv(name string) string {
	for _, pair := range slices.Backward(p.Environ) {
		if value, ok := strings.CutPrefix(pair, name+"="); ok {
			return plain.Trim(value)
		}
	}
	return ""
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// logger writes text to a terminal, and JSON anywhere else.
func (p Process) logger(level slog.Level) *slog.Logger {
	options := &slog.HandlerOptions{Level: level}
	if isTerminal(p.Err) {
		return slog.New(slog.NewTextHandler(p.Err, options))
	}
	return slog.New(slog.NewJSONHandler(p.Err, options))
}

// errShown ends a command with status 1 after it has said why.
var errShown = errors.New("failed")

const (
	serverCommands = "server"
	clientCommands = "client"
)

// Run runs one command and returns the exit status.
func Run(ctx context.Context, args []string, p Process) int {
	root := &cobra.Command{
		Use: "flightroom", Short: "Ask for a change in plain words, review the diff, and apply it",
		Version: version.String(), SilenceUsage: true, SilenceErrors: true,
	}
	root.AddGroup(&cobra.Group{ID: serverCommands, Title: "On the server:"},
		&cobra.Group{ID: clientCommands, Title: "From anywhere, with FLIGHTROOM_URL and FLIGHTROOM_TOKEN:"})
	for group, commands := range map[string][]*cobra.Command{serverCommands: p.serverCommands(), clientCommands: p.clientCommands()} {
		for _, command := range commands {
			command.GroupID = group
			root.AddCommand(command)
		}
	}
	root.AddCommand(&cobra.Command{Use: "version", Short: "Print the version", Args: cobra.NoArgs, Run: func(*cobra.Command, []string) {
		fmt.Fprintln(p.Out, "flightroom", version.String())
	}})
	root.SetArgs(args)
	root.SetIn(p.In)
	root.SetOut(p.Out)
	root.SetErr(p.Err)
	err := root.ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	if !errors.Is(err, errShown) {
		fmt.Fprintln(p.Err, "flightroom:", plain.Visible(err.Error()))
	}
	return 1
}
