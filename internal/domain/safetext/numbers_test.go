package safetext

import (
	"testing"
	"time"
)

func TestNumbersAreSpelledForPeople(t *testing.T) {
	for got, want := range map[string]string{
		Number(1e9): "1,000,000,000", Number(-123456): "-123,456", Number(0.00001): "0.00001", Dollars(2.5): "$2.50", Dollars(1500): "$1,500",
		Duration(time.Minute): "1 minute", Duration(90 * time.Second): "90 seconds", Duration(150 * time.Second): "3 minutes", Duration(2 * time.Hour): "2 hours",
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
