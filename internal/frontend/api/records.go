package api

import (
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"flightroom/internal/accounts/admin"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/org"
)

// AuditQuery narrows the audit log.
type AuditQuery struct {
	Actor   string    `query:"actor" doc:"A person's address or name"`
	Project string    `query:"project"`
	Words   string    `query:"q" maxLength:"200" doc:"Words that must all occur in the action, subject or detail"`
	Since   time.Time `query:"since"`
	Until   time.Time `query:"until"`
}

func (a *API) recordRoutes() {
	handle(a, does("GET /audit", "List the audit log, newest first"), func(ctx context.Context, actor org.Actor, in *struct {
		AuditQuery
		Paging
	}) (List[org.AuditEntry], error) {
		return paged(a.Admin.Audit(ctx, actor, admin.AuditFilter(in.AuditQuery), admin.Page(in.Paging)))
	})
	register(a, does("GET /audit.csv", "Export the audit log"), func(ctx context.Context, actor org.Actor, in *AuditQuery) (*huma.StreamResponse, error) {
		write, err := a.Admin.ExportAudit(ctx, actor, admin.AuditFilter(*in))
		return &huma.StreamResponse{Body: func(c huma.Context) {
			c.SetHeader("Content-Type", "text/csv; charset=utf-8")
			if err := write(c.BodyWriter()); err != nil {
				a.Log.Warn("audit_export_cut_off", "error", err)
				panic(http.ErrAbortHandler) // so that half a log cannot pass for all of it
			}
		}}, err
	})
	handle(a, does("GET /receipts", "List what has been sent to AIs"), func(ctx context.Context, actor org.Actor, in *struct {
		Paging
		Job        string `query:"job"`
		Project    string `query:"project"`
		Repository string `query:"repository"`
		Path       string `query:"path"`
	}) (List[change.Receipt], error) {
		filter := admin.ReceiptFilter{Job: in.Job, Project: in.Project, Repository: in.Repository, Path: in.Path}
		return paged(a.Admin.Receipts(ctx, actor, filter, admin.Page(in.Paging)))
	})
	a.reportRoutes()
}
