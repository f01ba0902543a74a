package conventions

import (
	"regexp"
	"strings"

	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/limits"
)

// ticketShape leaves out all that could start a folder, a line or a command, whatever a team's pattern lets through.
var ticketShape = regexp.MustCompile(`^#?[A-Za-z0-9]+(?:[-_.#][A-Za-z0-9]+)*$`)

// ticketPattern matches a whole ticket, and one that stands as a word in a text.
type ticketPattern struct{ whole, word *regexp.Regexp }

// pattern returns nil if no ticket is needed.
func (c Conventions) pattern() (*ticketPattern, error) {
	if c.TicketPattern == nil || *c.TicketPattern == "" {
		return nil, nil
	}
	if len(*c.TicketPattern) > limits.PatternBytes {
		return nil, fault.New(fault.Invalid, "The ticket pattern is longer than %d bytes.", limits.PatternBytes)
	}
	// Patterns are copied from hooks, where they are anchored.
	source := strings.TrimSuffix(strings.TrimPrefix(*c.TicketPattern, "^"), "$")
	if _, err := regexp.Compile(source); err != nil {
		return nil, fault.New(fault.Invalid, "The ticket pattern is not a regular expression: %s.", safetext.Line(strings.TrimPrefix(err.Error(), "error parsing regexp: "), limits.EventCharacters))
	}
	whole, wholeErr := regexp.Compile(`^(?:` + source + `)$`)
	word, wordErr := regexp.Compile(`(?:^|[^A-Za-z0-9])(` + source + `)(?:$|[^A-Za-z0-9])`)
	if wholeErr != nil || wordErr != nil {
		return nil, fault.New(fault.Invalid, `The ticket_pattern cannot be searched for. End any \Q in it with \E.`)
	}
	if whole.MatchString("") {
		return nil, fault.New(fault.Invalid, `The ticket_pattern matches empty text, so it would demand nothing. Write it as PLAT-\d+.`)
	}
	return &ticketPattern{whole, word}, nil
}

func (p *ticketPattern) find(text string) string {
	if found := p.word.FindStringSubmatch(text); found != nil {
		return found[1]
	}
	return ""
}

// Ticket returns a job's ticket: the one that was typed, or else the first in
// its request. It fails with fault.Invalid if the conventions want one and there is none.
func (c Conventions) Ticket(typed, request string) (string, error) {
	pattern, err := c.pattern()
	if err != nil {
		return "", err
	}
	ticket := safetext.Trim(typed)
	switch {
	case pattern == nil || pattern.whole.MatchString(ticket):
	case ticket == "":
		ticket = pattern.find(request)
		if ticket == "" {
			return "", fault.New(fault.Invalid, "A ticket that matches %s is needed. Name it in the request, or give it as the ticket.", *c.TicketPattern)
		}
	case pattern.whole.MatchString(strings.ToUpper(ticket)):
		ticket = strings.ToUpper(ticket)
	case strings.HasPrefix(ticket, "http") && pattern.find(ticket) != "":
		ticket = pattern.find(ticket) // the address of its page
	default:
		return "", fault.New(fault.Invalid, "The ticket %q does not match %s.", safetext.Line(ticket, limits.TicketCharacters), *c.TicketPattern)
	}
	if ticket != "" && (len(ticket) > limits.TicketCharacters || !ticketShape.MatchString(ticket)) {
		return "", fault.New(fault.Invalid, "The ticket %q cannot be used. A ticket is up to %d letters and digits, which - _ . or # may join.",
			safetext.Line(ticket, limits.TicketCharacters), limits.TicketCharacters)
	}
	return ticket, nil
}
