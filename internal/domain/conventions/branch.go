package conventions

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/limits"
)

const defaultBranch = "ai/{slug}-{timestamp}"

var (
	// A missing ticket leaves separators side by side, or at the end of a folder's name.
	strayDots     = regexp.MustCompile(`\.\.+`)
	straySlashes  = regexp.MustCompile(`[._-]*/[./_-]*`)
	lockEnding    = regexp.MustCompile(`\.lock(/|$)`)
	proposalShape = regexp.MustCompile(`^[^/]+/(?:.*\D)?\d*?(\d{14})(?:\D|$)`)
)

// BranchName returns a name that git allows, in the template's first folder and with its timestamp.
func (c Conventions) BranchName(v Values) string {
	template := cmp.Or(c.Branch, defaultBranch)
	v = v.without(template)
	folder, rest, _ := strings.Cut(template, "/")
	if v.Ticket == "" {
		rest = ticketPlace.ReplaceAllString(rest, "")
	}
	title := slug(v.Title, "change")
	ticket := strings.TrimPrefix(strings.ReplaceAll(v.Ticket, "#", "-"), "-")
	rest = fill(rest, v.At, "{title}", title, "{slug}", title, "{ticket}", ticket, "{user}", slug(v.user(), "user"))
	rest = straySlashes.ReplaceAllString(strayDots.ReplaceAllString(rest, "."), "/")
	return folder + "/" + lockEnding.ReplaceAllString(strings.Trim(rest, "./_-"), "-lock$1")
}

// IsProposalBranch reports whether some template could have given the name. No other branch is ever pushed to or deleted.
func IsProposalBranch(name string) bool { return proposalShape.MatchString(name) }

// TimeOf returns the timestamp in a proposal's branch, or the fallback if it cannot be read.
func TimeOf(branch string, fallback time.Time) time.Time {
	found := proposalShape.FindStringSubmatch(branch)
	if found == nil {
		return fallback
	}
	at, err := time.Parse(timestampLayout, found[1])
	if err != nil {
		return fallback
	}
	return at
}

var notInBranch = regexp.MustCompile(`[^\pL\pN./_-]`)

// gitsOwnFolders would make a branch's short name pass for another ref.
var gitsOwnFolders = []string{"refs", "heads", "tags", "remotes", "origin", "head"}

func cleanBranchTemplate(typed string) (string, error) {
	template, err := cleanTemplate("branch", typed)
	if err != nil || template == "" {
		return template, err
	}
	folder, _, hasFolder := strings.Cut(template, "/")
	plain := placeholder.ReplaceAllString(template, "x")
	_, gitRefuses := org.CleanBranch(plain)
	long := strings.Repeat("x", limits.TicketCharacters)
	longest := Conventions{Branch: template}.BranchName(Values{Title: long, Ticket: long, Email: long})
	switch {
	case !hasFolder || folder == "" || strings.Contains(folder, "{"):
		return "", fault.New(fault.Invalid, "The branch template needs a fixed first folder, as in feature/{slug}-{timestamp}, so that it cannot name somebody else's branch.")
	case slices.Contains(gitsOwnFolders, strings.ToLower(folder)):
		return "", fault.New(fault.Invalid, "The branch template cannot start with %s/, which git reads as another kind of name. Choose a folder such as feature/.", folder)
	case !strings.Contains(template, "{timestamp}"):
		return "", fault.New(fault.Invalid, "The branch template needs {timestamp}, so that every job gets a branch of its own.")
	case notInBranch.MatchString(plain):
		return "", fault.New(fault.Invalid, "The branch template holds %q. Beside placeholders it takes letters, digits and . / _ - only.", notInBranch.FindString(plain))
	case gitRefuses != nil:
		return "", fault.New(fault.Invalid, "The branch template gives a name that git does not allow: it has .. or //, or a part that starts with a dot or a hyphen, or ends in a dot, a slash or .lock.")
	case len(longest) > limits.NameBytes-len("refs/heads/.lock"):
		return "", fault.New(fault.Invalid, "The branch template can give a name that is too long for git. Leave a placeholder out.")
	}
	return template, nil
}
