package console

import (
	"net/url"
	"slices"
	"strings"
	"time"

	"flightroom/internal/accounts/admin"
	"flightroom/internal/domain/conventions"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/safetext"
)

func (c *Console) conventionRoutes() {
	c.page("/projects/:project/conventions", func(v *visit) error { return c.conventionsPage(v, nil) }, forms{"save": c.saveConventions})
}

// ConventionsAddress leads to a repository's conventions or, with no name, to the project's.
func (p inProject) ConventionsAddress(repository string) string {
	page := address("projects", p.Project.Name, "conventions")
	if repository == "" {
		return page
	}
	return page + "?" + url.Values{"repository": {repository}}.Encode()
}

// naming is what conventions make of a sample change.
type naming struct {
	Branch, Subject, Title string
	Draft                  bool
	Labels, Reviewers      []string
}

func (p inProject) preview(c conventions.Conventions) naming {
	sample := conventions.Sample(p.Actor.Email, time.Now())
	return naming{c.BranchName(sample), c.CommitSubject(sample), c.PullRequestTitle(sample), c.AsDraft(), c.Labels, c.Reviewers}
}

// Naming previews the project's own conventions.
func (p inProject) Naming() (naming, error) {
	stored, err := p.console.Admin.Conventions(p.ctx, p.Actor, p.Project.Name, "")
	return p.preview(stored), err
}

type conventionsPage struct {
	inProject
	// Repository is empty on the page of the project's own conventions. Inherited is empty there too.
	Repository     string
	Own, Inherited conventions.Conventions
	Preview        naming
	// Unsaved reports that Own is what was typed, and not what is stored.
	Unsaved bool
}

// Lifted returns the project's fields that the repository has set to nothing.
func (p conventionsPage) Lifted() (fields []string) {
	for field, lifted := range map[string]bool{
		"ticket_pattern": p.Own.TicketPattern != nil && *p.Own.TicketPattern == "",
		"labels":         p.Own.Labels != nil && len(p.Own.Labels) == 0,
		"reviewers":      p.Own.Reviewers != nil && len(p.Own.Reviewers) == 0,
	} {
		if lifted {
			fields = append(fields, field)
		}
	}
	return fields
}

// conventionsPage shows typed conventions in place of the stored ones, if there are any.
func (c *Console) conventionsPage(v *visit, typed *conventions.Conventions) (err error) {
	page := conventionsPage{Repository: v.Query("repository"), Unsaved: typed != nil}
	page.inProject, err = v.enterProject(v.param("project"), "Settings")
	if err != nil {
		return err
	}
	page.Own, err = c.Admin.Conventions(v.ctx, v.Actor, page.Project.Name, page.Repository)
	if err != nil {
		return err
	}
	if typed != nil {
		page.Own = *typed
	}
	if page.Repository != "" {
		page.Inherited, err = c.Admin.Conventions(v.ctx, v.Actor, page.Project.Name, "")
	}
	if err != nil {
		return err
	}
	page.Preview = page.preview(page.Own.Over(page.Inherited))
	return v.render("conventions", page)
}

func (c *Console) saveConventions(v *visit) error {
	typed := v.typedConventions()
	if v.posted("then") != "preview" {
		_, err := c.Admin.SetConventions(v.ctx, v.Actor, v.param("project"), v.Query("repository"), typed, v.seen())
		return v.back(err, "The conventions are saved. They hold for what is pushed from now on.")
	}
	clean, err := admin.CleanConventions(typed)
	if err != nil {
		return err
	}
	clean.Version = org.Version(v.posted(versionField))
	return c.conventionsPage(v, &clean)
}

func (v *visit) typedConventions() conventions.Conventions {
	c := conventions.Conventions{Branch: v.posted("branch"), Subject: v.posted("subject"), Title: v.posted("title")}
	if pattern := safetext.Trim(v.posted("ticket_pattern")); pattern != "" || v.lifts("ticket_pattern") {
		c.TicketPattern = &pattern
	}
	c.Labels = v.typedList("labels")
	c.Reviewers = v.typedList("reviewers")
	if draft := v.posted("draft"); draft != "" {
		c.Draft = new(draft == "true")
	}
	return c
}

func (v *visit) lifts(field string) bool { return slices.Contains(v.form["lifted"], field) }

// typedList returns nil for a list that is left to the project.
func (v *visit) typedList(field string) []string {
	if safetext.Trim(v.posted(field)) == "" && !v.lifts(field) {
		return nil
	}
	return strings.FieldsFunc(v.posted(field), func(r rune) bool { return r == ',' || r == '\n' })
}
