package org

import (
	"testing"
	"time"
)

func TestAPeriodIsWholeDays(t *testing.T) {
	for _, c := range []struct{ since, until, want string }{
		{"", "", "0001-01-01 0001-01-01"},
		{" 2030-01-31\r\n", "2030-01-31", "2030-01-31 2030-01-31"},
		{"2028-02", "2028-02", "2028-02-01 2028-02-29"},
		{"2030-01-01T00:00:00Z", "2030-02-01t00:00:00z", "2030-01-01 2030-01-31"},
		{"2030-01-01T01:00:00 02:00", "2030-02-01T00:00:01Z", "2029-12-31 2030-02-01"},
		{"2030-02-01", "2030-01-31", "refused"},
		{"01/02/2030", "", "refused"},
		{"", "2030-02-30", "refused"},
	} {
		got := "refused"
		if p, err := ParsePeriod(c.since, c.until); err == nil {
			got = p.First.Format(time.DateOnly) + " " + p.Last.Format(time.DateOnly)
		}
		if got != c.want {
			t.Errorf("%q to %q: got %s, want %s", c.since, c.until, got, c.want)
		}
	}
}
