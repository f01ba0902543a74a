package change

import (
	"testing"
	"time"
)

func TestMedianWait(t *testing.T) {
	for want, waits := range map[time.Duration][]time.Duration{0: nil, 7: {7}, 4: {900, 2, 4}, 5: {6, 900, 1, 4}} {
		if got := (Results{Waits: waits}).MedianWait(); got != want {
			t.Errorf("%v: got %v, want %v", waits, got, want)
		}
	}
}
