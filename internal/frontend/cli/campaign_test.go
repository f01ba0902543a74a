package cli

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"flightroom/internal/domain/apitypes"
	"flightroom/internal/testkit/gittest"
	"flightroom/internal/testkit/hosttest"
	"flightroom/internal/testkit/servertest"
)

func TestACampaignFromSearchToApply(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	var repos []*gittest.Repo
	for i := range 3 {
		repos = append(repos, s.Repo(fmt.Sprint("svc-", i), gittest.Files{"a.txt": "old name\n"}))
	}
	s.Repo("worker", gittest.Files{"deep/b.txt": "old name\n"})
	sh := shellOn(t, s)
	sh.run(0, words("campaign search old"), "a.txt:1: old name", "4 of 4 repositories match")
	var c apitypes.Campaign
	if err := json.Unmarshal([]byte(sh.run(0, words("campaign start --replace old --with new --canary 1 --json Rename it"))), &c); err != nil {
		t.Fatal(err)
	}
	sh.run(0, words("campaign continue "+s.URL+"/campaigns/"+c.ID+" Other words"), "only the titles", "finished", c.Groups[0].Group)
	sh.run(1, words("campaign targets "+c.ID+" --state faild"), "failed")
	sh.run(0, words("campaign targets "+c.ID+" --state Open"), "worker")
	sh.run(0, words("campaign act "+c.ID+" apply --group "+c.Groups[0].Group), "worker has these lines in other files: deep/b.txt")
	for _, repo := range repos {
		if got := repo.Read("main", "a.txt"); got != "new name\n" {
			t.Errorf("main has %q", got)
		}
	}
	if rows := sh.run(0, words("campaign targets "+c.ID+" --csv")); strings.Count(rows, "applied") != 4 {
		t.Error(rows)
	}
}

func TestACampaignSaysWhatDidNotWork(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	s.Repo("app", gittest.Files{"a.txt": "old name\n"})
	sh := shellOn(t, s)
	sh.run(1, words("campaign aply"), "unknown command")
	sh.run(2, words("campaign start --glob *.py Tidy"), "--replace")
	sh.run(1, words("campaign start --replace old --with new --base mian Rename"), "None of the chosen", "has no branch mian")
	s.Repo("site", gittest.Files{"a.txt": "old name\n"}).Git("branch", "release", "main")
	sh.run(0, words("campaign start --replace old --with new --base release Rename"), "app has no branch release")
	s.Owner.OK("PATCH /connections/host", servertest.Body{"token": "revoked"})
	sh.run(1, words("campaign search old"), "2 of 2 repositories could not be searched")
}

func TestACampaignIsFollowedUntilItsPullRequestsAreOpen(t *testing.T) {
	t.Parallel()
	s, host := servertest.New(t), hosttest.GitLab(t)
	for i := range 3 {
		s.HostedRepo(host, fmt.Sprint("svc-", i), gittest.Files{"a.txt": "old name\n"})
	}
	sh := shellOn(t, s)
	sh.run(0, words("campaign start --replace old --with new --pr Rename"), "Proposals: 3 in review")
	s.Owner.OK("PUT /policy", servertest.Body{"second_person": true})
	sh.run(0, words("campaign start --replace old --with newer --pr Rename"), "svc-2: Approvals count")
}
