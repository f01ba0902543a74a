package cli

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"flightroom/internal/domain/apitypes"
	"flightroom/internal/testkit/gittest"
	"flightroom/internal/testkit/servertest"
)

func TestACampaignFromSearchToApply(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	var repos []*gittest.Repo
	for i := range 3 {
		repos = append(repos, s.Repo(fmt.Sprint("svc-", i), gittest.Files{"a.txt": "old name\n"}))
	}
	sh := shellOn(t, s)
	sh.run(0, words("campaign search old"), "a.txt:1: old name", "3 of 3 repositories match")
	var c apitypes.Campaign
	if err := json.Unmarshal([]byte(sh.run(0, words("campaign start --replace old --with new --canary 1 --json Rename it"))), &c); err != nil {
		t.Fatal(err)
	}
	sh.run(0, words("campaign continue "+s.URL+"/campaigns/"+c.ID), "finished", c.Groups[0].Group)
	sh.run(0, words("campaign act "+c.ID+" apply --group "+c.Groups[0].Group))
	for _, repo := range repos {
		if got := repo.Read("main", "a.txt"); got != "new name\n" {
			t.Errorf("main has %q", got)
		}
	}
	if rows := sh.run(0, words("campaign targets "+c.ID+" --csv")); strings.Count(rows, "applied") != 3 {
		t.Error(rows)
	}
}
