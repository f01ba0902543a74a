package access_test

import (
	"strings"
	"testing"

	"flightroom/internal/access"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/org"
)

type (
	job       = change.Job
	situation = access.Situation
)

func added(path string) change.Files {
	return change.Files{{Path: path, New: change.NewVersion(change.Regular, []byte("x"))}}
}

// editorsProposal returns a proposed job, and the situation of the Editor who asked for it.
func editorsProposal() (*job, situation) {
	asker := change.Person{ID: "asker"}
	proposal := &change.Proposal{State: change.Open, Commit: "ours", Tip: "ours", Files: added("a.txt"), Turns: []int{1}}
	j := &job{
		State: change.Proposed, Turns: []change.Turn{{By: asker, Work: change.Finished}}, Authors: []change.Person{asker},
		Targets: []change.Target{{RepositoryID: "app", Repository: "app", Proposal: proposal}},
	}
	actor := org.Actor{User: org.User{ID: asker.ID, Role: org.Member}, Scope: org.ScopeFull, Via: org.ViaConsole}
	return j, situation{Actor: actor, Role: "editor", Reach: map[string]access.Reach{"app": access.WithAPI}}
}

func unpushed(j *job, state change.State, draft change.DraftState) {
	j.State = state
	j.Targets[0].Proposal = nil
	j.Targets[0].Draft = &change.Draft{State: draft, Files: added("a.txt")}
	if state == change.Waiting {
		j.Question = &change.Question{Kind: change.AboutPush}
	}
}

func TestAllowed(t *testing.T) {
	const (
		all      = "follow_up update apply pull_request discard"
		notApply = "follow_up update pull_request discard"
	)
	for name, test := range map[string]struct {
		given func(*job, *change.Proposal, *situation)
		// allows lists the actions, and why is the code and reason of Apply's refusal.
		allows, why string
	}{
		"a proposal":        {func(*job, *change.Proposal, *situation) {}, all, ""},
		"a viewer":          {func(_ *job, _ *change.Proposal, s *situation) { s.Role = "viewer" }, "", "forbidden"},
		"a propose token":   {func(_ *job, _ *change.Proposal, s *situation) { s.Actor.Scope = "propose" }, "follow_up update pull_request", "forbidden"},
		"a pause":           {func(_ *job, _ *change.Proposal, s *situation) { s.Paused = true }, "apply pull_request discard", ""},
		"plain git":         {func(_ *job, _ *change.Proposal, s *situation) { s.Reach["app"] = access.GitOnly }, "follow_up update apply discard", ""},
		"a removed repo":    {func(_ *job, _ *change.Proposal, s *situation) { s.Reach["app"] = access.Removed }, "follow_up discard", "wrong_state removed"},
		"second_person":     {func(_ *job, _ *change.Proposal, s *situation) { s.Policy.SecondPerson = true }, notApply, "blocked_by_policy second_person"},
		"pull_request_only": {func(_ *job, _ *change.Proposal, s *situation) { s.Policy.PullRequestOnly = true }, notApply, "blocked_by_policy pull_request_only"},
		"apply_needs_green": {func(_ *job, _ *change.Proposal, s *situation) { s.Policy.ApplyNeedsGreen = true }, notApply, "blocked_by_policy apply_needs_green"},
		"a protected base":  {func(_ *job, p *change.Proposal, _ *situation) { p.Protected = true }, notApply, "protected_branch"},
		"a conflict":        {func(_ *job, p *change.Proposal, _ *situation) { p.Conflicts = []string{"a.txt"} }, notApply, "conflict"},
		"no file left":      {func(_ *job, p *change.Proposal, _ *situation) { p.Files = nil }, "follow_up update discard", "wrong_state empty"},
		"a person's commit": {func(_ *job, p *change.Proposal, _ *situation) { p.Tip = "theirs" }, "follow_up update adopt pull_request discard", "branch_changed shared"},
		"guarded work":      {func(_ *job, p *change.Proposal, _ *situation) { p.Files[0].Share = change.Guarded }, notApply, "blocked_by_policy adopted"},
		"an adopted lockfile": {func(_ *job, p *change.Proposal, _ *situation) {
			p.Files = added("yarn.lock")
			p.Files[0].Share = change.Guarded
		}, all, ""},
		"failed CI": {func(_ *job, p *change.Proposal, _ *situation) {
			p.CI = change.Verdict([]change.Check{{Name: "unit", State: change.CIFailed}})
		}, "follow_up update fix_ci apply pull_request discard", ""},
		"an unconfirmed Apply": {func(j *job, _ *change.Proposal, _ *situation) { j.BeginLanding(&j.Targets[0], change.Landing{}) }, "apply", ""},
		"a merged job":         {func(j *job, _ *change.Proposal, _ *situation) { j.RecordMerge(&j.Targets[0]) }, "revert", "wrong_state"},
		"a discarded job":      {func(j *job, _ *change.Proposal, _ *situation) { j.Discard(&j.Targets[0]) }, "", "wrong_state"},
		"a follow-up at work":  {func(j *job, _ *change.Proposal, _ *situation) { j.Begin(change.Turn{}) }, "stop", "wrong_state"},
		"unfinished work":      {func(j *job, _ *change.Proposal, _ *situation) { unpushed(j, change.Failed, change.Editing) }, "follow_up discard", "wrong_state"},
		"a refused push":       {func(j *job, _ *change.Proposal, _ *situation) { unpushed(j, change.Failed, change.Ready) }, "follow_up update retry_push discard", "wrong_state"},
		"a push that got a no": {func(j *job, _ *change.Proposal, _ *situation) { unpushed(j, change.Stopped, change.Held) }, "follow_up update discard", "wrong_state"},
		"a held push":          {func(j *job, _ *change.Proposal, _ *situation) { unpushed(j, change.Waiting, change.Held) }, "stop answer apply pull_request discard", ""},
		"a held push, for a model": {func(j *job, _ *change.Proposal, s *situation) {
			unpushed(j, change.Waiting, change.Held)
			s.Actor.Via = org.ViaMaestro
		}, "stop discard", "wrong_state"},
		"half a change": {func(j *job, _ *change.Proposal, s *situation) {
			s.Reach["api"] = access.WithAPI
			draft := &change.Draft{State: change.Ready, Turns: []int{1}, Files: added("a.txt")}
			j.Targets = append(j.Targets, change.Target{RepositoryID: "api", Repository: "api", Draft: draft})
		}, "follow_up update retry_push pull_request discard", "wrong_state half_pushed"},
	} {
		j, s := editorsProposal()
		test.given(j, j.Targets[0].Proposal, &s)
		outlook := access.Allowed(j, s)
		var allows []string
		for _, action := range change.Actions() {
			if outlook.Allows(action) {
				allows = append(allows, string(action))
			}
		}
		why := ""
		if refusal := outlook.Refusals[change.DoApply]; refusal != nil {
			why = strings.TrimSpace(string(refusal.Code) + " " + refusal.Reason)
		}
		if got := strings.Join(allows, " "); got != test.allows || why != test.why {
			t.Errorf("%s allows %q and refuses Apply with %q, want %q and %q", name, got, why, test.allows, test.why)
		}
	}
}
