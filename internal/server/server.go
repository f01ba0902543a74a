// Package server wires Flightroom together and runs it.
package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"
	"golang.org/x/sync/errgroup"

	"flightroom/internal/accounts/admin"
	"flightroom/internal/accounts/auth"
	"flightroom/internal/apply"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/secrets"
	"flightroom/internal/frontend/api"
	"flightroom/internal/health"
	"flightroom/internal/hostrepo"
	"flightroom/internal/jobs"
	"flightroom/internal/jobs/campaign"
	"flightroom/internal/jobs/retention"
	"flightroom/internal/jobs/runner"
	"flightroom/internal/limits"
	"flightroom/internal/memory"
	"flightroom/internal/outbound"
	"flightroom/internal/pathguard"
	"flightroom/internal/server/config"
	"flightroom/internal/spend"
	"flightroom/internal/store"
	"flightroom/internal/watch"
	"flightroom/internal/workcopy"
)

// Server is one replica.
type Server struct {
	// URL is the public address.
	URL       string
	DB        *store.DB
	Jobs      *jobs.Service
	Apply     *apply.Service
	Campaigns *campaign.Service
	Admin     *admin.Service
	Tokens    auth.Tokens
	Keeper    retention.Keeper
	// SignIns lets people into the console.
	SignIns *auth.SignIns
	// Suggestions are requests that a scripted model can do. With any, the console
	// offers them and says that the model is scripted. Set them before Run.
	Suggestions []string
	// Assistants brings the fields Maestro, Automations and Webhooks.
	api.Assistants

	config   config.Config
	log      *slog.Logger
	listener net.Listener
	client   *http.Client
	models   spend.Models
	cache    *workcopy.Cache
	remotes  *hostrepo.Remotes
	runner   *runner.Runner
	watcher  *watch.Watcher
	echo     *echo.Echo
	cold     chan org.Repository
	// Jobs hold memory for minutes, so requests have a budget of their own.
	jobMemory, requestMemory *memory.Budget
	// tasks run for as long as the server does.
	tasks []func(context.Context) error
}

// New opens the port, the database and the clone cache. Run serves, and closes them.
func New(ctx context.Context, c config.Config, log *slog.Logger) (*Server, error) {
	s := &Server{config: c, log: log, cold: make(chan org.Repository, limits.RepositoriesAtOnce)}
	s.jobMemory = memory.NewBudget(memory.Limit() / 4)
	s.requestMemory = memory.NewBudget(memory.Limit() / 8)
	if err := s.open(ctx); err != nil {
		return nil, errors.Join(err, s.close())
	}
	s.wire()
	if err := s.mount(ctx); err != nil {
		return nil, errors.Join(err, s.close())
	}
	return s, nil
}

func (s *Server) open(ctx context.Context) (err error) {
	c := s.config
	if s.client, err = outbound.NewClient(c.CAFile); err != nil {
		return fmt.Errorf("FLIGHTROOM_CA_FILE: %w", err)
	}
	if s.listener, err = new(net.ListenConfig).Listen(ctx, "tcp", c.Listen); err != nil {
		return fmt.Errorf("%w; choose another address with FLIGHTROOM_LISTEN", err)
	}
	host, _, _ := net.SplitHostPort(c.Listen)
	_, port, _ := net.SplitHostPort(s.listener.Addr().String())
	s.URL = c.URL(net.JoinHostPort(host, port))
	if s.DB, err = OpenDatabase(ctx, c, s.log); err != nil {
		return err
	}
	s.cache, err = workcopy.Open(workcopy.Options{
		Folder: c.RepositoriesFolder, MaxCloneBytes: c.MaxCloneMB * limits.MiB, MaxTotalBytes: c.MaxCacheMB * limits.MiB,
		EvictAfter: time.Duration(c.EvictAfterDays) * 24 * time.Hour, HTTP: s.client, Log: s.log, Unsearchable: pathguard.NeverOpens,
	})
	if err != nil {
		return fmt.Errorf("REPOSITORIES_FOLDER: %w", err)
	}
	return nil
}

func (s *Server) wire() {
	db, log := s.DB, s.log
	db.Observe(spend.LogRuns(log))
	s.remotes = hostrepo.New(db, s.cache, s.client, s.config.HostTokens)
	monitor := health.New(db)
	s.remotes.Health = monitor
	s.models = spend.Models{Client: s.client, Keys: s.config.AIKeys, Health: monitor}
	if s.config.AuditLog {
		db.TallyWith(auditLog{log})
	}
	s.remotes.PublicURL = s.URL
	s.Tokens = auth.Tokens{DB: db}
	s.Jobs = jobs.New(db, s.remotes, s.config.RateLimit)
	s.Apply = &apply.Service{DB: db, Remotes: s.remotes, Jobs: s.Jobs, Log: log, PublicURL: s.URL}
	s.Admin = &admin.Service{DB: db, Remotes: s.remotes, Jobs: s.Jobs, Apply: s.Apply, Client: s.client, Models: s.models, Log: log, Warm: s.warmLater}
	s.Campaigns = &campaign.Service{DB: db, Remotes: s.remotes, Jobs: s.Jobs, Decisions: s.Apply, Log: log, PerMinute: s.config.RateLimit}
	store.Handle(db, s.Campaigns.Advance)
	store.Handle(db, claiming(s.requestMemory, s.Campaigns.Execute))
	s.watcher = &watch.Watcher{DB: db, Remotes: s.remotes, Jobs: s.Jobs, Proposals: s.Apply, Log: log, Started: store.Now()}
	s.runner = &runner.Runner{DB: db, Remotes: s.remotes, Models: s.models, Log: log, PublicURL: s.URL, Memory: s.jobMemory}
	store.Handle(db, claiming(s.requestMemory, s.watcher.Look))
	s.tasks = append(s.tasks, s.serveHTTP, s.runner.Work, s.warm, func(ctx context.Context) error {
		secrets.Warm()
		db.Listen(ctx)
		return nil
	})
	s.every(2*time.Second, "recover", func(ctx context.Context) error { return s.runner.Recover(ctx, store.Now()) })
	s.wireRetention()
	s.every(time.Hour, "branch claims", db.ExpireBranchClaims)
	s.every(time.Minute, "group roles", func(ctx context.Context) error { return s.Admin.LapseGroupRoles(ctx, store.Now()) })
	s.every(10*time.Second, "health", monitor.Save)
	s.every(time.Minute, "evict", s.evict)
}

func (s *Server) mount(ctx context.Context) error {
	s.echo = s.newRouter()
	s.mountMetrics()
	s.mountAssistants()
	s.mountHooks()
	s.mountConsole()
	rest := &api.API{Jobs: s.Jobs, Apply: s.Apply, Campaigns: s.Campaigns, Admin: s.Admin, Watcher: s.watcher, Tokens: s.Tokens, SignIns: s.SignIns, Log: s.log, PublicURL: s.URL, Assistants: s.Assistants}
	rest.Mount(s.echo)
	return ctx.Err()
}

// Address is where the server listens.
func (s *Server) Address() string { return s.listener.Addr().String() }

// Run serves until ctx is done. Running jobs are then saved and handed back to the queue.
func (s *Server) Run(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, task := range s.tasks {
		group.Go(func() error { return task(ctx) })
	}
	s.log.Info("serving", "url", s.URL, "listen", s.Address())
	return errors.Join(group.Wait(), s.close())
}

func (s *Server) close() (err error) {
	if s.listener != nil {
		_ = s.listener.Close() // serving has closed it already, if it began
	}
	if s.cache != nil {
		err = s.cache.Close()
	}
	if s.DB != nil {
		err = errors.Join(err, s.DB.Close())
	}
	if s.client != nil {
		s.client.CloseIdleConnections()
	}
	return err
}
