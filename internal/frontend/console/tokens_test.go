package console_test

import (
	"net/http"
	"testing"

	"flightroom/internal/domain/fault"
	"flightroom/internal/testkit/consoletest"
	"flightroom/internal/testkit/servertest"
)

func TestAnAdminGivesLimitsAndRevokesAServiceAccountsToken(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	v := consoletest.SignIn(t, s.Replica, servertest.OwnerEmail)
	v.Get("/admin/tokens").Press("Save", "max_days", "45").Shows("is saved")
	account := v.Get("/admin/users").Press("Invite by link", "name", "CI", "email", "ci@example.test", "service", "true").Shows("cannot sign in").Lacks("Never")
	ci := *s.Owner
	ci.Token = account.Press("Make the token", "name", "pipeline", "project", servertest.Project).Copyable()
	ci.OK("GET /me", nil)
	v.Get("/admin/tokens").Shows("pipeline", "Only in shop", "ci@example.test").Press("Revoke pipeline").Lacks("Only in shop")
	ci.Refused(fault.Unauthenticated, "GET /me", nil)
	v.Get("/login/0123").Is(http.StatusNotFound)
}
