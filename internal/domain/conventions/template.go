package conventions

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/limits"
)

// Values are what templates are filled with.
type Values struct {
	Title, Ticket string
	// Email is the asker's. {user} is the part before the @.
	Email string
	At    time.Time
}

// Of returns the values for one of a job's repositories. Once that has a branch, the time is the branch's.
func Of(j *change.Job, t change.Target, title string, now time.Time) Values {
	v := Values{Title: title, Ticket: t.Ticket, Email: j.Asker().Email, At: now}
	if t.Proposal != nil {
		v.At = TimeOf(t.Proposal.Branch, now)
	}
	return v
}

// Sample returns values that show what a template gives.
func Sample(email string, now time.Time) Values {
	return Values{Title: "Add a search box", Ticket: "ABC-123", Email: email, At: now}
}

// CommitSubject returns the first line of a commit. The caller neutralizes it, as it does any text for a host.
func (c Conventions) CommitSubject(v Values) string { return line(c.Subject, v) }

// PullRequestTitle is CommitSubject for a pull request.
func (c Conventions) PullRequestTitle(v Values) string { return line(c.Title, v) }

// ticketPlace is {ticket} with the punctuation that would be left dangling without one.
var ticketPlace = regexp.MustCompile(`\(\{ticket\}\)|\[\{ticket\}\] *|\{ticket\}[ :|/_-]*`)

func line(template string, v Values) string {
	if template == "" {
		return v.Title
	}
	v = v.without(template)
	if v.Ticket == "" {
		template = strings.TrimRight(ticketPlace.ReplaceAllString(template, ""), " |/_-")
	}
	filled := fill(template, v.At, "{title}", v.Title, "{slug}", slug(v.Title, "change"), "{ticket}", v.Ticket, "{user}", v.user())
	return cmp.Or(strings.TrimSpace(filled), v.Title)
}

// without takes the ticket out of the title if the template puts it in, since models tend to repeat it.
func (v Values) without(template string) Values {
	if v.Ticket == "" || !strings.Contains(template, "{ticket}") {
		return v
	}
	ticket := regexp.QuoteMeta(v.Ticket)
	repeated := regexp.MustCompile(`(?i)^[\[(]?` + ticket + `[\])]?[ :,-]+| +[\[(]` + ticket + `[\])]$`)
	v.Title = cmp.Or(repeated.ReplaceAllString(v.Title, ""), v.Title)
	return v
}

func (v Values) user() string {
	name, _, _ := strings.Cut(v.Email, "@")
	return name
}

const timestampLayout = "20060102150405"

// fill replaces in one pass, so a value that looks like a placeholder stays as it is.
func fill(template string, at time.Time, pairs ...string) string {
	return strings.NewReplacer(append(pairs, "{timestamp}", at.UTC().Format(timestampLayout))...).Replace(template)
}

var (
	accents   = regexp.MustCompile(`\p{Mn}+`)
	notInSlug = regexp.MustCompile(`[^a-z0-9]+`)
)

// slug spells text in a-z, 0-9 and hyphens. The fallback is for a script that leaves nothing.
func slug(text, fallback string) string {
	text = accents.ReplaceAllString(norm.NFKD.String(text), "")
	text = strings.Trim(notInSlug.ReplaceAllString(strings.ToLower(text), "-"), "-")
	if len(text) > limits.SlugCharacters {
		text = text[:limits.SlugCharacters+1]
		if end := strings.LastIndexByte(text, '-'); end > 0 {
			text = text[:end]
		}
	}
	return cmp.Or(text, fallback)
}

var (
	placeholder  = regexp.MustCompile(`\{[^{}]*\}`)
	placeholders = []string{"{slug}", "{timestamp}", "{ticket}", "{title}", "{user}"}
)

func cleanTemplate(field, typed string) (string, error) {
	template := safetext.Trim(typed)
	switch {
	case utf8.RuneCountInString(template) > limits.TemplateCharacters:
		return "", fault.New(fault.Invalid, "The %s template is longer than %d characters.", field, limits.TemplateCharacters)
	case strings.ContainsAny(template, "\n\t") || strings.ContainsFunc(template, safetext.Hidden):
		return "", fault.New(fault.Invalid, "The %s template must be one line, with no invisible character.", field)
	}
	template = placeholder.ReplaceAllStringFunc(template, func(name string) string { return strings.ToLower(strings.ReplaceAll(name, " ", "")) })
	for _, name := range placeholder.FindAllString(template, -1) {
		if !slices.Contains(placeholders, name) {
			return "", fault.New(fault.Invalid, "The %s template has the unknown placeholder %s. There are %s.", field, name, strings.Join(placeholders, ", "))
		}
	}
	if strings.ContainsAny(placeholder.ReplaceAllString(template, ""), "{}") {
		return "", fault.New(fault.Invalid, "The %s template has a brace that belongs to no placeholder. Write one as {title}.", field)
	}
	return template, nil
}
