package policy

import "testing"

func TestEffortIsSettledWithoutAModel(t *testing.T) {
	for _, c := range []struct {
		asked, ceiling, want Effort
		request              string
	}{
		{EffortAuto, "", EffortLow, "Fix the typo in the README"},
		{EffortAuto, "", EffortMedium, "Add a page that lists orders"},
		{EffortAuto, "", EffortHigh, "Find the race in the cache"},
		{EffortAuto, EffortMedium, EffortMedium, "Find the race in the cache"},
		{EffortHigh, EffortLow, EffortLow, "anything"},
		{EffortLow, EffortHigh, EffortLow, "Refactor everything"},
	} {
		if got := c.asked.Settle(c.request, 1, c.ceiling); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
