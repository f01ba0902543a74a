package journeys

import (
	"testing"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
)

func TestRulesForOneRepositorySurviveItsRenaming(t *testing.T) {
	w := start(t, nil)
	w.Repo("web", files{"a.txt": "one\n"})
	contains(t, w.Owner.Refused(fault.Invalid, "PUT "+project+"/policy", body{"rules": "deny edit web:docs/**"}).Detail, "line 1", "[web]")
	w.policy(body{"rules": "[web] # the site\ndeny edit docs/**"})
	w.Model.Then(writeIn("app", "docs/a.md", "a\n"), writeIn("web", "docs/a.md", "a\n"), finish())
	job := w.Owner.Settle(w.Owner.Submit(body{"repositories": []string{"app", "web"}}), change.Proposed)
	w.outcomes(".x")

	w.Owner.OK("PATCH "+project+"/repositories/web", body{"name": "site"})
	contains(t, w.Owner.OK("GET "+project+"/policy", nil).Text, "[site] # the site")
	w.Repo("newcomer", files{"a.txt": "one\n"})
	w.Owner.OK("PATCH "+project+"/repositories/newcomer", body{"name": "web"})
	w.followUp(job, change.Proposed, writeIn("web", "docs/b.md", "b\n"), finish())
	results := w.Model.Last().Results()
	contains(t, results[len(results)-1], "deny edit docs/**")
}

func TestNoPartOfAQueryIsIgnored(t *testing.T) {
	w := start(t, nil)
	for query, cause := range map[string]string{"stat=failed": "It takes: ", "state=failed&state=queued": "more than once", "state=failed;q=a": "cannot be read"} {
		contains(t, w.Owner.Refused(fault.Invalid, "GET "+project+"/jobs?"+query, nil).Detail, cause)
	}
	w.Owner.Refused(fault.Invalid, "GET /me?x=1", nil)
	w.Owner.OK("GET "+project+"/jobs?state=failed,queued&limit=1", nil)
}
