// Package servertest runs a whole Flightroom inside a test, beside a real git
// host and a scripted model, and drives it through its API.
package servertest

import (
	"bytes"
	"context"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"

	"flightroom/internal/accounts/admin"
	"flightroom/internal/accounts/auth"
	"flightroom/internal/domain/org"
	"flightroom/internal/server"
	"flightroom/internal/server/config"
	"flightroom/internal/testkit/gittest"
	"flightroom/internal/testkit/hosttest"
	"flightroom/internal/testkit/llmtest"
)

// The names that New sets up.
const (
	OwnerEmail = "owner@example.test"
	Project    = "shop"
	Connection = "host"
	AI         = "scripted"
)

// Replica is one running server.
type Replica struct {
	*server.Server
	Config config.Config
	// Stop shuts it down as SIGTERM does, and waits for that.
	Stop func()

	tb      testing.TB
	environ []string
	log     *lockedBuffer
}

// Start runs a server with nothing in its database. Settings are NAME=value.
func Start(tb testing.TB, settings ...string) *Replica {
	tb.Helper()
	environ := append([]string{"FLIGHTROOM_LISTEN=127.0.0.1:0", "FLIGHTROOM_DATA_DIR=" + tb.TempDir(), "ASSISTANT_RATE_LIMIT_MAX=100000"}, settings...)
	c, err := config.Load(environ)
	if err != nil {
		tb.Fatal(err)
	}
	r := &Replica{Config: c, tb: tb, environ: environ, log: &lockedBuffer{}}
	ctx, cancel := context.WithCancel(context.WithoutCancel(tb.Context()))
	if r.Server, err = server.New(ctx, c, slog.New(slog.NewJSONHandler(r.log, nil))); err != nil {
		cancel()
		tb.Fatal(err)
	}
	done := make(chan error, 1)
	go func() { done <- r.Run(ctx) }()
	r.Stop = sync.OnceFunc(func() {
		cancel()
		if err := <-done; err != nil {
			tb.Errorf("the server ended with: %v", err)
		}
	})
	tb.Cleanup(func() {
		r.Stop()
		if tb.Failed() {
			tb.Logf("the server's log:\n%s", r.Log())
		}
	})
	return r
}

// Environ returns the server's settings, for a command or another replica.
func (r *Replica) Environ() []string { return r.environ }

// Log returns all that the server has logged.
func (r *Replica) Log() string { return r.log.String() }

// User adds a user to the organization and returns a client with a full token of theirs.
func (r *Replica) User(email string, role org.Role) *Client {
	r.tb.Helper()
	name, _, _ := strings.Cut(email, "@")
	name = "Test " + name
	user, err := r.Admin.CreateUser(r.tb.Context(), org.Operator(), admin.UserFields{Email: &email, Name: &name, Role: &role})
	if err != nil {
		r.tb.Fatal(err)
	}
	return r.Client(user, org.ScopeFull)
}

// Client returns a client with a new token of the user's.
func (r *Replica) Client(user org.User, scope org.Scope) *Client {
	r.tb.Helper()
	token, err := r.Tokens.CreateFor(r.tb.Context(), user.Email, auth.NewToken{Name: "test", Scope: scope})
	if err != nil {
		r.tb.Fatal(err)
	}
	return &Client{User: user, Token: token.Secret, URL: "http://" + r.Address(), tb: r.tb}
}

// Server is a replica with an Owner, a project, a connection and an AI.
type Server struct {
	*Replica
	Owner *Client
	Git   *gittest.Host
	Model *llmtest.Server
}

// New starts a server that lacks only repositories.
func New(tb testing.TB, settings ...string) *Server {
	tb.Helper()
	s := &Server{Git: gittest.NewHost(tb), Model: llmtest.New(tb, org.OpenAICompatible)}
	s.Replica = Start(tb, settings...)
	s.Owner = s.User(OwnerEmail, org.Owner)
	s.Owner.OK("POST /projects", Body{"name": Project})
	s.Owner.OK("POST /connections", Body{"name": Connection, "provider": "git", "url": s.Git.URL, "token": gittest.Token})
	s.Owner.OK("POST /ais", Body{"name": AI, "provider": "openai_compatible", "base_url": s.Model.URL, "api_key": llmtest.Key, "model": llmtest.Model})
	return s
}

// Restart stops the server and starts another on the same data, with any further settings. Clients other than Owner keep the old address.
func (s *Server) Restart(settings ...string) {
	s.tb.Helper()
	s.Stop()
	s.Replica = Start(s.tb, slices.Concat(s.environ, settings)...)
	s.Owner.URL = "http://" + s.Address()
}

// Repo creates a repository on the plain git host and adds it to the project.
func (s *Server) Repo(name string, files gittest.Files) *gittest.Repo {
	s.tb.Helper()
	repo := s.Git.Create("team/"+name+".git", files)
	s.Owner.OK("POST /projects/"+Project+"/repositories", Body{"connection": Connection, "url": repo.URL})
	return repo
}

// HostedRepo creates a repository on a host with an API, and adds it to the
// project through a connection of the same name.
func (s *Server) HostedRepo(host hosttest.Host, name string, files gittest.Files) hosttest.Repo {
	s.tb.Helper()
	a, repo := host.Account(), host.Create(name, files)
	s.Owner.OK("POST /connections", Body{"name": name, "provider": a.Kind, "url": a.URL, "token": a.Token, "app_id": a.AppID, "app_key": a.AppKey})
	s.Owner.OK("POST /projects/"+Project+"/repositories", Body{"connection": name, "url": repo.URL(), "name": name})
	return repo
}

// Member adds a user with a role in the project, or none if it is empty.
func (s *Server) Member(email string, role org.ProjectRole) *Client {
	s.tb.Helper()
	member := s.User(email, org.Member)
	if role != "" {
		s.Owner.OK("PUT /projects/"+Project+"/members/"+email, Body{"role": role})
	}
	return member
}

type lockedBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}
