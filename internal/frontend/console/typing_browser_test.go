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
	// losesAnswer has the next form arrive, and its answer not.
	losesAnswer atomic.Bool
}

func newIngress(t *testing.T, r *servertest.Replica) *ingress {
	t.Helper()
	in := &ingress{}
	in.leadTo(r)
	in.Server = httptest.NewServer(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(in.upstream.Load()) },
		ModifyResponse: func(r *http.Response) error {
			if r.Request.Method == http.MethodPost && in.losesAnswer.Swap(false) {
				return http.ErrAbortHandler
			}
			return nil
		},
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
		tab := s.open(project).Open(front.URL+project).Fill("Mode", "accept_edits").Fill("Ask for a change", "Count to two")
		tab.Offline(true).Click("Ask in app").Sees("Your text is kept").IsLegible("typing-cut").Offline(false)
		s.Model.Then(editA(), servertest.Finish())
		tab.Open(front.URL + project).Sees("12 of 8,000")
		front.losesAnswer.Store(true)
		tab.Click("Ask in app").Sees("Your text is kept").Click("Ask in app").Click("Yes, push it").Sees("Ready for review", "1 file changed")
		if jobs := s.Owner.OK("GET /jobs", nil).Text; strings.Count(jobs, `"review_rounds"`) != 1 {
			t.Errorf("one request became %s", jobs)
		}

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
		signOut(tab).Click("Send").Until(`location.pathname === "/sign-in"`)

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

func TestBrowserKeepsACommentOnItsLineWhenTheDiffChanges(t *testing.T) {
	inEachLook(t, func(_ *testing.T, s stage) {
		job := s.Ask(change.Proposed, servertest.Edit("src/rows.txt", "row 100.", "changed"))
		tab := s.open(pathOf(job)).Click("101").Click("Comment on line 101").Key("Why?")
		followUp(s.Server, job, servertest.Edit("src/rows.txt", "row 1.\n", "row 0.\nrow 1.\n"), servertest.Finish())
		tab.Sees("This job has changed").Click("Send all comments").Sees("their numbers may be others now")
		s.Model.Then(llmtest.Say("It is a row."))
		tab.Click("Show it as it is now").Sees("row 0.").Click("Send all comments").Sees("It is a row.", "src/rows.txt:102")
	})
}

func TestBrowserKeepsASettingsFormThroughACutAndASignOut(t *testing.T) {
	inEachLook(t, func(t *testing.T, s stage) {
		tab := s.open(project+"/policy").Fill("Rules", "deny read hr/")
		tab.Offline(true).Click("Save the policy").Sees("Your text is kept").Offline(false)
		signOut(tab).Click("Save the policy").Sees("Your sign-in has ended").IsLegible("typing-signed-out")
		link, err := s.SignInLink(t.Context(), owner, "/")
		if err != nil {
			t.Fatal(err)
		}
		consoletest.Eval[any](tab, `void fetch("`+link+`").then(() => window.back = true)`)
		tab.Until("window.back").Click("Save the policy").Sees("The policy is saved").Until(holds("[name=rules]", "deny read hr/"))
	})
}

// signOut ends the sign-in behind the page's back.
func signOut(tab *consoletest.Tab) *consoletest.Tab {
	consoletest.Eval[any](tab, `void fetch("/sign-out", {method: "POST", body: new URLSearchParams({do: "sign-out"})}).then(() => window.out = true)`)
	return tab.Until("window.out")
}

func TestBrowserSendsAFormAgainAfterThePersonChoseToStay(t *testing.T) {
	inEachLook(t, func(_ *testing.T, s stage) {
		tab := s.open("/admin/policy").Fill("Rules", "deny read hr/").Click("Pause all AI work…").ClickAndStay("Pause all AI work")
		consoletest.Eval[any](tab, `document.querySelector("textarea[name=rules]").form.reset()`)
		tab.Click("Pause all AI work").Sees("AI work is paused")
		tab.Fill("Rules", "deny read hr/").Click("Save the policy").Sees("The policy is saved")

		tab.Open(project).Withholds("Ask in app")
		s.Owner.OK("DELETE /pause", nil)
		tab.Lacks("AI work is paused").Fill("Ask for a change", "Count").Click("Ask in app").Sees("No changes")
	})
}
