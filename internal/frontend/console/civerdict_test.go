package console_test

import (
	"testing"

	"flightroom/internal/domain/change"
	"flightroom/internal/testkit/consoletest"
	"flightroom/internal/testkit/gittest"
	"flightroom/internal/testkit/servertest"
)

func TestTheGuideShowsWhyPushesWaitAndTakesAnAdministratorsWord(t *testing.T) {
	t.Parallel()
	s, repo := newShop(t)
	v := consoletest.SignIn(t, s.Replica, owner)
	v.Get(project + "?guide=1").Shows("a push starts no CI with secrets").Lacks("Vouch")

	repo.Commit("main", gittest.Files{".gitlab-ci.yml": "test: {script: make}\n"})
	v.Get(project+"/repositories/app").Shows("every push of code waits for a person", ".gitlab-ci.yml")
	v.Get(project+"?guide=1").Press("They get none").Shows("Ask for a change", "an administrator vouches")
	asked(s, nil, change.Proposed, servertest.Write("a.js", "one\n"), finish("Count", "Counted."))
}
