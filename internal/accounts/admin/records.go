package admin

import (
	"context"
	"encoding/csv"
	"io"
	"strings"
	"time"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/limits"
	"flightroom/internal/pathguard"
	"flightroom/internal/store"
)

type (
	// AuditFilter narrows the audit log.
	AuditFilter = store.AuditFilter
	// ReceiptFilter narrows the receipts.
	ReceiptFilter = store.ReceiptFilter
	// Page asks for part of a list.
	Page = store.Page
)

// Audit returns a page of the audit log, newest first.
func (s *Service) Audit(ctx context.Context, actor org.Actor, filter AuditFilter, page Page) ([]org.AuditEntry, string, error) {
	if err := actor.May(org.Inspect, ""); err != nil {
		return nil, "", err
	}
	filter.Actor = safetext.Trim(filter.Actor)
	filter.Project = safetext.Trim(filter.Project)
	return s.DB.AuditLog(ctx, filter, page)
}

// ExportAudit returns a function that writes the whole filtered log as CSV, a page at a time.
func (s *Service) ExportAudit(ctx context.Context, actor org.Actor, filter AuditFilter) (func(io.Writer) error, error) {
	if err := actor.May(org.Inspect, ""); err != nil {
		return nil, err
	}
	return func(w io.Writer) error {
		out := csv.NewWriter(w)
		rows := [][]string{{"time", "actor", "via", "action", "project", "subject", "detail"}}
		for page := (Page{Limit: limits.LargestPage}); ; rows = nil {
			entries, next, err := s.Audit(ctx, actor, filter, page)
			if err != nil {
				return err
			}
			for _, e := range entries {
				rows = append(rows, []string{e.At.Format(time.RFC3339), safetext.Cell(e.Actor), string(e.Via), e.Action, safetext.Cell(e.Project), safetext.Cell(e.Subject), safetext.Cell(e.Detail)})
			}
			if err := out.WriteAll(rows); err != nil || next == "" {
				return err
			}
			page.Cursor = next
		}
	}, nil
}

// Receipts tells what has been sent to AIs, by every job there ever was.
func (s *Service) Receipts(ctx context.Context, actor org.Actor, filter ReceiptFilter, page Page) (_ []change.Receipt, _ string, err error) {
	if err := actor.May(org.Inspect, ""); err != nil {
		return nil, "", err
	}
	if filter.Path, err = pathguard.Clean(strings.TrimLeft(safetext.Trim(filter.Path), "/")); err != nil {
		return nil, "", fault.New(fault.Invalid, "That cannot be a file of a repository: %v.", err)
	}
	filter.Job = safetext.Word(filter.Job)
	filter.Project = safetext.Trim(filter.Project)
	filter.Repository = safetext.Trim(filter.Repository)
	return s.DB.Receipts(ctx, filter, page)
}
