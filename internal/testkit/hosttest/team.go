package hosttest

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"net/http"
	"slices"
	"strings"

	"flightroom/internal/domain/org"
	"flightroom/internal/providers"
	"flightroom/internal/testkit/gittest"
)

// Person is somebody with an account of their own on a host.
type Person struct {
	Login, Token string
	// Reviewer is how conventions name them.
	Reviewer string
}

// Team is a repository as several people work on it. Every Repo is one, except on a live host.
type Team interface {
	Repo
	// Join makes an account that may write to the repository, or only read it.
	Join(name string, mayWrite bool) Person
	// Demote leaves somebody only the right to read.
	Demote(p Person)
	// RequireApproval protects a branch, and has a merge into it need one approval.
	RequireApproval(branch string)
	// Review approves a pull request or requests changes. It reports whether the host took that.
	Review(number int, by Person, approve bool) bool
	// OpenByHand opens a pull request into main, and returns its number.
	OpenByHand(by Person, branch string) int
	// AddLabel makes a label that pull requests can have.
	AddLabel(name string)
	// Triage returns a pull request's labels and the logins of its reviewers.
	Triage(number int) (labels, reviewers []string)
	// NewIssue returns the number and the page of a new issue.
	NewIssue(title, text string) (number int, page string)
	// Replies returns what the connection's account has written in a thread.
	Replies(thread providers.Thread) []string
}

// sharedLogin is the connection's account on every fake.
const sharedLogin = "flightroom"

const (
	personToken = "token-of-the-person-"
	// loginHeader carries who has signed a request, from the front of a fake to its routes.
	loginHeader = "X-Fake-Login"
)

type issue struct {
	title, text string
	replies     []string
}

// team is what a fakeRepo knows of people.
type team struct {
	// rights holds everybody who may read, and whether they may write.
	rights    map[string]bool
	approving []string
	issues    []*issue
}

// withPeople lets people's own tokens pass for the fake's one token, and notes whose they were.
func withPeople(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		user, password, isBasic := r.BasicAuth()
		token := cmp.Or(password, r.Header.Get("Private-Token"), strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
		login, isPerson := strings.CutPrefix(token, personToken)
		if isPerson {
			r = r.Clone(r.Context())
			r.Header.Set(loginHeader, login)
			r.Header.Set("Private-Token", gittest.Token)
			r.Header.Set("Authorization", "Bearer "+gittest.Token)
		}
		if isPerson && isBasic {
			r.SetBasicAuth(user, gittest.Token)
		}
		next.ServeHTTP(w, r)
	})
}

func (c call) login() string { return cmp.Or(c.Request.Header.Get(loginHeader), sharedLogin) }

func (c call) mayWrite() bool { return c.login() == sharedLogin || c.repo.rights[c.login()] }

// idOf gives every login a number of its own.
func idOf(login string) int { return int(crc32.ChecksumIEEE([]byte(login)) >> 1) }

func guidOf(login string) string { return fmt.Sprintf("11111111-0000-4000-8000-%012d", idOf(login)) }

// locked runs change under the lock that routes hold.
func (r *fakeRepo) locked(change func()) {
	r.host.mu.Lock()
	defer r.host.mu.Unlock()
	change()
}

func (r *fakeRepo) Join(name string, mayWrite bool) Person {
	r.locked(func() { r.rights[name] = mayWrite })
	p := Person{Login: name, Token: personToken + name, Reviewer: name}
	if r.host.account.Kind == org.AzureDevOps {
		p.Reviewer = guidOf(name)
	}
	return p
}

func (r *fakeRepo) Demote(p Person) { r.locked(func() { r.rights[p.Login] = false }) }

func (r *fakeRepo) RequireApproval(branch string) {
	r.Protect(branch)
	r.locked(func() { r.approving = append(r.approving, branch) })
}

func (r *fakeRepo) approvalsFor(branch string) int {
	if slices.Contains(r.approving, branch) {
		return 1
	}
	return 0
}

func (r *fakeRepo) Review(number int, by Person, approve bool) (taken bool) {
	r.with(number, func(p *pull) {
		taken = p.author != by.Login
		if taken {
			p.votes = append(p.votes, vote{by.Login, approve})
		}
	})
	return taken
}

type vote struct {
	login    string
	approves bool
}

// standing returns each reviewer's latest vote.
func (p *pull) standing() (votes []vote) {
	for _, v := range slices.Backward(p.votes) {
		if !slices.ContainsFunc(votes, func(later vote) bool { return later.login == v.login }) {
			votes = append(votes, v)
		}
	}
	return votes
}

func (r *fakeRepo) OpenByHand(by Person, branch string) (number int) {
	r.locked(func() { number = r.add(pull{branch: branch, base: "main", title: "By hand", author: by.Login}).number })
	return number
}

// AddLabel does nothing, as these hosts make a label on its first use.
func (*fakeRepo) AddLabel(string) {}

func (r *fakeRepo) Triage(number int) (labels, reviewers []string) {
	r.with(number, func(p *pull) {
		labels = slices.Clone(p.labels)
		reviewers = slices.Clone(p.reviewers)
	})
	return labels, reviewers
}

// firstIssue keeps issues' numbers apart from pull requests'.
const firstIssue = 501

func (r *fakeRepo) NewIssue(title, text string) (number int, page string) {
	r.locked(func() {
		number = firstIssue + len(r.issues)
		r.issues = append(r.issues, &issue{title: title, text: text})
	})
	return number, r.issuePage(number)
}

func (r *fakeRepo) issuePage(number int) string {
	project, _, _ := strings.Cut(strings.TrimSuffix(r.URL(), ".git"), "/_git/")
	route := map[org.HostKind]string{org.GitHub: "/issues/", org.GitLab: "/-/issues/", org.AzureDevOps: "/_workitems/edit/"}[r.host.account.Kind]
	return fmt.Sprint(project, route, number)
}

func (r *fakeRepo) Replies(thread providers.Thread) (replies []string) {
	r.locked(func() { replies = slices.Clone(*r.thread(thread.Number)) })
	return replies
}

// thread returns the replies under an issue or a pull request, or nil if there is neither.
func (r *fakeRepo) thread(number int) *[]string {
	if found := r.issue(number); found != nil {
		return &found.replies
	}
	if number < 1 || number > len(r.pulls) {
		return nil
	}
	return &r.pulls[number-1].replies
}

func (r *fakeRepo) issue(number int) *issue {
	if number < firstIssue || number >= firstIssue+len(r.issues) {
		return nil
	}
	return r.issues[number-firstIssue]
}
