//go:build unix

package test

import (
	"bytes"
	"context"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"path"
	"regexp"
	"strings"
	"sync"

	"flightroom/internal/testkit/gittest"
)

// flakyHost stands before real git. It fails requests, delivers pushes late,
// loses replies, and has the server killed in mid-push.
type flakyHost struct {
	git *gittest.Host

	// mu also keeps pushes and people's commits apart, as a host's ref locks do.
	mu     sync.Mutex
	random *rand.Rand
	kill   func()
	calm   bool
	// dark is how many more requests fail whatever they are.
	dark int
	late []*http.Request
	// landed holds the commits that Flightroom has moved main to, by repository.
	landed map[string][]string
	faults map[string]int
}

func (h *flakyHost) intercept(w http.ResponseWriter, r *http.Request) bool {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return true
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	isPush := r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/git-receive-pack")

	h.mu.Lock()
	defer h.mu.Unlock()
	roll := h.random.IntN(100)
	switch {
	case h.calm && isPush:
		h.push(w, r)
		return true
	case h.calm:
		return false
	case h.dark > 0 || roll < 2:
		h.dark = max(h.dark-1, 0)
		h.faults["failed requests"]++
	case !isPush:
		return false
	case roll < 14:
		h.faults["late pushes"]++
		h.late = append(h.late, r.Clone(context.WithoutCancel(r.Context())))
	case roll < 24:
		h.faults["lost replies"]++
		h.push(httptest.NewRecorder(), r)
		h.dark = 2
	case roll < 36:
		h.faults["kills in mid-push"]++
		h.late = append(h.late, r.Clone(context.WithoutCancel(r.Context())))
		h.kill()
	default:
		h.push(w, r)
		return true
	}
	w.WriteHeader(http.StatusGatewayTimeout)
	return true
}

var movesMain = regexp.MustCompile(`[0-9a-f]{40} ([0-9a-f]{40}) refs/heads/main\x00`)

// push lets git carry out a push, and notes it if it moves main.
func (h *flakyHost) push(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // it is in memory
	r.Body = io.NopCloser(bytes.NewReader(body))
	reply := httptest.NewRecorder()
	h.git.ServeGit(reply, r)
	if move := movesMain.FindSubmatch(body); move != nil && strings.Contains(reply.Body.String(), "ok refs/heads/main") {
		repository := strings.TrimSuffix(path.Base(path.Dir(r.URL.Path)), ".git")
		h.landed[repository] = append(h.landed[repository], string(move[1]))
	}
	w.Header().Set("Content-Type", reply.Header().Get("Content-Type"))
	w.WriteHeader(reply.Code)
	_, _ = w.Write(reply.Body.Bytes()) // the server may be dead
}

// deliverLate lets each push that is still under way arrive, with the given chance.
func (h *flakyHost) deliverLate(chance float64) {
	h.mu.Lock()
	defer h.mu.Unlock()
	var still []*http.Request
	for _, r := range h.late {
		if h.random.Float64() < chance {
			h.push(httptest.NewRecorder(), r)
		} else {
			still = append(still, r)
		}
	}
	h.late = still
}

// locked runs f while no push is being carried out.
func (h *flakyHost) locked(f func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	f()
}
