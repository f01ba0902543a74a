package console_test

import (
	"fmt"
	"strings"
	"testing"

	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/change"
	"flightroom/internal/testkit/consoletest"
	"flightroom/internal/testkit/gittest"
	"flightroom/internal/testkit/hosttest"
	"flightroom/internal/testkit/servertest"
)

func TestBrowserTakesACampaignFromSearchToMergedOnGitea(t *testing.T) {
	t.Parallel()
	host, s := hosttest.Gitea(t), servertest.New(t)
	var repos []hosttest.Repo
	for i := range 3 {
		repos = append(repos, host.Create(fmt.Sprint("svc-", i), gittest.Files{"client.py": fmt.Sprintf("# %d\nURL = '/v1/charges'\n", i), "NEWS.md": "/v1/charges is new.\n"}))
	}
	host.Create("handbook", gittest.Files{"README.md": "Nothing to move.\n"})
	account := host.Account()
	s.Owner.OK("POST /connections", body{"name": "gitea", "provider": account.Kind, "url": account.URL, "token": account.Token})
	s.Owner.OK("POST "+project+"/import", body{"connection": "gitea"})

	tab := consoletest.BrowseAs(t, s.Replica, owner, project+"/new-campaign")
	tab.Fill("Repositories that contain", "/v1/charges").Fill("In the files", "*.py").Click("Search").Sees("3 of 4 repositories match")
	tab.Fill("What should change?", "Move to payments").Click("Replace text, with no AI")
	tab.Fill("Replace", "/v1/charges").Fill("With", "/v2/payments").Fill("Try first", "1").Click("Start the campaign")
	tab.Sees("2 repositories are still to start").Click("Continue").Sees("Finished")
	tab.Click("3 repositories").Sees("The same lines in 3 repositories", "/v2/payments")
	tab.Click("Open pull requests (3)…").Click("Open pull requests").Sees("3 In review")
	for _, repo := range repos {
		repo.Merge(1)
	}
	tab.Sees("3 landed")
	for _, repo := range repos {
		if got := repo.View().Read("main", "client.py"); !strings.Contains(got, "/v2/payments") || repo.View().Read("main", "NEWS.md") != "/v1/charges is new.\n" {
			t.Errorf("main has %q", got)
		}
	}
}

// pausedCampaign has a large group, an odd one, a failure and repositories still to start.
func pausedCampaign(s *servertest.Server, extra, tag string) apitypes.Campaign {
	for i, text := range []string{"URL = '/v1/charges'", "URL = '/v1/charges'", "URL = '/v1/charges'", "OLD = '/v1/charges' #" + extra, "", "/v1/charges", "/v1/charges"} {
		files := gittest.Files{tag + "client.py": text + "\n"}
		if text == "" {
			files = nil
		}
		s.Repo(fmt.Sprint("svc-", i), files)
	}
	replace := body{"pattern": "/v1/charges", "replacement": "/v2/payments"}
	fields := body{"request": "Move to the payments endpoint." + extra, "repositories": []string{"svc-*"}, "replace": replace, "canary": 5}
	c := servertest.Decode[apitypes.Campaign](s.Owner.OK("POST "+project+"/campaigns", fields))
	return s.Owner.Campaign(c, change.CampaignPaused)
}
