// Package cli is the command line as a client of the API.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"flightroom/internal/domain/safetext"
	"flightroom/internal/domain/version"
)

// Process is what a command may use of the process that it runs in.
type Process struct {
	Environ  []string
	In       io.Reader
	Out, Err io.Writer
	// Dir is the working folder, in which a checkout is looked for. It may be empty.
	Dir string

	output *output
}

// Getenv returns a variable without the spaces around it.
func (p Process) Getenv(name string) string {
	for _, pair := range slices.Backward(p.Environ) {
		if value, ok := strings.CutPrefix(pair, name+"="); ok {
			return safetext.Trim(value)
		}
	}
	return ""
}

// IsTerminal reports whether a person is at the other end of a stream.
func IsTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

const (
	serverCommands = "server"
	clientCommands = "client"
)

// Run runs one command, a client's or one of onServer, and returns the exit status.
func Run(ctx context.Context, args []string, p Process, onServer ...*cobra.Command) int {
	p.output = &output{}
	root := &cobra.Command{
		Use: "flightroom", Short: "Ask for a change in plain words, review the diff, and apply it",
		Version: version.String(), SilenceUsage: true, SilenceErrors: true, PersistentPreRunE: checkFlags,
	}
	root.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return exitError{exitWrongFlag, err} })
	root.AddGroup(&cobra.Group{ID: serverCommands, Title: "On the server:"},
		&cobra.Group{ID: clientCommands, Title: "From anywhere, after login or with FLIGHTROOM_URL and FLIGHTROOM_TOKEN:"})
	for group, commands := range map[string][]*cobra.Command{serverCommands: onServer, clientCommands: p.clientCommands()} {
		for _, command := range commands {
			command.GroupID = group
			root.AddCommand(command)
		}
	}
	root.AddCommand(&cobra.Command{Use: "version", Short: "Print the version", Args: cobra.NoArgs, Run: func(*cobra.Command, []string) {
		fmt.Fprintln(p.Out, "flightroom", version.String())
	}})
	p.completeFlags(root)
	root.SetArgs(args)
	root.SetIn(p.In)
	root.SetOut(p.Out)
	root.SetErr(p.Err)
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	// The server's commands print their own JSON, where they have any.
	return p.fail(ctx, err, asksForJSON(args) && cmd.GroupID != serverCommands)
}

// checkFlags makes cobra's checks early, so that a failure can be told from the command's own.
func checkFlags(cmd *cobra.Command, _ []string) error {
	if err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups()); err != nil {
		return exitError{exitWrongFlag, err}
	}
	return nil
}
