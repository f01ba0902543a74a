package automation_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"flightroom/internal/domain/fault"
	"flightroom/internal/jobs/automation"
)

func parse(t *testing.T, expression, zone string) automation.Schedule {
	t.Helper()
	s, err := automation.ParseSchedule(expression, zone)
	if err != nil {
		t.Fatalf("%q in %q: %v", expression, zone, err)
	}
	return s
}

func TestRunsAroundClockChanges(t *testing.T) {
	const layout = "2006-01-02 15:04 -0700"
	for _, c := range []struct{ expression, zone, times string }{
		{"30 2 * * *", "Europe/Berlin", "2027-03-27 02:30 +0100, 2027-03-28 03:00 +0200, 2027-03-29 02:30 +0200"},
		{"30 2 * * *", "Europe/Berlin", "2027-10-30 02:30 +0200, 2027-10-31 02:30 +0200, 2027-11-01 02:30 +0100"},
		{"30 2 * * *", "Europe/Berlin", "2027-10-31 02:10 +0100, 2027-11-01 02:30 +0100"},
		{"@hourly", "America/New_York", "2027-03-14 01:00 -0500, 2027-03-14 03:00 -0400, 2027-03-14 04:00 -0400"},
		{"@hourly", "America/New_York", "2027-11-07 00:00 -0400, 2027-11-07 01:00 -0400, 2027-11-07 02:00 -0500"},
		{"0 6 * * 0-7", "us/pacific", "2027-01-02 12:00 -0800, 2027-01-03 06:00 -0800, 2027-01-04 06:00 -0800"},
		{" 0  6 * * 6-7\r\n", " america/new york ", "2027-01-01 12:00 -0500, 2027-01-02 06:00 -0500, 2027-01-03 06:00 -0500, 2027-01-09 06:00 -0500"},
		{"\uFEFF0 6 * * 7", "utc", "2027-01-01 12:00 +0000, 2027-01-03 06:00 +0000"},
		{"0 0 29 FEB *", "", "2027-01-01 12:00 +0000, 2028-02-29 00:00 +0000"},
	} {
		s, times := parse(t, c.expression, c.zone), strings.Split(c.times, ", ")
		at, err := time.Parse(layout, times[0])
		if err != nil {
			t.Fatal(err)
		}
		for _, want := range times[1:] {
			if at = s.Next(at); at.In(s.Zone).Format(layout) != want {
				t.Errorf("%q in %s: got %s, want %s", c.expression, c.zone, at.In(s.Zone), want)
			}
		}
	}
}

func TestADailyScheduleRunsOnceOnEveryDayOfTheYear(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, zone := range []string{"Europe/Berlin", "America/New_York", "America/Santiago", "America/Havana", "Australia/Lord_Howe", "Africa/Casablanca", "Antarctica/Troll"} {
		for hour := range 5 {
			s := parse(t, fmt.Sprintf("%d %d * * *", random.IntN(60), hour), zone)
			at := time.Date(2026, 12, 31, 12, 0, 0, 0, s.Zone)
			for day := 1; day <= 365; day++ {
				if at = s.Next(at); at.In(s.Zone).YearDay() != day {
					t.Fatalf("%q in %s: run %d is at %s", s.Expression, zone, day, at.In(s.Zone))
				}
			}
		}
	}
}

func TestABadScheduleNamesItsCause(t *testing.T) {
	parse(t, "*/15 * * * *", "")
	for _, c := range [][3]string{
		{"*/14 * * * *", "", "apart"}, {"* * * * *", "", "apart"}, {"0,50 0,23 * * *", "", "apart"}, {"@every 1s", "", "interval"},
		{"0 0 30 2 *", "", "never"}, {"", "", "empty"}, {"0 0 0 * * *", "", "5 fields"}, {"0 25 * * *", "", "25"}, {"TZ=UTC", "", "time zone"},
		{"@daily", "Mars/Olympus", "IANA"}, {"@daily", "Local", "IANA"}, {"@daily", "../etc/passwd", "IANA"},
	} {
		if _, err := automation.ParseSchedule(c[0], c[1]); !fault.Is(err, fault.Invalid) || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%q: %v", c, err)
		}
	}
}
