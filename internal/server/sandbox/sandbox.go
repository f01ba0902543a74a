// Package sandbox runs a throwaway Flightroom with a git host in memory, for the
// demo and for evaluations. Its jobs go through the real pipeline.
package sandbox

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"flightroom/internal/accounts/admin"
	"flightroom/internal/domain/org"
	"flightroom/internal/server"
	"flightroom/internal/server/config"
	"flightroom/internal/workcopy/samplehost"
)

// Options say how a sandbox differs from the next.
type Options struct {
	// Listen is by default a free port on loopback.
	Listen, PublicURL, CAFile string
	Log                       *slog.Logger
	// Prepare may adjust the server before it runs.
	Prepare func(*server.Server)
}

// Sandbox is a running server with an Owner and a connection to Host.
type Sandbox struct {
	*server.Server
	Owner org.Actor
	Host  *samplehost.Host

	hostURL string
	// cleanups run in reverse.
	cleanups []func() error
}

const connection = "samples"

// Start starts a sandbox. It touches none of the user's own data; Close removes all of its.
func Start(ctx context.Context, o Options) (*Sandbox, error) {
	s := &Sandbox{}
	if err := s.start(ctx, o); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Sandbox) start(ctx context.Context, o Options) error {
	folder, err := os.MkdirTemp("", "flightroom-")
	if err != nil {
		return err
	}
	s.cleanups = append(s.cleanups, func() error { return os.RemoveAll(folder) })
	token := rand.Text()
	s.Host = samplehost.New(token)
	if s.hostURL, err = s.Serve(ctx, s.Host); err != nil {
		return err
	}
	c, err := config.Load([]string{
		"FLIGHTROOM_DATA_DIR=" + folder, "FLIGHTROOM_LISTEN=" + cmp.Or(o.Listen, "127.0.0.1:0"),
		"FLIGHTROOM_PUBLIC_URL=" + o.PublicURL, "FLIGHTROOM_CA_FILE=" + o.CAFile, "ASSISTANT_RATE_LIMIT_MAX=1000",
	})
	if err != nil {
		return err
	}
	if s.Server, err = server.New(ctx, c, o.Log); err != nil {
		return err
	}
	if o.Prepare != nil {
		o.Prepare(s.Server)
	}
	owner, err := s.Admin.CreateUser(ctx, org.Operator(), admin.UserFields{Email: new("you@example.com"), Name: new("You"), Role: new(org.Owner)})
	s.Owner = org.Actor{User: owner, Scope: org.ScopeFull, Via: org.ViaServer}

	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	done := make(chan error, 1)
	go func() { done <- s.Run(running) }()
	s.cleanups = append(s.cleanups, func() error {
		stop()
		return <-done
	})
	if err == nil {
		_, err = s.Admin.CreateConnection(ctx, s.Owner, admin.ConnectionFields{Name: new(connection), Provider: new(org.PlainGit), URL: &s.hostURL, Token: &token})
	}
	return err
}

// Serve answers on a free loopback port until Close, and returns the address.
func (s *Sandbox) Serve(ctx context.Context, handler http.Handler) (string, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	web := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second}
	go web.Serve(listener) //nolint:errcheck // It ends when closed.
	s.cleanups = append(s.cleanups, web.Close)
	return "http://" + listener.Addr().String(), nil
}

// Files are a repository's files by path.
type Files = map[string]string

// AddProject adds a project with new repositories, by name.
func (s *Sandbox) AddProject(ctx context.Context, project string, repositories map[string]Files) error {
	if _, err := s.Admin.CreateProject(ctx, s.Owner, admin.ProjectFields{Name: &project}); err != nil {
		return err
	}
	for name, files := range repositories {
		if err := s.Host.Create(hostPath(project, name), files); err != nil {
			return err
		}
		fields := admin.RepositoryFields{Connection: new(connection), URL: new(s.hostURL + "/" + hostPath(project, name))}
		if _, err := s.Admin.AddRepository(ctx, s.Owner, project, fields); err != nil {
			return err
		}
	}
	return nil
}

// Files returns what a branch of a repository holds.
func (s *Sandbox) Files(project, repository, branch string) (Files, error) {
	return s.Host.Files(hostPath(project, repository), branch)
}

func hostPath(project, repository string) string { return project + "/" + repository + ".git" }

// Close stops everything and deletes the data.
func (s *Sandbox) Close() (err error) {
	for _, cleanup := range slices.Backward(s.cleanups) {
		err = errors.Join(err, cleanup())
	}
	return err
}

// DefaultModel is used when OPENAI_MODEL names none.
const DefaultModel = "gpt-6-sol"

// AIFromEnvironment returns the AI that OPENAI_API_KEY, OPENAI_BASE_URL and OPENAI_MODEL describe, if either of the first two is set.
func AIFromEnvironment(getenv func(string) string) (admin.AIFields, bool) {
	key, baseURL, model := getenv("OPENAI_API_KEY"), getenv("OPENAI_BASE_URL"), cmp.Or(getenv("OPENAI_MODEL"), DefaultModel)
	provider := org.OpenAICompatible
	if baseURL == "" || strings.Contains(baseURL, "://api.openai.com") {
		provider = org.OpenAI
	}
	name := strings.ReplaceAll(model, "/", " ")
	return admin.AIFields{Name: &name, Provider: &provider, BaseURL: &baseURL, Key: &key, Model: &model}, key != "" || baseURL != ""
}
