package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"flightroom/internal/domain/safetext"
	"flightroom/internal/frontend/api"
	"flightroom/internal/frontend/client"
	"flightroom/internal/limits"
	"flightroom/internal/outbound"
)

func (p Process) clientCommands() []*cobra.Command {
	return append(p.actions(), p.ask(), p.followUp(), p.answer(), p.jobs(), p.show(), p.diff(), p.policy(), p.pause(true), p.pause(false), p.automations(), p.campaign(), p.call())
}

// session is one client command at work.
type session struct {
	Process
	api  *client.Client
	json bool
	// noHints leaves out the next command to run.
	noHints bool
}

// remote makes a command that calls the API. With --json it prints only JSON, a refusal included.
func (p Process) remote(use, short string, args cobra.PositionalArgs, run func(context.Context, *session, []string) error) *cobra.Command {
	s := &session{Process: p}
	cmd := &cobra.Command{Use: use, Short: short, Args: args, RunE: func(cmd *cobra.Command, args []string) (err error) {
		if s.api, err = p.connect(); err != nil {
			return err
		}
		err = run(cmd.Context(), s, args)
		problem, refused := errors.AsType[*api.Problem](err)
		if refused && s.json {
			return cmp.Or(s.PrintJSON(problem), ErrShown)
		} else if refused {
			return fmt.Errorf("%s (%s)", problem.Detail, problem.Code)
		}
		return err
	}}
	cmd.Flags().BoolVar(&s.json, "json", false, "print the API's JSON")
	return cmd
}

func (p Process) connect() (*client.Client, error) {
	pasted := cmp.Or(p.Getenv("FLIGHTROOM_URL"), "http://127.0.0.1:8080")
	bare := !strings.Contains(pasted, "://")
	if bare {
		pasted = "https://" + pasted
	}
	address, err := url.Parse(pasted)
	if err != nil || address.Host == "" {
		return nil, errors.New("FLIGHTROOM_URL must be the server's address, such as https://flightroom.example.com")
	}
	if bare && outbound.IsLoopback(address) {
		address.Scheme = "http"
	}
	token := strings.TrimPrefix(p.Getenv("FLIGHTROOM_TOKEN"), "Bearer ")
	if token == "" {
		return nil, errors.New("set FLIGHTROOM_TOKEN to an API token; make one in the console, or with flightroom admin create-token")
	}
	http, err := outbound.NewClient(p.Getenv("FLIGHTROOM_CA_FILE"))
	return &client.Client{URL: outbound.Origin(address), Token: token, HTTP: http}, err
}

// jobID takes an id, or the address of a job's page.
func jobID(pasted string) string {
	id := safetext.Word(pasted)
	if _, rest, ok := strings.Cut(id, "/jobs/"); ok {
		id = rest
	}
	if end := strings.IndexAny(id, "/?#"); end > 0 {
		id = id[:end]
	}
	return id
}

func projectFlag(cmd *cobra.Command, name *string) {
	cmd.Flags().StringVarP(name, "project", "p", "", "the project; by default FLIGHTROOM_PROJECT, or your only one")
}

// project returns the project that was named, or is meant.
func (s *session) project(ctx context.Context, name string) (string, error) {
	if named := cmp.Or(safetext.Trim(name), s.Getenv("FLIGHTROOM_PROJECT")); named != "" {
		return named, nil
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
func (p Process) readInput(name string) (string, error) {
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
