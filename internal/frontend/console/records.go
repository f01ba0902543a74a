package console

import (
	"net/http"
	"time"

	"flightroom/internal/accounts/admin"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/jobs"
)

func (c *Console) recordRoutes() {
	c.page("/admin/audit", c.auditPage, nil)
	c.page("/admin/audit.csv", c.exportAudit, nil)
	c.page("/admin/receipts", c.receiptsPage, nil)
	c.reportRoutes()
}

// auditFilter reads days in UTC, and includes the last one.
func (v *visit) auditFilter() (admin.AuditFilter, error) {
	filter := admin.AuditFilter{Actor: v.Query("actor"), Project: v.Query("project"), Words: safetext.Cut(v.Query("q"), 200)}
	for name, day := range map[string]*time.Time{"since": &filter.Since, "until": &filter.Until} {
		if typed := v.Query(name); typed != "" {
			var err error
			if *day, err = time.Parse(time.DateOnly, typed); err != nil {
				return filter, fault.New(fault.Invalid, "%q is not a date such as 2030-01-31.", safetext.Line(typed, 40))
			}
		}
	}
	if !filter.Until.IsZero() {
		filter.Until = filter.Until.AddDate(0, 0, 1)
	}
	return filter, nil
}

// keepFilter leaves a mistyped filter on its page, with the reason and no results.
func (v *visit) keepFilter(err error) error {
	if fault.Is(err, fault.Invalid) && v.Inspects() {
		v.refuse(err)
		return nil
	}
	return err
}

type auditPage struct {
	*visit
	Entries []org.AuditEntry
	Next    string
}

func (c *Console) auditPage(v *visit) error {
	page := auditPage{visit: v}
	filter, err := v.auditFilter()
	if err == nil {
		page.Entries, page.Next, err = c.Admin.Audit(v.ctx, v.Actor, filter, admin.Page{Cursor: v.Query("cursor")})
	}
	if err := v.keepFilter(err); err != nil {
		return err
	}
	v.enterAdministration("Audit log")
	return v.render("audit", page)
}

func (c *Console) exportAudit(v *visit) error {
	filter, err := v.auditFilter()
	if err != nil {
		return err
	}
	write, err := c.Admin.ExportAudit(v.ctx, v.Actor, filter)
	if err != nil {
		return err
	}
	v.attach("audit.csv")
	v.echo.Response().Header().Set("Content-Type", "text/csv; charset=utf-8")
	if err := write(v.echo.Response()); err != nil {
		c.Log.Warn("audit_export_cut_off", "error", err)
		panic(http.ErrAbortHandler) // so that half a log cannot pass for all of it
	}
	return nil
}

type receiptsPage struct {
	*visit
	// Job is nil in the search across all jobs.
	Job      *change.Job
	Receipts []change.Receipt
	Next     string
}

func (c *Console) receiptsPage(v *visit) (err error) {
	page := receiptsPage{visit: v}
	filter := admin.ReceiptFilter{Project: v.Query("project"), Repository: v.Query("repository"), Path: v.Query("path")}
	page.Receipts, page.Next, err = c.Admin.Receipts(v.ctx, v.Actor, filter, admin.Page{Cursor: v.Query("cursor")})
	if err := v.keepFilter(err); err != nil {
		return err
	}
	v.enterAdministration("Receipts")
	return v.render("receipts", page)
}

func (c *Console) jobReceiptsPage(v *visit) error {
	on, err := v.enterJob()
	if err != nil {
		return err
	}
	page := receiptsPage{visit: v, Job: on.Job}
	if page.Receipts, page.Next, err = c.Jobs.Receipts(v.ctx, v.Actor, on.Job.ID, jobs.Page{Cursor: v.Query("cursor")}); err != nil {
		return err
	}
	return v.render("receipts", page)
}
