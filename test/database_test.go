//go:build unix

package test

import (
	"context"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"

	"flightroom/internal/domain/change"
	"flightroom/internal/server"
	"flightroom/internal/server/config"
	"flightroom/internal/store"
	"flightroom/internal/store/vault"
	"flightroom/internal/testkit/servertest"
)

func (s *site) config() config.Config {
	s.t.Helper()
	c, err := config.Load(s.settings)
	must(s.t, err)
	return c
}

func (s *site) database() *store.DB {
	s.t.Helper()
	db, err := server.OpenDatabase(s.t.Context(), s.config(), slog.New(slog.DiscardHandler))
	must(s.t, err)
	s.t.Cleanup(func() { _ = db.Close() })
	return db
}

// cable is a TCP proxy before the site's PostgreSQL, which can be pulled.
type cable struct {
	// setting makes a replica use the cable.
	setting string
	mu      sync.Mutex
	// plugged is done while the cable is out.
	plugged context.Context
	unplug  context.CancelFunc
}

func (s *site) cable() *cable {
	address, err := url.Parse(string(s.config().DatabaseURL))
	must(s.t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(s.t, err)
	postgres := address.Host
	address.Host = listener.Addr().String()
	c := &cable{setting: "DATABASE_URL=" + address.String()}
	c.plug()
	var carrying sync.WaitGroup
	carrying.Go(func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			carrying.Go(func() { c.carry(near, postgres) })
		}
	})
	s.t.Cleanup(func() {
		_ = listener.Close()
		c.unplug()
		carrying.Wait()
	})
	return c
}

func (c *cable) plug() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.plugged, c.unplug = context.WithCancel(context.Background())
}

func (c *cable) carry(near net.Conn, postgres string) {
	defer near.Close()
	c.mu.Lock()
	ctx, hangUp := context.WithCancel(c.plugged)
	c.mu.Unlock()
	defer hangUp()
	far, err := new(net.Dialer).DialContext(ctx, "tcp", postgres)
	if err != nil {
		return
	}
	defer far.Close()
	for to, from := range map[net.Conn]net.Conn{near: far, far: near} {
		go func() {
			_, _ = io.Copy(to, from)
			hangUp()
		}()
	}
	<-ctx.Done()
}

func (r replica) untilReadyz(want int) {
	r.t.Helper()
	r.until("/readyz says "+http.StatusText(want), func() bool {
		status, _ := get(r.t, r.URL+"/readyz")
		return status == want
	})
}

func TestDatabaseOutageFailsReadyzAndHeals(t *testing.T) {
	t.Parallel()
	s := postgresSite(t)
	cable := s.cable()
	r := s.serve(cable.setting)
	check := s.flightroom("FLIGHTROOM_LISTEN=" + strings.TrimPrefix(r.URL, "http://"))
	job, third := s.interruptible(r)

	cable.unplug()
	r.untilReadyz(http.StatusServiceUnavailable)
	check.fails("the database does not answer", "healthcheck")
	if status, _ := get(t, r.URL+"/healthz"); status != http.StatusOK {
		t.Errorf("/healthz says %d, and a restart would not help", status)
	}
	third.Open()
	r.until("it gives up the job", func() bool { return strings.Contains(r.log(), "job_abandoned") })

	cable.plug()
	r.untilReadyz(http.StatusOK)
	check.run("healthcheck")
	s.requireResumed(r, job)
	s.model.Then(servertest.Finish())
	r.Settle(r.Submit(nil), change.NoChanges)
}

func TestSIGTERMEndsAReplicaDuringAnOutage(t *testing.T) {
	t.Parallel()
	s := postgresSite(t)
	cable := s.cable()
	first := s.serve(cable.setting)
	job, _ := s.interruptible(first)
	cable.unplug()
	first.untilReadyz(http.StatusServiceUnavailable)
	first.terminate()
	s.requireResumed(s.serve(), job)
}

// A machine that loses power closes no connection, so PostgreSQL would keep its locks for hours.
func TestVanishedReplicaDoesNotKeepItsLocks(t *testing.T) {
	t.Parallel()
	s := postgresSite(t)
	r, db := s.serve(), s.database()
	project, err := db.ProjectByName(t.Context(), servertest.Project)
	must(t, err)
	err = db.Write(t.Context(), func(ctx context.Context, tx *store.Tx) error {
		must(t, tx.LockProject(ctx, project.ID))
		s.requireOneBranch(s.propose(r), "new.txt")
		if ctx.Err() != nil {
			t.Error("the lock was held until its own side gave up")
		}
		return nil
	})
	if err == nil {
		t.Error("the silent transaction was committed")
	}
}

func TestWrongKeyStopsStartUp(t *testing.T) {
	t.Parallel()
	onBoth(t, func(_ *testing.T, s *site) {
		s.flightroom("FLIGHTROOM_SECRET_KEY="+vault.NewKey()).fails("the secret key is not the one that this database was written with", "serve")
		s.flightroom("FLIGHTROOM_SECRET_KEY=hunter2").fails("32 bytes in base64", "serve")
		s.requireOneBranch(s.propose(s.serve()), "new.txt")
	})
}
