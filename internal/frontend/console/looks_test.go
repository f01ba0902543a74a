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

// stage is a server with the repository app, seen in one look.
type stage struct {
	*servertest.Server
	app  *gittest.Repo
	t    *testing.T
	look consoletest.Look
}

// inEachLook runs a test in light on a desktop, and in dark on a phone.
func inEachLook(t *testing.T, test func(t *testing.T, s stage)) {
	t.Helper()
	t.Parallel()
	for _, look := range consoletest.Looks {
		t.Run(look.String(), func(t *testing.T) {
			t.Parallel()
			files := sampleFiles()
			files["src/rows.txt"] = numbered(200)
			files["src/deep/space.py"] = "if a:\n  b()\n"
			s := servertest.New(t)
			test(t, stage{s, s.Repo("app", files), t, look})
		})
	}
}

// open signs the Owner in, and lands on a path.
func (s stage) open(path string) *consoletest.Tab { return s.openAs(owner, path) }

func (s stage) openAs(email, path string) *consoletest.Tab {
	s.t.Helper()
	return consoletest.Browse(s.t, s.Replica).In(s.look).SignIn(s.Replica, email, path)
}

// proposeIn has the Owner ask for a change in some repositories.
func (s stage) proposeIn(repositories []string, steps ...llmtest.Step) apitypes.Job {
	return asked(s.Server, body{"repositories": repositories}, change.Proposed, append(steps, servertest.Finish())...)
}

// holds is an expression for a field having a value.
func holds(selector, value string) string {
	return `document.querySelector("` + selector + `")?.value === "` + value + `"`
}
