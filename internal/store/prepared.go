package store

import (
	"context"
	"database/sql"
	"sync"
)

// mostPrepared bounds the cache, as filters can spell many queries.
const mostPrepared = 400

// prepared keeps a pool's statements compiled. SQLite otherwise spends more time
// parsing our queries than running them; pgx keeps its own cache.
type prepared struct {
	pool *sql.DB

	mu         sync.RWMutex
	statements map[string]*sql.Stmt
}

func newPrepared(pool *sql.DB) *prepared {
	return &prepared{pool: pool, statements: map[string]*sql.Stmt{}}
}

func (p *prepared) find(query string) *sql.Stmt {
	p.mu.RLock()
	defer p.mu.RUnlock()
	return p.statements[query]
}

// learn needs a free connection. A query that it cannot keep just runs unprepared.
func (p *prepared) learn(ctx context.Context, query string) {
	p.mu.RLock()
	full := len(p.statements) >= mostPrepared
	p.mu.RUnlock()
	if full {
		return
	}
	statement, err := p.pool.PrepareContext(ctx, query)
	if err != nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.statements[query] != nil {
		_ = statement.Close() // somebody else was quicker
		return
	}
	p.statements[query] = statement
}

func (p *prepared) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	return p.pool.ExecContext(ctx, query, args...)
}

func (p *prepared) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	if statement := p.find(query); statement != nil {
		return statement.QueryContext(ctx, args...)
	}
	p.learn(ctx, query)
	return p.pool.QueryContext(ctx, query, args...)
}

// preparedTx uses the statements inside a transaction. That holds the one
// connection that writes, so new queries are learned only once it has ended.
type preparedTx struct {
	*prepared
	tx      *sql.Tx
	unknown []string
}

func (p *preparedTx) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	if statement := p.find(query); statement != nil {
		return p.tx.StmtContext(ctx, statement).ExecContext(ctx, args...)
	}
	p.unknown = append(p.unknown, query)
	return p.tx.ExecContext(ctx, query, args...)
}

func (p *preparedTx) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	if statement := p.find(query); statement != nil {
		return p.tx.StmtContext(ctx, statement).QueryContext(ctx, args...)
	}
	p.unknown = append(p.unknown, query)
	return p.tx.QueryContext(ctx, query, args...)
}

func (p *preparedTx) learnUnknown(ctx context.Context) {
	for _, query := range p.unknown {
		if p.find(query) == nil {
			p.learn(ctx, query)
		}
	}
}
