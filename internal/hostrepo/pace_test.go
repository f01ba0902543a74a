package hostrepo

import (
	"testing"
	"time"

	"flightroom/internal/limits"
)

func TestBulkOpeningsKeepToBothWindows(t *testing.T) {
	var o openings
	var opened []time.Time
	for now := time.Unix(0, 0); len(opened) < 3*limits.BulkOpeningsPerHour; {
		wait := o.take("hub", now)
		if wait == 0 {
			opened = append(opened, now)
		}
		now = now.Add(wait)
	}
	for window, most := range map[time.Duration]int{time.Minute: limits.BulkOpeningsPerMinute, time.Hour: limits.BulkOpeningsPerHour} {
		for i := most; i < len(opened); i++ {
			if span := opened[i].Sub(opened[i-most]); span < window {
				t.Fatalf("%d pull requests within %s", most+1, span)
			}
		}
	}
	if wait := o.take("another", opened[len(opened)-1]); wait != 0 {
		t.Errorf("another connection waits %s", wait)
	}
}
