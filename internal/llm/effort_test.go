package llm

import "testing"

func TestEffortIsSettledWithoutAModel(t *testing.T) {
	for _, c := range []struct {
		asked, ceiling, want Effort
		request              string
	}{
		{Auto, "", Low, "Fix the typo in the README"},
		{Auto, "", Medium, "Add a page that lists orders"},
		{Auto, "", High, "Find the race in the cache"},
		{Auto, Medium, Medium, "Find the race in the cache"},
		{High, Low, Low, "anything"},
		{Low, High, Low, "Refactor everything"},
	} {
		if got := c.asked.Settle(c.request, 1, c.ceiling); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
