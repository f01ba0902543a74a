package safetext

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// Number spells a number for people, as in 1,000,000 or 0.25, and never with an exponent.
func Number[T int | int64 | float64](n T) string {
	whole, fraction, _ := strings.Cut(strconv.FormatFloat(float64(n), 'f', -1, 64), ".")
	for i := len(whole) - 3; i > 0 && whole[i-1] != '-'; i -= 3 {
		whole = whole[:i] + "," + whole[i:]
	}
	return strings.TrimSuffix(whole+"."+fraction, ".")
}

// Count spells a number of things, as in "1 file" or "1,200 files".
func Count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return Number(n) + " " + many
}

// Dollars spells an amount that somebody has set, as in $1,500 or $2.50.
func Dollars(usd float64) string {
	text := Number(math.Round(usd*1e6) / 1e6)
	if _, fraction, _ := strings.Cut(text, "."); len(fraction) == 1 {
		text += "0"
	}
	return "$" + text
}

// Duration spells a time span in whole seconds, minutes or hours, rounded up.
func Duration(d time.Duration) string {
	n, unit := math.Ceil(d.Seconds()), "second"
	for _, larger := range []string{"minute", "hour"} {
		if n < 120 && n != 60 {
			break
		}
		n = math.Ceil(n / 60)
		unit = larger
	}
	if n == 1 {
		return "1 " + unit
	}
	return fmt.Sprintf("%s %ss", Number(n), unit)
}

// Keyword spells one of the API's keywords, such as accept_edits, as words.
func Keyword[T ~string](keyword T) string { return strings.ReplaceAll(string(keyword), "_", " ") }
