package journeys

import (
	"net/url"
	"slices"
	"strings"
	"testing"

	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/frontend/api"
	"flightroom/internal/testkit/gittest"
	"flightroom/internal/testkit/servertest"
)

// requireListed reads a list of jobs one to a page.
func requireListed(t *testing.T, c *servertest.Client, query string, want ...apitypes.Job) {
	t.Helper()
	var got []apitypes.Job
	for next := new(""); next != nil; {
		page := servertest.Decode[api.List[apitypes.Job]](c.OK("GET "+query+"&limit=1&cursor="+*next, nil))
		got = append(got, page.Items...)
		next = page.Next
	}
	if !slices.EqualFunc(got, want, func(a, b apitypes.Job) bool { return a.ID == b.ID }) {
		t.Errorf("%s for %s lists %d jobs, want %d others: %+v", query, c.User.Email, len(got), len(want), got)
	}
}

func TestJobsAreFoundAcrossProjects(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	s.Repo("app", gittest.Files{"AGENTS.md": "x\n"})
	s.Owner.OK("POST /projects", servertest.Body{"name": "other"})
	s.Owner.OK("POST /projects/other/repositories", servertest.Body{"connection": servertest.Connection, "url": s.Git.Create("team/site.git", gittest.Files{"a": "a"}).URL})
	editor := s.Member("editor@example.test", org.Editor)
	viewer := s.Member("viewer@example.test", org.Viewer)

	applied := s.Owner.Act(s.Ask(change.Proposed, servertest.Write("invoice.txt", "x")), "apply", nil)
	s.Model.Then(servertest.Write("b.txt", "x"), servertest.Finish())
	proposed := editor.Settle(editor.Submit(nil), change.Proposed)
	s.Model.Then(servertest.Write("c.txt", "x"), servertest.Finish())
	elsewhere := servertest.Decode[apitypes.Job](s.Owner.OK("POST /projects/other/jobs", servertest.Body{"request": "Elsewhere"}))
	s.Owner.Settle(elsewhere, change.Proposed)
	question := s.Ask(change.Waiting, servertest.Edit("AGENTS.md", "x", "y"))

	requireListed(t, s.Owner, "/jobs?q=", question, elsewhere, proposed, applied)
	requireListed(t, viewer, "/jobs?q=", question, proposed, applied)
	requireListed(t, viewer, "/jobs?repository=site")
	viewer.Refused(fault.NotFound, "GET /jobs?project=other", nil)
	requireListed(t, s.Owner, "/jobs?user=%20Editor@example.test", proposed)
	requireListed(t, s.Owner, "/jobs?user=nobody@example.test")
	requireListed(t, s.Owner, "/jobs?repository=SITE&state=proposed,closed", elsewhere)
	requireListed(t, s.Owner, "/projects/shop/jobs?q=invoice&repository=app", applied)

	requireListed(t, s.Owner, "/jobs?needs_me=true", question, elsewhere, proposed)
	requireListed(t, viewer, "/jobs?needs_me=true")
	s.Owner.OK("PUT /projects/shop/policy", servertest.Body{"second_person": true})
	requireListed(t, s.Owner, "/jobs?needs_me=true", elsewhere, proposed)
	requireListed(t, editor, "/jobs?needs_me=true", question)

	// A name goes with its repository, and then to the next that takes it.
	s.Owner.OK("PATCH /projects/other/repositories/site", servertest.Body{"name": "web"})
	requireListed(t, s.Owner, "/jobs?repository=web", elsewhere)
	requireListed(t, s.Owner, "/jobs?repository=site", elsewhere)
	s.Owner.OK("POST /projects/other/repositories", servertest.Body{"connection": servertest.Connection, "url": s.Git.Create("new/site.git", nil).URL})
	requireListed(t, s.Owner, "/jobs?repository=site")
}

func TestTheLogAnswersWhoAppliedWhat(t *testing.T) {
	w := start(t, nil)
	w.Owner.OK("PATCH /users/"+servertest.OwnerEmail, body{"name": "Ирина Петрова"})
	job := w.Owner.Act(w.Ask(change.Proposed, write("Отчёт.txt", "x"), remove("a.txt")), "apply", nil)
	export := w.Owner.OK("GET /audit.csv?"+url.Values{"actor": {"ПЕТРОВА"}, "q": {"job.apply ОТЧЁТ"}}.Encode(), nil).Text
	equal(t, strings.Count(export, "\n"), 2)
	contains(t, export, "main of app", job.Proposals[0].AppliedCommit, "Отчёт.txt", "a.txt")
}
