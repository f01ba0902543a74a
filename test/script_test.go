//go:build unix

package test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"flightroom/internal/accounts/auth"
	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/change"
	"flightroom/internal/frontend/api"
	"flightroom/internal/testkit/gittest"
	"flightroom/internal/testkit/hosttest"
	"flightroom/internal/testkit/realpart"
	"flightroom/internal/testkit/servertest"
)

func TestTheManualsScriptForCIWorksAndCanRunAgain(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../docs/command-line.md")
	must(t, err)
	script := regexp.MustCompile("(?s)#!/bin/sh\n(.*?)```").FindSubmatch(page)[1]
	programs := filepath.Dir(realpart.Find(t, "jq")) + ":" + filepath.Dir(binary(t))

	s := servertest.New(t)
	repo := s.HostedRepo(hosttest.GitHub(t), "storefront", gittest.Files{"a.txt": "one\n"})
	s.Owner.OK("PUT /users/ci@example.test", servertest.Body{"name": "CI", "service": true})
	s.Owner.OK("PUT /projects/shop/members/ci@example.test", servertest.Body{"role": "editor"})
	token := servertest.Decode[auth.Issued](s.Owner.OK("POST /users/ci@example.test/tokens", servertest.Body{"name": "pipeline"}))
	shell := tool{t: t, path: "/bin/sh", args: []string{"-c", string(script)}, environ: []string{
		"PATH=" + programs, "BUILD_ID=7", "FLIGHTROOM_URL=" + s.URL, "FLIGHTROOM_TOKEN=" + token.Secret,
	}}

	s.Model.Then(servertest.Write("NOTES.md", "wrong\n"), servertest.Finish(), servertest.Edit("NOTES.md", "wrong", "right"), servertest.Finish())
	first := shell.start()
	var opened apitypes.Proposal
	for _, verdict := range []change.CIState{change.CIFailed, change.CIPassed} {
		first.until("there is a commit to judge", func() bool {
			jobs := servertest.Decode[api.List[apitypes.Job]](s.Owner.OK("GET /jobs?state=proposed", nil)).Items
			if len(jobs) == 0 || jobs[0].Proposals[0].PullRequest == nil || jobs[0].Proposals[0].Commit == opened.Commit {
				return false
			}
			opened = jobs[0].Proposals[0]
			return true
		})
		repo.Report(opened.Commit, change.Check{Name: "build", State: verdict})
	}
	await(t, "the script ends", first.exited)
	if !first.cmd.ProcessState.Success() {
		t.Fatal(first.log())
	}
	if again := shell.run(); !strings.HasSuffix(again, "\n"+opened.PullRequest.URL+"\n") {
		t.Errorf("the second run printed %s", again)
	}
	shell.environ = append(shell.environ, "BUILD_ID=8")
	s.Model.Then(servertest.Finish())
	if nothing := shell.run(); !strings.Contains(nothing, "no changes") {
		t.Errorf("a run with nothing to do printed %s", nothing)
	}
}
