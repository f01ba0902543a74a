package journeys

import (
	"fmt"
	"math"
	"net/http"
	"strings"
	"testing"
	"time"

	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/frontend/api"
	"flightroom/internal/jobs/runner"
	"flightroom/internal/limits"
	"flightroom/internal/store"
	"flightroom/internal/store/vault"
	"flightroom/internal/testkit/gittest"
	"flightroom/internal/testkit/llmtest"
	"flightroom/internal/testkit/servertest"
	"flightroom/internal/testkit/storetest"
)

// onEachDatabase runs a journey on a new server with each kind of database.
func onEachDatabase(t *testing.T, journey func(*testing.T, *servertest.Server), settings ...string) {
	t.Helper()
	t.Parallel()
	storetest.EachOptions(t, func(t *testing.T, o store.Options) {
		journey(t, servertest.New(t, append([]string{"DATABASE_URL=" + o.URL, "FLIGHTROOM_SECRET_KEY=" + vault.NewKey()}, settings...)...))
	})
}

// outcomesOf spells each total as its key, the counts proposed, landed, discarded and open, and its cost in model rounds.
func outcomesOf(s *servertest.Server, query string) string {
	var lines []string
	for _, o := range servertest.Decode[api.List[apitypes.OutcomeTotal]](s.Owner.OK("GET /outcomes?"+query, nil)).Items {
		lines = append(lines, fmt.Sprintf("%s %d %d %d %d $%g", o.Key, o.Proposed, o.Landed, o.Discarded, o.Open, math.Round(*o.CostUSD*10)/10))
	}
	return strings.Join(lines, "; ")
}

func TestOutcomesAgreeWithUsageAndOutliveTheirJobs(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, s *servertest.Server) {
		// A round takes 100 tokens, and so costs a dollar.
		s.Owner.OK("PATCH /ais/"+servertest.AI, servertest.Body{"input_price": 10000, "output_price": 0})
		s.Repo("app", gittest.Files{"a.txt": "one\n"})
		s.Owner.Act(s.Ask(change.Proposed, servertest.Write("b.txt", "b\n")), "apply", nil)
		s.Owner.Act(s.Ask(change.Proposed, servertest.Write("c.txt", "c\n")), "discard", nil)
		s.Ask(change.NoChanges)
		s.Repo("lib", gittest.Files{"a.txt": "one\n"})
		editor := s.Member("editor@example.test", "editor")
		s.Model.Then(servertest.WriteIn("app", "d.txt", "d\n"), servertest.WriteIn("lib", "d.txt", "d\n"), servertest.Finish())
		editor.Settle(editor.Submit(servertest.Body{"repositories": []string{"app", "lib"}}), change.Proposed)
		s.Model.Then(llmtest.Say("Four."))
		editor.OK("POST /projects/shop/maestro", servertest.Body{"question": "How many proposals?"})

		now := time.Now().UTC()
		today, yesterday := now.Format(time.DateOnly), now.AddDate(0, 0, -1).Format(time.DateOnly)
		require := func(query, want string) {
			t.Helper()
			if got := outcomesOf(s, query); got != want {
				t.Errorf("%s: got %q, want %q", query, got, want)
			}
		}
		require("", now.Format("2006-01")+" 4 1 1 2 $9")
		require("by=project&since="+today+"&until="+today, "shop 4 1 1 2 $9")
		require("by=repository&project=shop", "(none) 0 0 0 0 $1; app 3 1 1 1 $6.5; lib 1 0 0 1 $1.5")
		require("by=user", "editor@example.test 2 0 0 2 $4; owner@example.test 2 1 1 0 $5")
		require("by=AI", "scripted 4 1 1 2 $9")
		require("until="+yesterday, "")
		if usage := s.Owner.OK("GET /usage?by=month&since="+today, nil).Text; !strings.Contains(usage, `"cost_usd":9,`) {
			t.Errorf("the usage is %s", usage)
		}
		if usage := s.Owner.OK("GET /usage?until="+yesterday, nil).Text; !strings.Contains(usage, `"items":[]`) {
			t.Errorf("yesterday's usage is %s", usage)
		}
		s.Owner.Refused(fault.Invalid, "GET /usage?days=7&since="+today, nil)
		s.Owner.Refused(fault.Invalid, "GET /outcomes?since=last+week", nil)
		editor.Refused(fault.Forbidden, "GET /outcomes", nil)

		if err := (&runner.Runner{DB: s.DB}).Expire(t.Context(), now.Add(2*limits.ProposalLife)); err != nil {
			t.Fatal(err)
		}
		s.Owner.OK("DELETE /projects/shop?confirm=true", nil)
		require("by=repository", "(none) 0 0 0 0 $1; app 3 1 2 0 $6.5; lib 1 0 1 0 $1.5")
		export := s.Owner.Do("GET /outcomes.csv?by=project", nil)
		if export.Status != http.StatusOK || !strings.Contains(export.Text, "\nshop,,4,1,3,2,0,") || !strings.HasSuffix(export.Text, ",9.000000,9.000000\n") {
			t.Errorf("the export is %s", export.Text)
		}
	})
}
