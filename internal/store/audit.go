package store

import (
	"context"
	"strings"
	"time"
	"unicode"

	"flightroom/internal/domain/org"
)

// Audited is Write for a change that belongs in the audit log: both the change
// and its entry are committed, or neither is.
func (db *DB) Audited(ctx context.Context, entry org.AuditEntry, write func(ctx context.Context, tx *Tx) error) error {
	return db.Write(ctx, func(ctx context.Context, tx *Tx) error {
		if err := write(ctx, tx); err != nil {
			return err
		}
		return tx.Audit(ctx, entry)
	})
}

// Record adds an entry to the audit log for something that changes nothing else, such as a refusal.
func (db *DB) Record(ctx context.Context, entry org.AuditEntry) error {
	return db.Write(ctx, func(ctx context.Context, tx *Tx) error { return tx.Audit(ctx, entry) })
}

// Audit records entries in the transaction of what they describe.
func (tx *Tx) Audit(ctx context.Context, entries ...org.AuditEntry) error {
	tx.tally(func(t Tally) { t.Audited(entries) })
	now := Now()
	rows := make([][]any, len(entries))
	for i, e := range entries {
		rows[i] = []any{now.Add(time.Duration(i) * time.Microsecond), org.NewID(), e.Actor, e.Via, e.Action, e.Project, e.Subject, e.Detail, foldedEntry(e)}
	}
	return tx.insert(ctx, `audit (at, id, actor, via, action, project, subject, detail, folded)`, rows)
}

// foldedEntry returns the text that a search goes through, or nothing if the database can lower that itself.
func foldedEntry(e org.AuditEntry) string {
	text := e.Action + " " + e.Subject + " " + e.Detail
	if !strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII }) {
		return ""
	}
	return fold(text)
}

// AuditFilter narrows the audit log. An empty field lets everything through.
type AuditFilter struct {
	// Actor is a person's address or name, or part of a name.
	Actor   string
	Project string
	// Words must all occur in the action, subject or detail.
	Words        string
	Since, Until time.Time
}

// AuditLog lists entries, newest first.
func (q Queries) AuditLog(ctx context.Context, by AuditFilter, page Page) ([]org.AuditEntry, string, error) {
	var f filter
	if err := q.byPerson(ctx, &f, "actor", by.Actor); err != nil {
		return nil, "", err
	}
	if err := q.byName(ctx, &f, "project", projectName, by.Project); err != nil {
		return nil, "", err
	}
	f.contains("coalesce(nullif(folded, ''), lower(action || ' ' || subject || ' ' || detail))", by.Words)
	f.add("at >= ?", by.Since)
	if !by.Until.IsZero() {
		f.add("at < ?", by.Until)
	}
	return listing[org.AuditEntry]{
		query: `SELECT id, at, actor, via, action, project, subject, detail FROM audit`, timeColumn: "at", idColumn: "id",
		fields: func(e *org.AuditEntry) []any {
			return []any{&e.ID, timeInto(&e.At), &e.Actor, &e.Via, &e.Action, &e.Project, &e.Subject, &e.Detail}
		},
		key: func(e org.AuditEntry) (time.Time, string) { return e.At, e.ID },
	}.page(ctx, q, f, page)
}
