package console_test

import (
	"testing"

	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/change"
	"flightroom/internal/testkit/consoletest"
	"flightroom/internal/testkit/gittest"
	"flightroom/internal/testkit/llmtest"
	"flightroom/internal/testkit/servertest"
)

func TestMain(m *testing.M) { consoletest.Main(m) }

type body = servertest.Body

const (
	owner    = servertest.OwnerEmail
	project  = "/projects/" + servertest.Project
	password = "seven quiet herons wait"
)

const shipping = `package checkout

// Shipping returns the cost of delivery in cents.
func Shipping(order Order) int {
	if order.Total() >= 10000 {
		return 0
	}
	return 495
}
`

func sampleFiles() gittest.Files {
	return gittest.Files{
		"checkout/shipping.go": shipping, "a.txt": "one\n", "AGENTS.md": "Keep it short.\n", ".env": "KEY=1\n",
		"web/banner.html": "<aside class=\"banner\">\n  <p>Free shipping on orders over $100.</p>\n</aside>\n",
	}
}

// newShop returns a server whose project has one repository on a plain git host.
func newShop(tb testing.TB, settings ...string) (*servertest.Server, *gittest.Repo) {
	tb.Helper()
	s := servertest.New(tb, settings...)
	return s, s.Repo("app", sampleFiles())
}

func editA() llmtest.Step { return servertest.Edit("a.txt", "one", "two") }

// ping is the call that the test of an AI wants.
func ping() llmtest.Step { return llmtest.Call("ping", llmtest.Args{"word": "hello"}) }

func finish(title, summary string) llmtest.Step {
	return llmtest.Call("finish", llmtest.Args{"title": title, "summary": summary})
}

// asked has the Owner ask with the given choices, and the model take exactly the steps.
func asked(s *servertest.Server, choices body, want change.State, steps ...llmtest.Step) apitypes.Job {
	s.Model.Then(steps...)
	return s.Owner.Settle(s.Owner.Submit(choices), want)
}

func pathOf(job apitypes.Job) string { return "/jobs/" + job.ID }
