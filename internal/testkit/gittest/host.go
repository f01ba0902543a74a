// Package gittest serves real git repositories over HTTP to tests, through
// git http-backend. Everything pushed to them must pass git fsck --strict.
package gittest

import (
	"bytes"
	"io"
	"net/http"
	"net/http/cgi" //nolint:gosec // Tests only; Go's cgi package has dropped the Proxy header since 1.6.
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"testing"
)

// Token is the password that every host accepts.
const Token = "gittest-token-5d0b7e21c4a9" //nolint:gosec // Opens only test hosts.

// Interceptor sees a request before git does, and reports whether it answered it.
type Interceptor func(w http.ResponseWriter, r *http.Request) bool

// Host is a git host on loopback.
type Host struct {
	URL string
	// Sent counts the bytes that git has answered with.
	Sent atomic.Int64

	tb        testing.TB
	root      string
	backend   http.Handler
	intercept atomic.Pointer[Interceptor]
}

// NewHost starts a host that lives as long as the test.
func NewHost(tb testing.TB) *Host {
	tb.Helper()
	git, err := exec.LookPath("git")
	if err != nil {
		tb.Fatal(err)
	}
	h := &Host{tb: tb, root: tb.TempDir()}
	h.backend = &cgi.Handler{
		Path: git, Args: []string{"http-backend"}, Stderr: io.Discard,
		Env: append(environment(), "GIT_PROJECT_ROOT="+h.root, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=test"),
	}
	server := httptest.NewServer(http.HandlerFunc(h.serve))
	tb.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	h.URL = server.URL
	return h
}

// Intercept puts f in front of git, in place of any earlier one. Nil removes it.
func (h *Host) Intercept(f Interceptor) { h.intercept.Store(&f) }

func (h *Host) serve(w http.ResponseWriter, r *http.Request) {
	if f := h.intercept.Load(); f != nil && *f != nil && (*f)(w, r) {
		return
	}
	h.ServeGit(w, r)
}

// ServeGit answers as git does, with no interceptor.
func (h *Host) ServeGit(w http.ResponseWriter, r *http.Request) {
	if _, password, _ := r.BasicAuth(); password != Token {
		w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
		http.Error(w, "bad token", http.StatusUnauthorized)
		return
	}
	// CGI has no chunked bodies.
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	r.ContentLength = int64(len(body))
	r.TransferEncoding = nil
	h.backend.ServeHTTP(counted{w, &h.Sent}, r)
}

// Create makes a bare repository at a path such as "team/app.git", with files
// as the one commit on main. With no files it stays empty.
func (h *Host) Create(path string, files Files) *Repo {
	h.tb.Helper()
	repo := &Repo{URL: h.URL + (&url.URL{Path: "/" + path}).EscapedPath(), Dir: filepath.Join(h.root, path), tb: h.tb}
	if err := os.MkdirAll(repo.Dir, 0o750); err != nil {
		h.tb.Fatal(err)
	}
	repo.Git("init", "-q", "--bare", "--template=", "-b", "main")
	repo.Git("config", "receive.fsckObjects", "true")
	repo.Git("config", "receive.autogc", "false")
	if len(files) > 0 {
		repo.Commit("main", files)
	}
	return repo
}

func environment() []string {
	return []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull}
}

type counted struct {
	http.ResponseWriter
	total *atomic.Int64
}

func (c counted) Write(p []byte) (int, error) {
	c.total.Add(int64(len(p)))
	return c.ResponseWriter.Write(p)
}
