package hosttest

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"time"

	"flightroom/internal/domain/org"
)

// Usage is what has been asked of a host's API.
type Usage struct {
	// Counted are the Requests that the host charges for. Refused ones were past its limit.
	Requests, Counted, Refused int
	// Resent counts replies that a conditional request would have spared.
	Resent int
	// Logs counts downloads of a CI job's log.
	Logs int
}

// meter gives a host its rate limit and its ETags, each in the host's own manner.
// Gitea has neither, so its limit is that of a proxy in front of it.
type meter struct {
	kind org.HostKind
	next http.Handler

	mu    sync.Mutex
	usage Usage
	limit int
	reset time.Time
	// spent is by allowance, and sent holds the last ETag by address.
	spent map[string]int
	sent  map[string]string
}

func newMeter(kind org.HostKind, next http.Handler) *meter {
	m := &meter{kind: kind, next: next, sent: map[string]string{}}
	m.Limit(5000)
	return m
}

func (m *meter) Limit(requests int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.limit = requests
	m.reset = time.Now().Add(time.Hour)
	m.spent = map[string]int{}
}

func (m *meter) Usage() Usage {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.usage
}

// allowanceOf tells GitHub's apart: GraphQL's, an App's own, and the rest.
func allowanceOf(r *http.Request) string {
	switch {
	case strings.HasSuffix(r.URL.Path, "/graphql"):
		return "graphql"
	case strings.HasPrefix(r.URL.Path, "/api/v3/app/"), strings.HasSuffix(r.URL.Path, "/installation"):
		return "app"
	}
	return "core"
}

func (m *meter) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !strings.Contains(r.URL.Path, "/api/v") && !strings.Contains(r.URL.Path, "/_apis") && allowanceOf(r) == "core" {
		m.next.ServeHTTP(w, r)
		return
	}
	allowance := allowanceOf(r)
	if m.refuses(w, allowance) {
		return
	}
	address := r.URL.String()
	answer := httptest.NewRecorder()
	m.next.ServeHTTP(answer, r)
	maps.Copy(w.Header(), answer.Header())

	m.mu.Lock()
	defer m.mu.Unlock()
	unchanged := false
	if hasETags := m.kind == org.GitHub || m.kind == org.GitLab; hasETags && r.Method == http.MethodGet && answer.Code == http.StatusOK {
		etag := fmt.Sprintf(`W/"%x"`, sha256.Sum256(answer.Body.Bytes()))
		w.Header().Set("ETag", etag)
		unchanged = r.Header.Get("If-None-Match") == etag
		if !unchanged && m.sent[address] == etag {
			m.usage.Resent++
		}
		m.sent[address] = etag
	}
	if !unchanged || m.kind != org.GitHub {
		m.usage.Counted++
		m.spent[allowance]++
	}
	if strings.HasSuffix(r.URL.Path, "/trace") || strings.Contains(r.URL.Path, "/logs") {
		m.usage.Logs++
	}
	m.tell(w.Header(), allowance)
	if unchanged {
		w.WriteHeader(http.StatusNotModified)
		return
	}
	w.WriteHeader(answer.Code)
	_, _ = answer.Body.WriteTo(w)
}

func (m *meter) refuses(w http.ResponseWriter, allowance string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.usage.Requests++
	if time.Now().After(m.reset) {
		m.reset = time.Now().Add(time.Hour)
		clear(m.spent)
	}
	if m.spent[allowance] < m.limit {
		return false
	}
	m.usage.Refused++
	m.tell(w.Header(), allowance)
	if m.kind == org.GitHub {
		call{ResponseWriter: w}.reply(http.StatusForbidden, object{"message": "API rate limit exceeded"})
		return true
	}
	w.Header().Set("Retry-After", strconv.Itoa(int(time.Until(m.reset).Seconds())))
	http.Error(w, "Retry later", http.StatusTooManyRequests)
	return true
}

func (m *meter) tell(header http.Header, allowance string) {
	prefix := "RateLimit-"
	if m.kind == org.GitHub || m.kind == org.AzureDevOps {
		prefix = "X-RateLimit-"
		header.Set(prefix+"Resource", allowance)
	}
	header.Set(prefix+"Limit", strconv.Itoa(m.limit))
	header.Set(prefix+"Remaining", strconv.Itoa(max(m.limit-m.spent[allowance], 0)))
	header.Set(prefix+"Reset", strconv.FormatInt(m.reset.Unix(), 10))
}
