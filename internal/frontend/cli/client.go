package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"flightroom/internal/domain/safetext"
	"flightroom/internal/frontend/client"
	"flightroom/internal/limits"
)

func (p Process) clientCommands() []*cobra.Command {
	return append(p.actions(), p.login(), p.logout(), p.wait(), p.ask(), p.followUp(), p.answer(), p.jobs(), p.show(), p.diff(), p.policy(), p.pause(true), p.pause(false), p.automations(), p.campaign(), p.outcomes(), p.call())
}

// session is one client command at work.
type session struct {
	Process
	api  *client.Client
	json bool
	// noHints leaves out the next command to run.
	noHints bool
	// opensPullRequest has follow go on until the pull request is open.
	opensPullRequest bool
	// knownHere is set once here has looked.
	knownHere *here
}

type runFunc func(context.Context, *session, []string) error

// local makes a client's command. With --json, standard output gets exactly one JSON value.
func (p Process) local(use, short string, args cobra.PositionalArgs, run runFunc) *cobra.Command {
	s := &session{Process: p}
	cmd := &cobra.Command{Use: use, Short: short, Args: args, RunE: func(cmd *cobra.Command, args []string) error {
		if err := run(cmd.Context(), s, args); err != nil || !s.json || p.output.hasJSON {
			return err
		}
		return p.PrintJSON(struct{}{})
	}}
	cmd.Flags().BoolVar(&s.json, "json", false, "print one JSON value, also for an error")
	return cmd
}

// remote is local for a command that calls the API with a token.
func (p Process) remote(use, short string, args cobra.PositionalArgs, run runFunc) *cobra.Command {
	var cmd *cobra.Command
	cmd = p.local(use, short, args, func(ctx context.Context, s *session, args []string) (err error) {
		s.api, err = p.connect()
		if err != nil {
			return err
		}
		s.api.IdempotencyKey, _ = cmd.Flags().GetString(keyFlag) // only commands that start a run have it
		return run(ctx, s, args)
	})
	return cmd
}

func projectFlag(cmd *cobra.Command, name *string) {
	cmd.Flags().StringVarP(name, "project", "p", "", "the project; by default FLIGHTROOM_PROJECT, the checkout's, or your only one")
}

func (s *session) namedProject(flag string) string {
	return cmp.Or(safetext.Trim(flag), s.Getenv("FLIGHTROOM_PROJECT"))
}

// project returns the project that was named, or is meant.
func (s *session) project(ctx context.Context, name string) (string, error) {
	if named := s.namedProject(name); named != "" {
		return named, nil
	}
	h, _ := s.here(ctx) // without it, there may still be only one
	if locations := h.narrow("", ""); len(locations) == 1 {
		s.Say(s.Err, Faint, "From this checkout: project %s.", locations[0].Project)
		return locations[0].Project, nil
	}
	projects, err := s.api.Projects(ctx)
	if err != nil {
		return "", err
	}
	names := make([]string, len(projects.Items))
	for i, project := range projects.Items {
		names[i] = project.Name
	}
	switch len(names) {
	case 0:
		return "", errors.New("you are in no project yet; ask an administrator to add you to one")
	case 1:
		return names[0], nil
	}
	return "", fmt.Errorf("choose a project with --project: %s", strings.Join(names, ", "))
}

// readInput returns a text file, or standard input for "-", without a BOM and with LF line endings.
// An interrupt ends the wait, although the read itself cannot be broken off.
func (p Process) readInput(ctx context.Context, name string) (string, error) {
	var text string
	done := make(chan error, 1)
	go func() {
		var err error
		text, err = p.readText(name)
		done <- err
	}()
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case err := <-done:
		return text, err
	}
}

func (p Process) readText(name string) (string, error) {
	input := p.In
	if name != "-" {
		file, err := os.Open(name)
		if err != nil {
			return "", err
		}
		defer file.Close()
		input = file
	}
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(input, unicode.BOMOverride(encoding.UTF8Validator)), limits.BodyBytes+1))
	if errors.Is(err, encoding.ErrInvalidUTF8) {
		return "", fmt.Errorf("%s is not UTF-8 text; save it as UTF-8", name)
	} else if len(text) > limits.BodyBytes {
		return "", fmt.Errorf("%s is larger than %d MiB", name, limits.BodyBytes/limits.MiB)
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n"), err
}
