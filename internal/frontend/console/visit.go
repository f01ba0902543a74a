package console

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/safetext"
)

// visit is one request. Every page's data embeds it, so templates can use what it exports.
type visit struct {
	// Actor has no ID until somebody has signed in.
	Actor org.Actor
	// Problem is why a form or the page was refused, and Notice what the last form did.
	Problem *fault.Error
	Notice  string
	Paused  bool
	Frame   frame

	console *Console
	echo    echo.Context
	request *http.Request
	ctx     context.Context
	status  int
	form    url.Values
	// unsaved names a form that keeps what was typed although nothing was refused.
	unsaved string
}

const (
	sessionCookie = "session"
	browserCookie = "browser"
	noticeCookie  = "notice"
	failureCookie = "failure"
	ssoCookie     = "sso"

	noticeLife = time.Minute
)

func (v *visit) secure() bool { return strings.HasPrefix(v.console.PublicURL, "https:") }

// cookieName has the prefix that keeps a neighbouring subdomain from planting the cookie.
func (v *visit) cookieName(name string) string {
	if v.secure() {
		return "__Host-flightroom_" + name
	}
	return "flightroom_" + name
}

func (v *visit) cookie(name string) string {
	cookie, err := v.request.Cookie(v.cookieName(name))
	if err != nil {
		return ""
	}
	value, _ := url.QueryUnescape(cookie.Value) // a damaged one counts as none
	return value
}

func (v *visit) takeCookie(name string) string {
	value := v.cookie(name)
	if value != "" {
		v.setCookie(name, "", 0)
	}
	return value
}

// setCookie removes the cookie if its life is zero.
func (v *visit) setCookie(name, value string, life time.Duration) {
	age := int(life.Seconds())
	if life == 0 {
		age = -1
	}
	v.echo.SetCookie(&http.Cookie{ //nolint:gosec // Secure follows the public address.
		Name: v.cookieName(name), Value: url.QueryEscape(value), Path: "/", MaxAge: age,
		HttpOnly: true, Secure: v.secure(), SameSite: http.SameSiteLaxMode,
	})
}

func (v *visit) identify() (err error) {
	if secret := v.cookie(sessionCookie); secret != "" {
		v.Actor, err = v.console.SignIns.Authenticate(v.ctx, secret)
	}
	if err != nil {
		v.Actor = org.Actor{}
	}
	if fault.Is(err, fault.Unauthenticated) {
		return nil
	}
	return err
}

func signedIn(h handler) handler {
	return func(v *visit) (err error) {
		if v.Actor.ID == "" && v.request.Header.Get("Accept") == "text/event-stream" {
			return fault.New(fault.Unauthenticated, "You are signed out.") // a stream cannot follow the way to the sign-in page
		}
		if v.Actor.ID == "" {
			return v.redirect(signInAddress(v.request.URL.RequestURI()))
		}
		if v.Paused, err = v.console.Jobs.Paused(v.ctx); err != nil {
			return err
		}
		return h(v)
	}
}

// gone reports whether the browser has stopped waiting.
func (v *visit) gone() bool { return errors.Is(v.ctx.Err(), context.Canceled) }

func (v *visit) refuse(err error) {
	v.Problem = fault.Public(v.console.Log, err)
	if v.Stale() {
		v.Problem = fault.New(fault.Stale, staleMessage)
	}
	v.status = v.Problem.Code.Status()
	if wait := v.Problem.RetryAfter; wait > 0 {
		v.echo.Response().Header().Set("Retry-After", strconv.Itoa(max(int(wait.Seconds()), 1)))
	}
}

func (v *visit) param(name string) string { return v.echo.Param(name) }

// Query returns a parameter of the address.
func (v *visit) Query(name string) string { return safetext.Trim(v.echo.QueryParam(name)) }

// Here is the page's path.
func (v *visit) Here() string { return v.request.URL.EscapedPath() }

// With returns the page's address with parameters changed, given as names and
// values in turn. It leads to the first page of a list, unless it sets the cursor.
func (v *visit) With(pairs ...string) string {
	query := v.request.URL.Query()
	query.Del("cursor")
	for i := 0; i < len(pairs); i += 2 {
		query.Set(pairs[i], pairs[i+1])
		if pairs[i+1] == "" {
			query.Del(pairs[i])
		}
	}
	return strings.TrimSuffix(v.Here()+"?"+query.Encode(), "?")
}

func (v *visit) redirect(to string) error { return v.echo.Redirect(http.StatusSeeOther, to) }

// done ends a form: unless err is set, it leads to a page that shows the notice.
func (v *visit) done(err error, to, notice string) error {
	if err != nil {
		return err
	}
	if notice != "" {
		v.setCookie(noticeCookie, safetext.Cut(notice, 250), noticeLife)
	}
	return v.redirect(to)
}

// back is done for a form that stays on its page.
func (v *visit) back(err error, notice string) error { return v.done(err, v.With(), notice) }

// localPath returns next if it is a path on this site, and the front page otherwise.
func localPath(next string) string {
	u, err := url.Parse(next)
	if err != nil || u.Host != "" || !strings.HasPrefix(next, "/") || strings.HasPrefix(next, "//") || strings.Contains(next, `\`) {
		return "/"
	}
	return next
}

// Administers reports whether the actor may change the organization's settings.
func (v *visit) Administers() bool { return v.Actor.Can(org.Administer, "") }

// Inspects reports whether the actor may read them.
func (v *visit) Inspects() bool { return v.Actor.Can(org.Inspect, "") }

// Suggestions are the requests that the scripted model can do, if the model is scripted.
func (v *visit) Suggestions() []string { return v.console.Suggestions() }
