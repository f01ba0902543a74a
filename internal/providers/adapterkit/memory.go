package adapterkit

import (
	"container/list"
	"sync"
)

// memory keeps the values that were used last, up to a size in bytes. It is safe for concurrent use.
type memory[V any] struct {
	most int

	mu    sync.Mutex
	bytes int
	byKey map[string]*list.Element
	// byUse has the latest in front.
	byUse list.List
}

type memo[V any] struct {
	key   string
	value V
	bytes int
}

func newMemory[V any](most int) *memory[V] {
	return &memory[V]{most: most, byKey: map[string]*list.Element{}}
}

func (m *memory[V]) get(key string) (value V, ok bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	element, ok := m.byKey[key]
	if !ok {
		return value, false
	}
	m.byUse.MoveToFront(element)
	return element.Value.(memo[V]).value, true
}

// memoOverhead is roughly what an entry costs besides its key and content.
const memoOverhead = 512

func (m *memory[V]) put(key string, value V, bytes int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if old, ok := m.byKey[key]; ok {
		m.remove(old)
	}
	bytes += len(key) + memoOverhead
	m.byKey[key] = m.byUse.PushFront(memo[V]{key, value, bytes})
	m.bytes += bytes
	for m.bytes > m.most {
		m.remove(m.byUse.Back())
	}
}

func (m *memory[V]) remove(element *list.Element) {
	old := m.byUse.Remove(element).(memo[V])
	delete(m.byKey, old.key)
	m.bytes -= old.bytes
}
