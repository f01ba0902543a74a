package workcopy

import (
	"errors"
	"net/http"
	"strings"
	"testing"

	"flightroom/internal/domain/fault"
	"flightroom/internal/limits"
	"flightroom/internal/testkit/gittest"
)

func (f *fixture) refusal(err error) Refusal {
	f.Helper()
	refusal, ok := errors.AsType[*Refusal](err)
	if !ok {
		f.Fatalf("got %v, want a refusal", err)
	}
	return *refusal
}

func TestPushIsCompareAndSwap(t *testing.T) {
	t.Parallel()
	f := setup(t, gittest.Files{"a": "a"})
	commit, rival := f.propose("mine"), f.propose("theirs")
	f.cache.Remove(f.remote.Key)
	for range 2 {
		f.check(f.push("ai/x", "", commit))
	}
	f.equal(f.push("ai/x", "", rival), ErrMoved)
	f.equal(f.push("ai/x", rival.Parent, rival), ErrMoved)
	f.equal(f.push("missing", rival.Parent, rival), ErrMoved)
	if f.push("ai/x", commit.ID, rival) == nil {
		t.Fatal("pushed over a commit that is not the parent")
	}
	f.refused(f.push("a b\nc", "", commit), fault.Invalid, "")

	commit.Pack = nil
	f.check(f.push("main", commit.Parent, commit))
	f.equal([]string{f.repo.Tip("main"), f.repo.Tip("ai/x")}, []string{commit.ID, commit.ID})
	f.repo.Fsck()
}

func TestRaceAfterTheBranchWasReadOverwritesNobody(t *testing.T) {
	t.Parallel()
	f := setup(t, gittest.Files{"a": "a"})
	commit := f.propose("mine")
	f.check(f.push("ai/x", "", commit))
	for branch, attempt := range map[string]func() error{
		"main":   func() error { return f.push("main", commit.Parent, commit) },
		"ai/new": func() error { return f.push("ai/new", "", commit) },
		"ai/x":   func() error { return f.cache.DeleteBranch(t.Context(), f.remote, "ai/x", commit.ID) },
	} {
		theirs := make(chan string, 1)
		f.onPost("git-receive-pack", func(w http.ResponseWriter, r *http.Request) {
			theirs <- f.repo.Commit(branch, gittest.Files{"theirs": "x"})
			f.host.ServeGit(w, r)
		})
		f.equal(attempt(), ErrMoved)
		f.equal(f.repo.Tip(branch), <-theirs)
	}
}

func TestLostReplyIsSettledByAskingAgain(t *testing.T) {
	t.Parallel()
	f := setup(t, gittest.Files{"a": "a"})
	commit := f.propose("mine")
	f.onPost("git-receive-pack", func(http.ResponseWriter, *http.Request) {})
	f.refused(f.push("ai/x", "", commit), fault.RepositoryUnreachable, "cut_off")

	f.onPost("git-receive-pack", func(w http.ResponseWriter, r *http.Request) {
		f.gitSays(w, r)
		panic(http.ErrAbortHandler)
	})
	f.check(f.push("ai/x", "", commit))
	f.equal(f.repo.Tip("ai/x"), commit.ID)
}

func TestDeleteBranch(t *testing.T) {
	t.Parallel()
	f := setup(t, gittest.Files{"a": "a"})
	commit := f.propose("mine")
	f.check(f.push("ai/x", "", commit))
	f.equal(f.cache.DeleteBranch(t.Context(), f.remote, "ai/x", commit.Parent), ErrMoved)
	for range 2 {
		f.check(f.cache.DeleteBranch(t.Context(), f.remote, "ai/x", commit.ID))
	}
	f.equal(f.repo.Branches(), []string{"main"})
}

func TestRefusalCarriesTheHostsWordsMadeSafe(t *testing.T) {
	t.Parallel()
	f := setup(t, gittest.Files{"a": "a"})
	commit := f.propose("mine")
	f.repo.Hook(`printf 'GH006: \033Protected\r\nby %s\n' ` + gittest.Token + `; exit 1`)
	f.equal(f.refusal(f.push("main", commit.Parent, commit)), Refusal{Branch: "main", Reason: "pre-receive hook declined", Explanation: "GH006: Protected\nby [token]"})

	f.repo.Hook(`printf '%0200000d' 0; exit 1`)
	f.atMost("explanation", int64(len(f.refusal(f.push("ai/x", "", commit)).Explanation)), limits.HostTextBytes)

	f.repo.Hook("")
	f.repo.Git("branch", "ai", "main")
	if got := f.refusal(f.push("ai/x", "", commit)); got.InTheWay != "ai" {
		t.Errorf("the cause is not named: %+v", got)
	}

	f.repo.Git("config", "receive.maxInputSize", "10")
	if got := f.refusal(f.push("big", "", f.propose("other"))); !strings.Contains(got.Reason, "unpack") || !strings.Contains(got.Explanation, "exceeds") {
		t.Errorf("the pack's refusal is lost: %+v", got)
	}

	f.host.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
		http.Error(w, "Write access not granted.", http.StatusForbidden)
		return true
	})
	f.equal(f.refusal(f.push("x", "", commit)), Refusal{Branch: "x", Reason: "HTTP 403: Write access not granted."})
}
