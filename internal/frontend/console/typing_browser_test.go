package console_test

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"flightroom/internal/domain/change"
	"flightroom/internal/testkit/consoletest"
	"flightroom/internal/testkit/llmtest"
	"flightroom/internal/testkit/servertest"
)

// ingress keeps one address for a server that comes back on another.
type ingress struct {
	*httptest.Server
	upstream atomic.Pointer[url.URL]
}

func newIngress(t *testing.T, r *servertest.Replica) *ingress {
	t.Helper()
	in := &ingress{}
	in.leadTo(r)
	in.Server = httptest.NewServer(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(in.upstream.Load()) },
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) {
			http.Error(w, "Bad gateway", http.StatusBadGateway)
		},
	})
	t.Cleanup(in.Close)
	return in
}

func (in *ingress) leadTo(r *servertest.Replica) {
	in.upstream.Store(&url.URL{Scheme: "http", Host: r.Address()})
}

func TestBrowserKeepsARequestThroughACutAndARestart(t *testing.T) {
	inEachLook(t, func(t *testing.T, s stage) {
		front := newIngress(t, s.Replica)
		tab := s.open(project).Open(front.URL+project).Fill("Ask for a change", "Count to two")
		tab.Offline(true).Click("Ask in app").Sees("Your text is kept").IsLegible("typing-cut").Offline(false)
		s.Model.Then(editA(), servertest.Finish())
		tab.Open(front.URL+project).Sees("12 of 8,000").Click("Ask in app").Sees("Ready for review", "1 file changed")

		s.Restart()
		tab.Fill("Follow up", "And more").Click("Send").Sees("Your text is kept")
		front.leadTo(s.Replica)
		s.Model.Then(llmtest.Say("There is no more."))
		tab.Click("Send").Sees("And more", "There is no more.", "0 of 8,000")
	})
}

func TestBrowserKeepsCommentsThroughASignOutAndAFailure(t *testing.T) {
	inEachLook(t, func(t *testing.T, s stage) {
		job := s.Ask(change.Proposed, editA())
		tab := s.open(pathOf(job)).Click("1").Key(kb.ArrowDown).Click("Comment on line 1").Key("Why two?").Fill("Follow up", "And more")
		consoletest.Eval[any](tab, `void fetch("/sign-out", {method: "POST", body: new URLSearchParams({do: "sign-out"})}).then(() => window.out = true)`)
		tab.Until("window.out").Click("Send").Until(`location.pathname === "/sign-in"`)

		s.Model.Then(llmtest.Raw(http.StatusUnauthorized, `{}`), llmtest.Say("It is a number."))
		tab.SignIn(s.Replica, owner, pathOf(job)).Click("Send all comments").Sees("did not get through", "And more", "Why two?", "0 of 8,000")
		tab.IsLegible("typing-failed").Click("Try again").Sees("It is a number.")
		if page := consoletest.Eval[string](tab, "document.body.innerText"); strings.Count(page, "Why two?") != 2 {
			t.Errorf("the comment did not come with both requests:\n%s", page)
		}

		tab.Click("Comment on a line").Fill("Line", "2").Fill("Comment", "And here?").Click("Send").Sees("no line 2 in a.txt")
		tab.Until(holds("#typed-comments textarea", "And here?"))
	})
}

func TestBrowserSendsAFormAgainAfterThePersonChoseToStay(t *testing.T) {
	inEachLook(t, func(_ *testing.T, s stage) {
		tab := s.open("/admin/policy").Fill("Rules", "deny read hr/").Click("Pause all AI work…").ClickAndStay("Pause all AI work")
		consoletest.Eval[any](tab, `document.querySelector("textarea[name=rules]").form.reset()`)
		tab.Click("Pause all AI work").Sees("AI work is paused")
		tab.Fill("Rules", "deny read hr/").Click("Save the policy").Sees("The policy is saved")
	})
}
