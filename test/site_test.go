//go:build unix

package test

import (
	"slices"
	"strings"
	"testing"

	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/change"
	"flightroom/internal/store/vault"
	"flightroom/internal/testkit/gittest"
	"flightroom/internal/testkit/llmtest"
	"flightroom/internal/testkit/servertest"
	"flightroom/internal/testkit/storetest"
)

// site is a database with an Owner, a project and a repository, beside a real
// git host and a scripted model. No server runs on it at first.
type site struct {
	t        testing.TB
	settings []string
	owner    servertest.Client
	git      *gittest.Host
	repo     *gittest.Repo
	model    *llmtest.Server
}

func newSite(t testing.TB, settings ...string) *site {
	t.Helper()
	binary(t)
	s := servertest.New(t, settings...)
	repo := s.Repo("app", gittest.Files{"README.md": "hello\n"})
	s.Stop()
	return &site{t: t, settings: s.Environ(), owner: *s.Owner, git: s.Git, repo: repo, model: s.Model}
}

func postgresSite(t testing.TB, settings ...string) *site {
	t.Helper()
	return newSite(t, append([]string{"DATABASE_URL=" + storetest.PostgresURL(t), "FLIGHTROOM_SECRET_KEY=" + vault.NewKey()}, settings...)...)
}

// onBoth runs a test on each database, in parallel.
func onBoth(t *testing.T, test func(*testing.T, *site)) {
	t.Helper()
	for name, open := range map[string]func(testing.TB, ...string) *site{"sqlite": newSite, "postgres": postgresSite} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, open(t))
		})
	}
}

// replica is a server process, and the Owner as its client.
type replica struct {
	*process
	*servertest.Client
}

func (s *site) flightroom(settings ...string) tool {
	return flightroom(s.t, slices.Concat(s.settings, settings)...)
}

// serve starts a replica that has no clones.
func (s *site) serve(settings ...string) replica {
	s.t.Helper()
	return s.attach(s.flightroom(append([]string{"REPOSITORIES_FOLDER=" + s.t.TempDir()}, settings...)...).start("serve"))
}

func (s *site) attach(p *process) replica {
	s.t.Helper()
	client := s.owner
	client.URL = p.listening("serving")
	return replica{p, &client}
}

// propose has the model write new.txt.
func (s *site) propose(on replica) apitypes.Job {
	s.t.Helper()
	s.model.Then(servertest.Write("new.txt", "new\n"), servertest.Finish())
	return on.Settle(on.Submit(nil), change.Proposed)
}

// byRound answers from the conversation alone, so a round that is played again gets the same answer.
func byRound(steps ...llmtest.Step) llmtest.Step {
	return func(r llmtest.Request) llmtest.Answer { return steps[min(len(r.Results()), len(steps)-1)](r) }
}

func aiBranches(repo *gittest.Repo) []string {
	return slices.DeleteFunc(repo.Branches(), func(name string) bool { return !strings.HasPrefix(name, "ai/") })
}

// requireOneBranch checks that the host has the job's proposal, as one commit with those files, and no other.
func (s *site) requireOneBranch(job apitypes.Job, files ...string) {
	s.t.Helper()
	p := job.Proposals[0]
	if got := aiBranches(s.repo); !slices.Equal(got, []string{p.Branch}) {
		s.t.Fatalf("the host has %v, want only %s", got, p.Branch)
	}
	if got := s.repo.Git("rev-list", "main.."+p.Branch); got != p.Commit {
		s.t.Errorf("the branch adds %q, want only %s", got, p.Commit)
	}
	if got := s.repo.Changed("main", p.Branch); !slices.Equal(got, files) {
		s.t.Errorf("the branch changes %v, want %v", got, files)
	}
	s.repo.Fsck()
}
