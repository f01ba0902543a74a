package hosttest

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"flightroom/internal/domain/change"
	"flightroom/internal/providers"
	"flightroom/internal/testkit/gittest"
)

type pull struct {
	number                    int
	branch, base, title, body string
	draft                     bool
	state                     change.PullRequestState
	// head outlives the branch.
	head     string
	comments []change.Comment
	heckles  []string

	author                     string
	votes                      []vote
	labels, reviewers, replies []string
}

// run is one run of a CI job.
type run struct {
	change.Check
	id     int
	commit string
}

// colouredLog is the log as a runner writes it.
func (r *run) colouredLog(linePrefix string) string {
	return linePrefix + "\x1b[31m" + strings.ReplaceAll(r.Log, "\n", "\r\n"+linePrefix) + "\x1b[0m\r\n"
}

type fakeRepo struct {
	team
	host      *fake
	id        int
	name      string
	git       *gittest.Repo
	protected []string
	pulls     []*pull
	runs      []*run
}

func (r *fakeRepo) URL() string         { return r.git.URL }
func (r *fakeRepo) View() *gittest.Repo { return r.git }

func (r *fakeRepo) Commit(branch string, files gittest.Files) string {
	r.host.tb.Helper()
	return commit(r.git, branch, files)
}

func commit(repo *gittest.Repo, branch string, files gittest.Files) string {
	if branches := repo.Branches(); !slices.Contains(branches, branch) && slices.Contains(branches, "main") {
		repo.Git("branch", branch, "main")
	}
	return repo.Commit(branch, files)
}

// tip is empty for a missing branch. It starts no git, which would fail a test
// that has just ended while a poller's request is still being served.
func (r *fakeRepo) tip(branch string) string {
	id, _ := os.ReadFile(filepath.Join(r.git.Dir, "refs", "heads", branch))
	return strings.TrimSpace(string(id))
}

func (r *fakeRepo) headOf(p *pull) string {
	if tip := r.tip(p.branch); tip != "" && p.state == change.PullRequestOpen {
		p.head = tip
	}
	return p.head
}

func (r *fakeRepo) Protect(pattern string) {
	r.host.mu.Lock()
	defer r.host.mu.Unlock()
	r.protected = append(r.protected, pattern)
}

func (r *fakeRepo) isProtected(branch string) bool {
	return slices.ContainsFunc(r.protected, func(pattern string) bool {
		matched, _ := path.Match(pattern, branch)
		return matched
	})
}

func (r *fakeRepo) Report(commit string, check change.Check) {
	r.host.mu.Lock()
	defer r.host.mu.Unlock()
	r.runs = slices.Insert(r.runs, 0, &run{check, 1_000_000*r.id + len(r.runs), commit})
}

// latest returns the last run of each check on a commit.
func (r *fakeRepo) latest(commit string) (runs []*run) {
	for _, x := range r.runs {
		if x.commit == commit && find(runs, func(later *run) bool { return later.Name == x.Name }) == nil {
			runs = append(runs, x)
		}
	}
	return runs
}

func (r *fakeRepo) openFrom(branch string) *pull {
	return find(r.pulls, func(p *pull) bool { return p.branch == branch && p.state == change.PullRequestOpen })
}

func (r *fakeRepo) add(p pull) *pull {
	p.number = len(r.pulls) + 1
	p.state = change.PullRequestOpen
	r.pulls = append(r.pulls, &p)
	return &p
}

// with runs use on a pull request, under the lock.
func (r *fakeRepo) with(number int, use func(*pull)) {
	r.host.tb.Helper()
	r.host.mu.Lock()
	defer r.host.mu.Unlock()
	if number < 1 || number > len(r.pulls) {
		r.host.tb.Fatalf("%s has no pull request %d", r.name, number)
	}
	use(r.pulls[number-1])
}

func (r *fakeRepo) Merge(number int) {
	r.host.tb.Helper()
	r.with(number, func(p *pull) {
		base, head := r.git.Tip(p.base), r.headOf(p)
		tree := r.git.Git("merge-tree", "--write-tree", base, head)
		merge := r.git.Git("-c", "user.name=Other", "-c", "user.email=other@example.test", "commit-tree", "-p", base, "-p", head, "-m", p.title, tree)
		r.git.Git("update-ref", "refs/heads/"+p.base, merge, base)
		p.state = change.PullRequestMerged
	})
}

func (r *fakeRepo) Close(number int) {
	r.host.tb.Helper()
	r.with(number, func(p *pull) { p.state = change.PullRequestClosed })
}

func (r *fakeRepo) Edit(number int, base string, text providers.PullRequestText) {
	r.host.tb.Helper()
	r.with(number, func(p *pull) {
		p.base = base
		p.title = text.Title
		p.body = text.Body
	})
}

func (r *fakeRepo) Comment(number int, comment change.Comment) {
	r.host.tb.Helper()
	r.with(number, func(p *pull) { p.comments = append(p.comments, comment) })
}

func (r *fakeRepo) Heckle(number int, text string) {
	r.host.tb.Helper()
	r.with(number, func(p *pull) { p.heckles = append(p.heckles, text) })
}

func (r *fakeRepo) Text(number int) (text providers.PullRequestText) {
	r.host.tb.Helper()
	r.with(number, func(p *pull) {
		text.Title = p.title
		text.Body = p.body
	})
	return text
}
