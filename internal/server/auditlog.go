package server

import (
	"log/slog"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/org"
)

// auditLog is the store.Tally that copies each committed audit entry to the log.
type auditLog struct{ log *slog.Logger }

func (a auditLog) Audited(entries []org.AuditEntry) {
	for _, e := range entries {
		a.log.Info("audit", "actor", e.Actor, "via", e.Via, "action", e.Action, "project", e.Project, "subject", e.Subject, "detail", e.Detail)
	}
}

func (auditLog) Used(change.Usage) {}
func (auditLog) WebhookFailed()    {}
