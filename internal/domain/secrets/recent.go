package secrets

import (
	"crypto/sha256"
	"slices"
	"sync"

	"flightroom/internal/limits"
)

// memo remembers where the secrets of recent files stand, and nothing of their
// text. One file is masked for a search, a read, an edit and a diff, and again in the next job.
type memo struct {
	mu    sync.Mutex
	spans map[version][]Span
	size  int
}

type version struct {
	path string
	sum  [sha256.Size]byte
}

var recent = memo{spans: map[version][]Span{}}

func (m *memo) recall(path string, text []byte, find func(string, []byte) []Span) []Span {
	key := version{path, sha256.Sum256(text)}
	m.mu.Lock()
	spans, known := m.spans[key]
	m.mu.Unlock()
	if !known {
		spans = find(path, text)
		m.remember(key, spans)
	}
	return slices.Clone(spans)
}

func (m *memo) remember(key version, spans []Span) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.size > limits.RememberedSecrets {
		clear(m.spans)
		m.size = 0
	}
	m.spans[key] = spans
	m.size += 1 + len(spans)
}
