// Package console is the web console. Pages are rendered on the server and work
// without JavaScript. Each form posts to its own page and calls one operation,
// which checks permissions; a page only avoids offering what would be refused.
package console

import (
	"log/slog"
	"net/http"

	"github.com/labstack/echo/v4"

	"flightroom/internal/accounts/admin"
	"flightroom/internal/accounts/auth"
	"flightroom/internal/apply"
	"flightroom/internal/assistant/maestro"
	"flightroom/internal/domain/fault"
	"flightroom/internal/jobs"
	"flightroom/internal/jobs/automation"
	"flightroom/internal/jobs/campaign"
	"flightroom/internal/notify"
	"flightroom/internal/watch"
)

// Console holds the operations behind the pages.
type Console struct {
	Jobs      *jobs.Service
	Apply     *apply.Service
	Campaigns *campaign.Service
	Admin     *admin.Service
	Watcher   *watch.Watcher
	Tokens    auth.Tokens
	SignIns   *auth.SignIns

	Maestro     *maestro.Service
	Automations *automation.Service
	Webhooks    *notify.Service

	// SSO is nil while single sign-on is off.
	SSO       *auth.SSO
	Log       *slog.Logger
	PublicURL string
	// Suggestions returns the requests that a scripted model can do, and none for a real one.
	Suggestions func() []string

	echo    *echo.Echo
	origins *http.CrossOriginProtection
}

// handler answers a visit: it renders a page or redirects.
type handler func(*visit) error

// forms are a page's forms, by the value of their field "do".
type forms map[string]handler

// Mount adds the pages.
func (c *Console) Mount(e *echo.Echo) {
	c.echo = e
	c.origins = http.NewCrossOriginProtection()
	// A proxy may rewrite Host, which older browsers' requests are checked against.
	_ = c.origins.AddTrustedOrigin(c.PublicURL) // the settings have checked its form
	mountAssets(e)
	c.signInRoutes()
	c.projectRoutes()
	c.jobRoutes()
	c.campaignRoutes()
	c.repositoryRoutes()
	c.policyRoutes()
	c.peopleRoutes()
	c.memberRoutes()
	c.ssoRoutes()
	c.accountRoutes()
	c.hostAccountRoutes()
	c.conventionRoutes()
	c.connectionRoutes()
	c.aiRoutes()
	c.recordRoutes()
	c.maestroRoutes()
	c.automationRoutes()
	c.webhookRoutes()
	e.RouteNotFound("/*", c.serve(func(*visit) error { return fault.New(fault.NotFound, "There is no page at this address.") }))
}

// page adds a page for people who are signed in.
func (c *Console) page(path string, show handler, posts forms) { c.add(path, signedIn, show, posts) }

// public adds a page for anybody.
func (c *Console) public(path string, show handler, posts forms) {
	c.add(path, func(h handler) handler { return h }, show, posts)
}

// add shows a form's refusal on the page that it came from, with what was typed.
func (c *Console) add(path string, guard func(handler) handler, show handler, posts forms) {
	c.echo.GET(path, c.serve(guard(show)))
	c.echo.POST(path, c.serve(guard(func(v *visit) error {
		if err := v.readForm(); err != nil {
			return err
		}
		post, ok := posts[v.posted("do")]
		if !ok {
			return fault.New(fault.Invalid, "This page has no such form. Load it again.")
		}
		err := post(v)
		if err == nil {
			return nil
		}
		if refusal, ok := fault.As(err); ok && refusal.Reason == fault.ReasonOpenOnHost {
			return v.leaveForHost(refusal.URL)
		}
		v.refuse(err)
		return show(v)
	})))
}

const (
	// leavingPolicy is for a page with a form whose answer redirects to another site, which browsers count as a form-action.
	leavingPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; frame-ancestors 'none'"
	contentPolicy = leavingPolicy + "; form-action 'self'"
)

func (c *Console) serve(h handler) echo.HandlerFunc {
	return func(ec echo.Context) error {
		v := &visit{console: c, echo: ec, request: ec.Request(), ctx: ec.Request().Context(), status: http.StatusOK}
		header := ec.Response().Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("Cache-Control", "no-store")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cross-Origin-Opener-Policy", "same-origin")
		err := v.identify()
		if c.origins.Check(v.request) != nil {
			err = fault.New(fault.Forbidden, "This form was sent from another site, so nothing was done.")
		}
		if err == nil {
			err = h(v)
		}
		if err == nil || ec.Response().Committed || v.gone() {
			return nil
		}
		v.refuse(err)
		return v.render("error", v)
	}
}
