// Package conventions holds how a team names its branches, commits and pull
// requests, and fills in those templates. It does no I/O.
package conventions

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/limits"
)

// Conventions are those of a project or of a repository. A field that is left out says nothing.
type Conventions struct {
	org.Versioned
	Branch        string   `json:"branch,omitempty" doc:"A template with a fixed first folder and {timestamp}; by default ai/{slug}-{timestamp}"`
	Subject       string   `json:"subject,omitempty" doc:"A template for the first line of each commit; by default {title}"`
	Title         string   `json:"title,omitempty" doc:"A template for a pull request's title; by default {title}"`
	TicketPattern *string  `json:"ticket_pattern,omitempty" doc:"RE2. With one, every job needs a ticket. In a repository, an empty one lifts the project's."`
	Labels        []string `json:"labels,omitzero" required:"false" doc:"In a repository, an empty list lifts the project's"`
	Reviewers     []string `json:"reviewers,omitzero" required:"false" doc:"Logins on the host, or ORGANIZATION/TEAM"`
	Draft         *bool    `json:"draft,omitempty" doc:"Open pull requests as drafts"`
}

// Over returns a repository's conventions with the project's in the fields that it leaves out.
func (c Conventions) Over(project Conventions) Conventions {
	c.Branch = cmp.Or(c.Branch, project.Branch)
	c.Subject = cmp.Or(c.Subject, project.Subject)
	c.Title = cmp.Or(c.Title, project.Title)
	c.TicketPattern = cmp.Or(c.TicketPattern, project.TicketPattern)
	c.Draft = cmp.Or(c.Draft, project.Draft)
	if c.Labels == nil {
		c.Labels = project.Labels
	}
	if c.Reviewers == nil {
		c.Reviewers = project.Reviewers
	}
	return c
}

// AsDraft reports whether pull requests open as drafts.
func (c Conventions) AsDraft() bool { return c.Draft != nil && *c.Draft }

// Clean returns the conventions in one spelling, or fault.Invalid with the cause.
func (c Conventions) Clean() (Conventions, error) {
	var err error
	c.Branch, err = cleanBranchTemplate(c.Branch)
	if err != nil {
		return c, err
	}
	c.Subject, err = cleanTemplate("subject", c.Subject)
	if err != nil {
		return c, err
	}
	c.Title, err = cleanTemplate("title", c.Title)
	if err != nil {
		return c, err
	}
	if c.TicketPattern != nil {
		c.TicketPattern = new(safetext.Trim(*c.TicketPattern))
	}
	if _, err := c.pattern(); err != nil {
		return c, err
	}
	c.Labels, err = cleanList("labels", c.Labels, "")
	if err != nil {
		return c, err
	}
	c.Reviewers, err = cleanList("reviewers", c.Reviewers, "@")
	return c, err
}

// cleanList drops blank and repeated entries, and a prefix that people type by habit. Nil stays nil.
func cleanList(field string, typed []string, habit string) ([]string, error) {
	if len(typed) > limits.LabelsAndReviewers {
		return nil, fault.New(fault.Invalid, "The field %s takes at most %d entries.", field, limits.LabelsAndReviewers)
	}
	list := slices.Clone(typed)[:0]
	for _, entry := range typed {
		entry = strings.TrimPrefix(safetext.Trim(entry), habit)
		if utf8.RuneCountInString(entry) > limits.NameCharacters || strings.ContainsAny(entry, ",\n") || strings.ContainsFunc(entry, safetext.Hidden) {
			return nil, fault.New(fault.Invalid, "Each of the %s is one name of at most %d characters, with no comma, line break or invisible character.", field, limits.NameCharacters)
		}
		repeated := slices.ContainsFunc(list, func(earlier string) bool { return strings.EqualFold(earlier, entry) })
		if entry != "" && !repeated {
			list = append(list, entry)
		}
	}
	return list, nil
}
