package org

import (
	"strings"
	"time"

	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/safetext"
)

// Period is a run of whole days in UTC, with both ends included. A zero end is open.
type Period struct{ First, Last time.Time }

// ParsePeriod reads the ends of a period, either of which may be empty. Each is a day, a month,
// or a time. The period takes in every day that it touches, so one that ends at midnight ends with the day before.
func ParsePeriod(since, until string) (Period, error) {
	first, _, err := parseSpan("since", since)
	if err != nil {
		return Period{}, err
	}
	_, end, err := parseSpan("until", until)
	if err != nil {
		return Period{}, err
	}
	p := Period{First: Day(first)}
	if end.IsZero() {
		return p, nil
	}
	if !end.After(first) {
		return Period{}, fault.New(fault.Invalid, "The period ends before it starts. Swap the two dates.")
	}
	p.Last = Day(end.Add(-time.Nanosecond))
	return p, nil
}

// Day returns the start of a time's day in UTC.
func Day(t time.Time) time.Time { return t.UTC().Truncate(24 * time.Hour) }

// parseSpan returns when a typed day or month starts and ends. A time is both.
func parseSpan(name, typed string) (start, end time.Time, err error) {
	text := strings.ToUpper(safetext.Trim(typed))
	if text == "" {
		return start, end, nil
	}
	if day, err := time.Parse(time.DateOnly, text); err == nil {
		return day, day.AddDate(0, 0, 1), nil
	}
	if month, err := time.Parse("2006-01", text); err == nil {
		return month, month.AddDate(0, 1, 0), nil
	}
	// The plus of a time zone arrives as a space, unless it was escaped in the address.
	if at, err := time.Parse(time.RFC3339, strings.Replace(text, " ", "+", 1)); err == nil {
		return at, at, nil
	}
	return start, end, fault.New(fault.Invalid, "%s must be a day such as 2030-01-31, a month such as 2030-01, or a time such as 2030-01-31T12:00:00Z, not %q.", name, safetext.Line(typed, 40))
}
