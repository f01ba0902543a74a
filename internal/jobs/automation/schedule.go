package automation

import (
	"cmp"
	"regexp"
	"strings"
	"time"
	_ "time/tzdata" // the image has no zone files

	"github.com/robfig/cron/v3"

	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/limits"
)

// Schedule is a cron expression read on the wall clock of one time zone.
type Schedule struct {
	// Expression and Zone are what was typed, in one spelling.
	Expression string
	Zone       *time.Location
	// wall is evaluated in UTC, where no hour is missing or repeated.
	wall cron.Schedule
}

// ParseSchedule reads five cron fields or a name such as @daily, and an IANA
// zone, by default UTC. It refuses a schedule that runs never or too often.
func ParseSchedule(expression, zone string) (Schedule, error) {
	s := Schedule{Expression: strings.Join(strings.Fields(safetext.Word(expression)), " ")}
	if len(s.Expression) > limits.ScheduleBytes || strings.Contains(s.Expression, "tz=") || strings.HasPrefix(s.Expression, "@every") {
		return Schedule{}, badSchedule("it is too long, names a time zone or gives an interval")
	}
	var err error
	if s.wall, err = cron.ParseStandard(sundayAsZero(s.Expression)); err != nil {
		return Schedule{}, badSchedule(safetext.Line(err.Error(), 200))
	}
	if err := s.checkPace(); err != nil {
		return Schedule{}, err
	}
	s.Zone, err = loadZone(zone)
	return s, err
}

func badSchedule(cause string) error {
	return fault.New(fault.Invalid, `The schedule cannot be read: %s. Give minute, hour, day, month and weekday, as in "30 6 * * mon-fri", or @hourly, @daily, @weekly or @monthly.`, cause)
}

var toSunday = regexp.MustCompile(`^(?:7|([0-6]|mon|tue|wed|thu|fri|sat)-(?:7|sun))$`)

// sundayAsZero respells a week that ends on day 7, which crontab takes and the parser does not.
func sundayAsZero(expression string) string {
	at := strings.LastIndex(expression, " ") + 1
	days := strings.Split(expression[at:], ",")
	for i, day := range days {
		if match := toSunday.FindStringSubmatch(day); match != nil && match[1] == "" {
			days[i] = "0"
		} else if match != nil {
			days[i] = match[1] + "-6,0"
		}
	}
	return expression[:at] + strings.Join(days, ",")
}

// checkPace looks at enough runs to cross several midnights at the fastest pace allowed.
func (s Schedule) checkPace() error {
	last := s.wall.Next(time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC))
	if last.IsZero() {
		return fault.New(fault.Invalid, "The schedule names a day that never comes. Check its day and month.")
	}
	for range 400 {
		next := s.wall.Next(last)
		if next.IsZero() {
			break
		}
		if gap := next.Sub(last); gap < limits.AutomationGap {
			return fault.New(fault.Invalid, "The schedule has runs only %g min apart, and they must be at least %g minutes apart.", gap.Minutes(), limits.AutomationGap.Minutes())
		}
		last = next
	}
	return nil
}

var wordOfZone = regexp.MustCompile(`[a-z]+`)

func loadZone(typed string) (*time.Location, error) {
	name := strings.ReplaceAll(cmp.Or(safetext.Trim(typed), "UTC"), " ", "_")
	titled := wordOfZone.ReplaceAllStringFunc(strings.ToLower(name), func(word string) string { return strings.ToUpper(word[:1]) + word[1:] })
	area, place, _ := strings.Cut(titled, "/")
	for _, spelling := range []string{name, strings.ToUpper(name), titled, strings.ToUpper(area) + "/" + place, area + "/" + strings.ToUpper(place)} {
		// Replicas need not agree on what is local.
		if zone, err := time.LoadLocation(spelling); err == nil && !strings.HasPrefix(titled, "Local") {
			return zone, nil
		}
	}
	return nil, fault.New(fault.Invalid, "%q is not a time zone. Give its IANA name, such as Europe/Berlin or UTC.", safetext.Line(typed, limits.NameCharacters))
}

// Next returns the first run after the given moment. A time that the clocks
// jump over runs when they jump, and one that they show twice runs the first time.
func (s Schedule) Next(after time.Time) time.Time {
	for wall := s.wall.Next(s.clock(after)); !wall.IsZero(); wall = s.wall.Next(wall) {
		if at := s.firstShowing(wall); at.After(after) {
			return at.UTC()
		}
	}
	return time.Time{}
}

// clock returns what the zone's clocks show at a moment, as a time in UTC.
func (s Schedule) clock(at time.Time) time.Time { return at.UTC().Add(s.offset(at)) }

func (s Schedule) offset(at time.Time) time.Duration {
	_, seconds := at.In(s.Zone).Zone()
	return time.Duration(seconds) * time.Second
}

func (s Schedule) firstShowing(wall time.Time) time.Time {
	const day = 24 * time.Hour
	byOld, byNew := wall.Add(-s.offset(wall.Add(-day))), wall.Add(-s.offset(wall.Add(day)))
	for _, at := range []time.Time{byOld, byNew} {
		if s.clock(at).Equal(wall) {
			return at
		}
	}
	jump, _ := byOld.In(s.Zone).ZoneBounds()
	return jump
}
