// Package samplehost is a small git host in memory, for the demo and for
// evaluations. It speaks enough of smart HTTP to be fetched from and pushed to,
// and needs no git program.
package samplehost

import (
	"bytes"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"

	"flightroom/internal/limits"
)

// Host serves repositories to whoever gives its token as the password.
type Host struct {
	token string

	mu           sync.Mutex
	repositories map[string]*repository
}

// New returns a host with no repositories.
func New(token string) *Host { return &Host{token: token, repositories: map[string]*repository{}} }

// name lets a repository be found with or without slashes around it and .git after it.
func name(path string) string { return strings.TrimSuffix(strings.Trim(path, "/"), ".git") }

// Create makes a repository at a path such as "team/app.git", with files as the one commit on main.
func (h *Host) Create(path string, files map[string]string) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.repositories[name(path)] != nil {
		return fmt.Errorf("repository %s exists already", path)
	}
	repo, err := newRepository(files)
	if err != nil {
		return fmt.Errorf("create repository %s: %w", path, err)
	}
	h.repositories[name(path)] = repo
	return nil
}

// Files returns the content of every file on a branch.
func (h *Host) Files(path, branch string) (map[string]string, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	repo := h.repositories[name(path)]
	if repo == nil {
		return nil, fmt.Errorf("no repository %s", path)
	}
	commit, err := object.GetCommit(repo.objects, repo.refs[plumbing.NewBranchReferenceName(branch)])
	if err != nil {
		return nil, fmt.Errorf("find branch %s of %s: %w", branch, path, err)
	}
	all, err := commit.Files()
	if err != nil {
		return nil, fmt.Errorf("list branch %s of %s: %w", branch, path, err)
	}
	files := map[string]string{}
	err = all.ForEach(func(f *object.File) (err error) {
		files[f.Name], err = f.Contents()
		return err
	})
	return files, err
}

func (h *Host) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if _, password, _ := r.BasicAuth(); subtle.ConstantTimeCompare([]byte(password), []byte(h.token)) != 1 {
		w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
		http.Error(w, "bad token", http.StatusUnauthorized)
		return
	}
	path, listing := strings.CutSuffix(r.URL.Path, "/info/refs")
	service, kind := r.URL.Query().Get("service"), "advertisement"
	if !listing {
		last := strings.LastIndexByte(path, '/') + 1
		path, service, kind = path[:last], path[last:], "result"
	}
	request, err := io.ReadAll(http.MaxBytesReader(w, r.Body, limits.TouchedBytes))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}

	var reply bytes.Buffer
	switch err := h.answer(&reply, name(path), service, listing, request); {
	case errors.Is(err, errNotFound):
		http.NotFound(w, r)
	case err != nil:
		http.Error(w, err.Error(), http.StatusBadRequest)
	default:
		w.Header().Set("Content-Type", "application/x-"+service+"-"+kind)
		_, _ = reply.WriteTo(w) // The client has left.
	}
}

var errNotFound = errors.New("not found")

func (h *Host) answer(reply io.Writer, name, service string, listing bool, request []byte) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	switch repo := h.repositories[name]; {
	case repo == nil || service != uploadPack && service != receivePack:
		return errNotFound
	case listing:
		return repo.advertise(reply, service)
	case service == uploadPack:
		return repo.upload(reply, request)
	default:
		return repo.receive(reply, request)
	}
}
