package hosts_test

import (
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/limits"
	"flightroom/internal/providers"
	"flightroom/internal/testkit/gittest"
	"flightroom/internal/testkit/hosttest"
)

// teamwork is a proposal on a host where tests can make accounts.
type teamwork struct {
	proposal
	team  hosttest.Team
	forge providers.Forge
	// as opens the host with somebody's own token.
	as func(hosttest.Person) providers.Host
}

func teamContract(t *testing.T, test func(*testing.T, hosttest.Host, teamwork)) {
	contract(t, func(t *testing.T, h hosttest.Host) {
		if hosttest.Live(t) != nil {
			t.Skip("a live host has no further accounts")
		}
		p := propose(t, h)
		test(t, h, teamwork{p, p.Repo.(hosttest.Team), p.host.(providers.Forge), func(person hosttest.Person) providers.Host {
			return open(t, providers.Account{Kind: h.Account().Kind, URL: h.Account().URL, Token: person.Token})
		}})
	})
}

func TestContractPeopleHaveTheirOwnRights(t *testing.T) {
	teamContract(t, func(t *testing.T, _ hosttest.Host, w teamwork) {
		ada := w.team.Join("ada", true)
		own := w.as(ada).(providers.Forge)
		who, err := own.Identify(t.Context())
		must(t, err)
		shared, err := w.forge.Identify(t.Context())
		must(t, err)
		if who.Login != ada.Login || who.ID == "" || who.ID == shared.ID {
			t.Errorf("%s is taken for %+v, beside %+v", ada.Login, who, shared)
		}
		for _, want := range []bool{true, false} {
			if may, err := own.MayWrite(t.Context(), w.URL()); may != want || err != nil {
				t.Errorf("may write: %t, %v; want %t", may, err, want)
			}
			w.team.Demote(ada)
		}
		_, err = w.as(hosttest.Person{Token: "a-revoked-token"}).(providers.Forge).MayWrite(t.Context(), w.URL())
		refused(t, err, fault.HostUnreachable, providers.ReasonBadToken)
	})
}

func TestContractApprovalsAndReviews(t *testing.T) {
	teamContract(t, func(t *testing.T, _ hosttest.Host, w teamwork) {
		ada := w.team.Join("ada", true)
		bob := w.team.Join("bob", true)
		cy := w.team.Join("cy", true)
		w.Commit("guarded", gittest.Files{"g": "g"})
		w.Commit("free", gittest.Files{"f": "f"})
		w.Protect("guarded")
		w.team.RequireApproval("main")
		for base, want := range map[string]bool{"main": true, "guarded": false, "free": false} {
			if needed, err := w.as(ada).(providers.Forge).NeedsApproval(t.Context(), w.URL(), base); needed != want || err != nil {
				t.Errorf("%s needs approval: %t, %v", base, needed, err)
			}
		}

		pr, err := w.as(ada).OpenPullRequest(t.Context(), w.URL(), request)
		must(t, err)
		found, err := w.forge.FindPullRequests(t.Context(), w.URL(), branch, "main")
		must(t, err)
		if len(found) != 1 || found[0].Number != pr.Number || found[0].Author != ada.Login {
			t.Errorf("found %+v", found)
		}
		w.team.Review(pr.Number, bob, false)
		w.team.Review(pr.Number, cy, false)
		w.team.Review(pr.Number, bob, true)
		w.Heckle(pr.Number, "A stranger objects.")
		reviews, err := w.forge.Reviews(t.Context(), w.URL(), pr.Number)
		must(t, err)
		if diff := cmp.Diff(change.Reviews{ApprovedBy: []string{bob.Login}, ChangesRequestedBy: []string{cy.Login}}, reviews); diff != "" {
			t.Error(diff)
		}
	})
}

func TestContractLabelsReviewersAndTheForm(t *testing.T) {
	teamContract(t, func(t *testing.T, _ hosttest.Host, w teamwork) {
		bob := w.team.Join("bob", true)
		w.team.AddLabel("needs review")
		pr := w.open(t)
		must(t, w.forge.AddLabel(t.Context(), w.URL(), pr.Number, "needs review"))
		must(t, w.forge.RequestReview(t.Context(), w.URL(), pr.Number, bob.Reviewer))
		refused(t, w.forge.RequestReview(t.Context(), w.URL(), pr.Number, "nobody"), fault.Invalid, "")
		labels, reviewers := w.team.Triage(pr.Number)
		if !slices.Equal(labels, []string{"needs review"}) || !slices.Equal(reviewers, []string{bob.Login}) {
			t.Errorf("labels %q, reviewers %q", labels, reviewers)
		}

		long := request
		long.Text.Body = strings.Repeat("長い ", 9000)
		form, err := w.forge.Form(t.Context(), w.URL(), long)
		must(t, err)
		readable, err := url.QueryUnescape(form)
		must(t, err)
		contains(t, form, strings.TrimSuffix(w.URL(), ".git")+"/")
		contains(t, readable, branch)
		if len(form) > limits.FormAddressBytes {
			t.Errorf("the form's address has %d bytes", len(form))
		}
	})
}

func TestContractIssuesAndReplies(t *testing.T) {
	teamContract(t, func(t *testing.T, h hosttest.Host, w teamwork) {
		number, page := w.team.NewIssue("It breaks", "Only if a < b.\nSee the log.")
		for pasted, want := range map[string]int{page: number, " " + page + "/?tab=1#note_2\r\n": number, page + "x": 0, w.URL(): 0, "https://elsewhere.test/acme/app/issues/1": 0} {
			if got := providers.IssueNumber(h.Account(), w.URL(), pasted); got != want {
				t.Errorf("%q is issue %d", pasted, got)
			}
		}
		issue, err := w.forge.Issue(t.Context(), w.URL(), number)
		must(t, err)
		if issue.Title != "It breaks" || issue.Text != "Only if a < b.\nSee the log." || issue.URL == "" {
			t.Errorf("got %+v", issue)
		}
		pr := w.open(t)
		for _, other := range []int{number + 77, pr.Number} {
			_, err = w.forge.Issue(t.Context(), w.URL(), other)
			refused(t, err, fault.Invalid, "")
		}

		for _, thread := range []providers.Thread{{Number: number}, {Number: pr.Number, PullRequest: true}} {
			must(t, w.forge.Reply(t.Context(), w.URL(), thread, "/close @everyone https://flightroom.test/jobs/1"))
			replies := w.team.Replies(thread)
			if len(replies) != 1 || strings.HasPrefix(replies[0], "/") || strings.Contains(replies[0], "@everyone") {
				t.Fatalf("the replies are %q", replies)
			}
			contains(t, replies[0], "https://flightroom.test/jobs/1")
		}
		if comments, err := w.host.Comments(t.Context(), w.URL(), pr.Number); len(comments) > 0 || err != nil {
			t.Errorf("our reply counts as a remark: %+v, %v", comments, err)
		}
	})
}
