package cli

import (
	"bufio"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/org"
	"flightroom/internal/testkit/consoletest"
	"flightroom/internal/testkit/gittest"
	"flightroom/internal/testkit/hosttest"
	"flightroom/internal/testkit/servertest"
)

// login returns a shell that has nothing but a home folder, in which a user has signed in through the console.
func login(t *testing.T, s *servertest.Server, email string) shell {
	t.Helper()
	sh := shell{t: t, environ: []string{"HOME=" + t.TempDir()}}
	said, saying := io.Pipe()
	status := make(chan int, 1)
	go func() {
		defer saying.Close()
		status <- Run(t.Context(), []string{"login", s.URL + "/projects"}, Process{Environ: sh.environ, Out: saying, Err: saying})
	}()
	var code string
	for lines := bufio.NewScanner(said); lines.Scan(); {
		line := strings.TrimSpace(lines.Text())
		code += regexp.MustCompile(`\w{4}-\w{4}:$`).FindString(line)
		if strings.HasPrefix(line, s.URL) {
			consoletest.SignIn(t, s.Replica, email).Get(line).Shows(strings.TrimSuffix(code, ":"), email).Press("Allow").Shows("Go back to your terminal")
		}
	}
	if got := <-status; got != 0 || code == "" {
		t.Fatalf("login ended with %d, and showed the code %q", got, code)
	}
	return sh
}

func TestFromLoginToAMergedPullRequestWithNothingNamed(t *testing.T) {
	t.Parallel()
	host := hosttest.Gitea(t)
	s := servertest.New(t)
	s.Repo("other", gittest.Files{"a.txt": "one\n"})
	s.Owner.OK("PUT /projects/other", nil)
	repo := s.HostedRepo(host, "app", gittest.Files{"src/a.txt": "one\n"})
	repo.Commit("feature", gittest.Files{"feature.txt": "x\n"})
	sh := login(t, s, s.User("dev@example.test", org.Admin).User.Email)
	stored, err := os.Stat(Process{Environ: sh.environ}.credentialsFile())
	if err != nil || stored.Mode().Perm() != 0o600 {
		t.Fatalf("the token's file: %v, %v", stored, err)
	}

	clone := t.TempDir()
	git := func(command string) { repo.View().Git(append([]string{"-C", clone}, words(command)...)...) }
	git("clone -qb feature " + strings.Replace(repo.URL(), "://", "://dev:"+host.Account().Token+"@", 1) + " .")
	sh.dir = filepath.Join(clone, "src")
	s.Model.Then(servertest.Edit("src/a.txt", "one", "two"), servertest.Finish(), servertest.Write("b.txt", "b\n"), servertest.Finish())
	asked := sh.run(0, words("ask Count on"), "project shop, repository app, branch feature", "+two", "Next: flightroom pr ")
	hint := regexp.MustCompile(`To test it here: git (.*) && git (switch (.*))`).FindStringSubmatch(asked)
	sh.run(0, []string{"follow-up", "Add a file"}, "Created b.txt")
	git(hint[1])
	git(hint[2])
	if _, err := os.Stat(filepath.Join(clone, "b.txt")); err != nil {
		t.Fatal(err)
	}

	opened := sh.run(0, words("pr"), "git pull --ff-only origin "+hint[3])
	address := regexp.MustCompile(`Pull request: (\S+)`).FindStringSubmatch(opened)[1]
	repo.Report(repo.View().Tip(hint[3]), change.Check{Name: "build", State: change.CIPassed})
	sh.run(0, words("wait --for ci --timeout 2m"), "CI passed")
	repo.Merge(1)
	sh.run(0, words("wait --for landed --timeout 2m"), "merged")
	if got := repo.View().Read("feature", "src/a.txt"); got != "two\n" {
		t.Errorf("feature has %q", got)
	}
	sh.run(0, words("show "+address+"/files#diff-1"), "is closed")

	elsewhere := shell{t: t, environ: append(sh.environ, "FLIGHTROOM_URL="+s.Git.URL)}
	elsewhere.run(1, words("jobs"), "not signed in")
	sh.run(0, words("logout"))
	sh.run(1, words("jobs"), "not signed in")
	if listed := s.Owner.OK("GET /tokens", nil).Text; strings.Contains(listed, "Command line on") {
		t.Errorf("the token outlived logout: %s", listed)
	}
}

func TestACheckoutNeverGuessesAtWhatItWouldChange(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	repo := s.Repo("app", gittest.Files{"a.txt": "one\n"})
	sh := shellOn(t, s)
	sh.dir = t.TempDir()
	git := func(command string) { repo.Git(append([]string{"-C", sh.dir}, words(command)...)...) }
	git("clone -q " + repo.Dir + " .")
	git("remote set-url origin git@127.0.0.1:team/app")
	sh.run(1, words("show"), "none of yours starts from it")
	first := s.Ask(change.Proposed, servertest.Write("b.txt", "b"))
	second := s.Ask(change.Proposed, servertest.Write("c.txt", "c"))
	sh.run(0, words("show"), second.ID)
	sh.run(1, words("apply"), first.ID, second.ID)
	sh.run(1, []string{"apply", ""}, "empty")
	sh.run(1, words("follow-up "+first.ID[:6]+"0 more"), "not_found")
	sh.run(0, words("discard "+first.Proposals[0].Branch))
	sh.run(0, words("apply"), "applied")

	git("switch -qc local")
	sh.run(1, words("ask Anything"), "git push -u origin local")
	third := s.Ask(change.Proposed, servertest.Write("d.txt", "d")).Proposals[0].Branch
	git("fetch -q " + repo.Dir + " " + third + ":refs/remotes/origin/" + third)
	git("switch -q " + third)
	sh.run(1, words("ask Anything"), "is a proposal's branch", "follow-up")
	sh.run(0, words("__complete show "+second.ID[:3]), second.ID+"\tclosed")
	sh.run(0, words("__complete ask --repository a"), "app\tin shop")
}
