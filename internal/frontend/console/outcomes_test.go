package console_test

import (
	"net/http"
	"testing"

	"flightroom/internal/domain/change"
	"flightroom/internal/testkit/consoletest"
	"flightroom/internal/testkit/servertest"
)

func TestOutcomesAndUsageShowOneCostForAnyPeriod(t *testing.T) {
	t.Parallel()
	s, _ := newShop(t)
	s.Owner.OK("PATCH /ais/"+servertest.AI, body{"input_price": 10000, "output_price": 0})
	v := consoletest.SignIn(t, s.Replica, owner)
	v.Get("/admin/outcomes").Shows("Nothing was proposed")
	s.Owner.Act(s.Ask(change.Proposed, editA()), "apply", nil)
	s.Owner.Act(s.Ask(change.Proposed, servertest.Write("b.txt", "b\n")), "apply", nil)
	s.Ask(change.NoChanges)

	v.Get(project+"/outcomes").Shows("100%", "$5.00", "$2.50", "app", owner)
	v.Get(project + "/usage?since=2020-01-01").Shows("$5.00")
	for _, page := range []string{"/admin/outcomes", project + "/usage"} {
		v.Get(page + "?until=2020-01-01").Lacks("$5.00")
		v.Get(page + "?since=2020-01-02&until=2020-01-01").Is(http.StatusUnprocessableEntity).Shows("ends before it starts")
	}
}
