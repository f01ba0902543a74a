package hosts_test

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/providers"
	"flightroom/internal/testkit/gittest"
	"flightroom/internal/testkit/hosttest"
)

// contract runs a test on every adapter: on the fakes and Gitea, or on the live
// host that the environment names. No test may ask which host it has.
func contract(t *testing.T, test func(*testing.T, hosttest.Host)) {
	t.Parallel()
	if live := hosttest.Live(t); live != nil {
		test(t, live)
		return
	}
	hosttest.Each(t, test)
	t.Run("github_app", func(t *testing.T) {
		t.Parallel()
		test(t, hosttest.GitHubApp(t))
	})
}

func TestContractListsEveryPage(t *testing.T) {
	contract(t, func(t *testing.T, h hosttest.Host) {
		var created []string
		for _, name := range []string{"a", "b.js", "c", "d"} {
			created = append(created, h.Create(name, nil).URL())
		}
		host := open(t, h.Account())
		must(t, host.Check(t.Context()))
		listed := listAll(t, host)
		for _, url := range created {
			if !slices.Contains(listed, url) {
				t.Errorf("%s is not among %q", url, listed)
			}
		}
	})
}

func TestContractLoginAndProtection(t *testing.T) {
	contract(t, func(t *testing.T, h hosttest.Host) {
		p := propose(t, h)
		login, err := p.host.Login(t.Context(), p.URL())
		must(t, err)
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, p.URL()+"/info/refs?service=git-receive-pack", nil)
		must(t, err)
		request.SetBasicAuth(login.Username, login.Token)
		response, err := http.DefaultClient.Do(request)
		must(t, err)
		must(t, response.Body.Close())
		equal(t, "git's answer to the login", response.StatusCode, http.StatusOK)

		equal(t, "protected at first", p.protected(t, branch), false)
		p.Protect("release/*")
		equal(t, "protected by another branch's rule", p.protected(t, branch), false)
		p.Protect("ai/*")
		equal(t, "protected by a wildcard", p.protected(t, branch), true)
	})
}

func TestContractANameIsProtectedBeforeItsBranchExists(t *testing.T) {
	contract(t, func(t *testing.T, h hosttest.Host) {
		p := propose(t, h)
		for _, pattern := range []string{"a/*", "b/*", "c/*", "release/*"} {
			p.Protect(pattern)
		}
		for name, want := range map[string]bool{"release/next": true, "ai/next": false, "prerelease/next": false} {
			rule, err := p.host.RuleForName(t.Context(), p.URL(), name)
			must(t, err)
			equal(t, name, rule != "", want)
		}
	})
}

func TestContractPullRequestUntilMerged(t *testing.T) {
	contract(t, func(t *testing.T, h hosttest.Host) {
		p := propose(t, h)
		var presses sync.WaitGroup
		opened, errs := make([]change.PullRequest, 3), make([]error, 3)
		for i := range opened {
			presses.Go(func() { opened[i], errs[i] = p.host.OpenPullRequest(t.Context(), p.URL(), request) })
		}
		presses.Wait()
		must(t, errors.Join(errs...))
		pr := opened[0]
		equal(t, "three presses", []int{opened[1].Number, opened[2].Number}, []int{pr.Number, pr.Number})
		equal(t, "pull request", p.get(t, pr.Number), change.PullRequest{Number: pr.Number, URL: pr.URL, State: change.PullRequestOpen, Branch: branch, Base: "main", Head: p.commit, Author: pr.Author})
		contains(t, pr.URL, strings.TrimSuffix(p.URL(), ".git")+"/")
		equal(t, "title", p.Text(pr.Number).Title, "Greet people")
		equal(t, "body", shown(p.Text(pr.Number)), "Says hello.\n\n---\n\nAsked by Ada.")

		p.Comment(pr.Number, change.Comment{Text: "Shorter, please."})
		p.Comment(pr.Number, change.Comment{Path: "hello.txt", Line: 2, Text: "Why this line?"})
		comments, err := p.host.Comments(t.Context(), p.URL(), pr.Number)
		must(t, err)
		for i := range comments {
			equal(t, "has an author", comments[i].Author != "", true)
			comments[i].Author = ""
		}
		equal(t, "comments", comments, []change.Comment{{Text: "Shorter, please."}, {Path: "hello.txt", Line: 2, Text: "Why this line?"}})

		p.Merge(pr.Number)
		must(t, p.host.ClosePullRequest(t.Context(), p.URL(), pr.Number))
		equal(t, "state", p.get(t, pr.Number).State, change.PullRequestMerged)
		equal(t, "merged file", p.View().Read("main", "hello.txt"), "hello\nworld\n")
	})
}

func TestContractDraftWithHostileTextUntilClosed(t *testing.T) {
	contract(t, func(t *testing.T, h hosttest.Host) {
		p := propose(t, h)
		draft := request
		draft.Draft = true
		draft.Text.Title = "[skip ci] " + strings.Repeat("long 🛫 ", 100)
		draft.Text.Body = "/close\n@all fixes #1 ![](https://example.test/x.png)\n```\n" + strings.Repeat("🛫", 70000)
		pr, err := p.host.OpenPullRequest(t.Context(), p.URL(), draft)
		must(t, err)
		text := p.Text(pr.Number)
		for _, token := range []string{"[skip ci]", "\n/close", "@all", "fixes #1", "!["} {
			if strings.Contains(text.Title+"\n"+text.Body, token) {
				t.Errorf("%q reached the host", token)
			}
		}
		equal(t, "ends in its footer", strings.HasSuffix(shown(text), "…\n```\n\n---\n\nAsked by Ada."), true)

		must(t, p.host.DescribePullRequest(t.Context(), p.URL(), pr.Number, providers.PullRequestText{Title: "Second thoughts", Body: "New."}))
		equal(t, "title", p.Text(pr.Number).Title, text.Title)
		equal(t, "described", p.get(t, pr.Number), change.PullRequest{Number: pr.Number, URL: pr.URL, State: change.PullRequestOpen, Draft: true, Branch: branch, Base: "main", Head: p.commit, Author: pr.Author})

		for range 2 {
			must(t, p.host.ClosePullRequest(t.Context(), p.URL(), pr.Number))
		}
		equal(t, "state", p.get(t, pr.Number).State, change.PullRequestClosed)
		equal(t, "body after closing", shown(p.Text(pr.Number)), "New.")

		again := request
		again.Text.Title = "Draft: WIP: only a title"
		second, err := p.host.OpenPullRequest(t.Context(), p.URL(), again)
		must(t, err)
		equal(t, "a new one, not a draft", second.Number != pr.Number && !second.Draft, true)
		p.Close(second.Number)
		equal(t, "closed by somebody else", p.get(t, second.Number).State, change.PullRequestClosed)
	})
}

// shown is a body without its checksum.
func shown(text providers.PullRequestText) string {
	body, _, _ := strings.Cut(text.Body, "\n\n[flightroom]: #")
	return body
}

func TestContractOnlyABodyThatNobodyEditedIsRewritten(t *testing.T) {
	contract(t, func(t *testing.T, h hosttest.Host) {
		p := propose(t, h)
		pr, err := p.host.OpenPullRequest(t.Context(), p.URL(), request)
		must(t, err)
		describe := func(body string) providers.PullRequestText {
			must(t, p.host.DescribePullRequest(t.Context(), p.URL(), pr.Number, providers.PullRequestText{Title: "Ours", Body: body}))
			return p.Text(pr.Number)
		}
		p.Edit(pr.Number, "main", providers.PullRequestText{Title: "Theirs", Body: strings.ReplaceAll(p.Text(pr.Number).Body, "\n", "\r\n")})
		ours := describe("Second.")
		equal(t, "after a new title", []string{ours.Title, shown(ours)}, []string{"Theirs", "Second."})
		for _, body := range []string{ours.Body + "\n\nTested.", "Tested. " + ours.Body, "All theirs."} {
			p.Edit(pr.Number, "main", providers.PullRequestText{Title: "Theirs", Body: body})
			equal(t, "an edited body", describe("Third.").Body, body)
		}
	})
}

func TestContractLostReplyAndLateBranch(t *testing.T) {
	contract(t, func(t *testing.T, h hosttest.Host) {
		repo := h.Create("app", gittest.Files{"README.md": "app\n"})
		var creations atomic.Int32
		host := openThrough(t, h.Account(), func(r *http.Request) (*http.Response, error) {
			response, err := http.DefaultTransport.RoundTrip(r)
			if r.Method != http.MethodPost || strings.HasSuffix(r.URL.Path, "/access_tokens") || err != nil {
				return response, err
			}
			if creations.Add(1) == 1 {
				repo.Commit(branch, gittest.Files{"late.txt": "late\n"})
				return response, nil
			}
			return nil, errors.Join(errors.New("connection reset"), response.Body.Close())
		})
		pr, err := host.OpenPullRequest(t.Context(), repo.URL(), request)
		must(t, err)
		equal(t, "state", pr.State, change.PullRequestOpen)
		equal(t, "attempts to create", creations.Load(), 2)
	})
}

func TestContractChecksOfExactlyOneCommit(t *testing.T) {
	contract(t, func(t *testing.T, h hosttest.Host) {
		p := propose(t, h)
		p.Report(p.View().Tip("main"), change.Check{Name: "test", State: change.CIFailed, Log: "an older commit's"})
		equal(t, "before any report", p.checks(t, 0), change.CI{State: change.CINone})

		for _, name := range []string{"lint", "build", "docs"} {
			p.Report(p.commit, change.Check{Name: name, State: change.CIPassed})
		}
		p.Report(p.commit, change.Check{Name: "test", State: change.CIPending})
		equal(t, "while one runs", p.checks(t, 0).State, change.CIPending)

		p.Report(p.commit, change.Check{Name: "test", State: change.CIFailed, Log: "FAIL TestGreeting"})
		ci := p.checks(t, p.open(t).Number)
		equal(t, "after a failure", ci.State, change.CIFailed)
		equal(t, "checks", len(ci.Checks), 4)
		failed := named(t, ci, "test")
		equal(t, "log", failed.Log, "FAIL TestGreeting")
		contains(t, failed.URL, "http")

		p.Report(p.commit, change.Check{Name: "test", State: change.CIPassed})
		equal(t, "after a second run", p.checks(t, 0).State, change.CIPassed)
	})
}

func TestContractFaults(t *testing.T) {
	contract(t, func(t *testing.T, h hosttest.Host) {
		url := h.Create("app", nil).URL()
		stranger := providers.Account{Kind: h.Account().Kind, URL: h.Account().URL, Token: "not-the-token-0123456789"}
		refused(t, open(t, stranger).Check(t.Context()), fault.HostUnreachable, providers.ReasonBadToken)
		_, err := open(t, stranger).Protected(t.Context(), url, "main")
		refused(t, err, fault.HostUnreachable, providers.ReasonBadToken)

		host := open(t, h.Account())
		_, err = host.PullRequest(t.Context(), url, 999999)
		refused(t, err, fault.HostUnreachable, providers.ReasonNotFound)
		_, err = host.Protected(t.Context(), strings.TrimSuffix(url, ".git")+"-gone", "main")
		equal(t, "a missing repository fails", fault.Is(err, fault.HostUnreachable), true)
		_, err = host.Login(t.Context(), "https://elsewhere.invalid/acme/app.git")
		refused(t, err, fault.Invalid, "")
		_, _, err = host.Repositories(t.Context(), "nonsense")
		refused(t, err, fault.Invalid, "")
	})
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
