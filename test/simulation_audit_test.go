//go:build unix

package test

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/limits"
	"flightroom/internal/store"
	"flightroom/internal/testkit/servertest"
)

type place struct{ repository, branch string }

type personsCommit struct {
	place
	id string
	// mark is empty for a merge.
	mark string
}

// review is a diff that somebody read before pressing Apply.
type review struct{ job, repository, lines string }

// witnessed is what the simulation knows without asking Flightroom.
type witnessed struct {
	commits []personsCommit
	// touched are the branches that people have committed to.
	touched  map[place]bool
	reviewed map[review]bool
	known    map[string]bool
}

func newWitnessed() witnessed {
	return witnessed{touched: map[place]bool{}, reviewed: map[review]bool{}, known: map[string]bool{}}
}

func (s *simulation) noteCommit(commit personsCommit) {
	s.commits = append(s.commits, commit)
	s.touched[commit.place] = true
	s.tally["people's commits"]++
}

func (s *simulation) noteJob(id string) {
	if !s.known[id] {
		s.known[id] = true
		s.jobs = append(s.jobs, id)
		s.open = append(s.open, id)
		s.tally["jobs"]++
	}
}

func (s *simulation) noteClosed(job apitypes.Job) {
	s.open = slices.DeleteFunc(s.open, func(id string) bool { return id == job.ID })
	if job.Allowed[change.DoRevert].Possible {
		s.landedJobs = append(s.landedJobs, job.ID)
	}
}

// changedLines keeps of a patch only which marks it adds and removes.
func changedLines(patch string) string {
	var lines []string
	for line := range strings.Lines(patch) {
		if strings.HasPrefix(line[1:], "ours-") || strings.HasPrefix(line[1:], "theirs-") {
			lines = append(lines, line)
		}
	}
	net := slices.DeleteFunc(slices.Clone(lines), func(line string) bool {
		return line[0] == ' ' || slices.Contains(lines, "+"+line[1:]) && slices.Contains(lines, "-"+line[1:])
	})
	slices.Sort(net)
	return strings.Join(net, "")
}

// audit calms the host, brings every job to an end, and holds the records against the host's refs.
func (s *simulation) audit() {
	s.host.locked(func() { s.host.calm = true })
	// The server may have been killed before it could name a new job.
	for _, id := range s.column(`SELECT id FROM jobs`) {
		s.noteJob(id)
	}
	s.host.deliverLate(1)
	s.settleAll()
	for _, id := range s.open {
		s.bringToAnEnd(id)
	}
	s.settleAll()
	s.auditRecords()
	s.auditRefs()
	s.requireNoErrorLogged()
	s.jobs = nil
	s.open = nil
	s.host.locked(func() { s.host.calm = false })
}

// settleAll lets the time pass in which a push may be under way, and waits for the server to tie up its loose ends.
func (s *simulation) settleAll() {
	for _, id := range s.jobs {
		s.server.until("job "+id+" has no loose ends", func() bool {
			job, err := s.db.Job(s.t.Context(), id)
			must(s.t, err)
			if job.State.Settled() && job.HasLooseEnds() && !job.Leased(time.Now()) {
				s.age(id)
			}
			return !job.State.Busy() && (job.State == change.Waiting || !job.HasLooseEnds())
		})
	}
}

// age moves a job's times of doubt into the past. It starts no look: the server must have one coming.
func (s *simulation) age(id string) {
	past := time.Now().Add(-2 * limits.PushDoubt)
	_, err := s.db.UpdateJob(s.t.Context(), id, func(_ context.Context, _ *store.Tx, j *change.Job) error {
		for _, t := range j.Targets {
			for i := range t.Pushes {
				t.Pushes[i].At = past
			}
			for i := range t.Leftovers {
				t.Leftovers[i].Until = past
			}
			if t.Landing() {
				t.Proposal.Landing.At = past
			}
		}
		return nil
	})
	must(s.t, err)
	s.exec(`UPDATE river_job SET state = 'available', scheduled_at = created_at WHERE state IN ('available', 'scheduled')`)
}

// bringToAnEnd does what the job advises until it has landed. It discards one only where Flightroom says that people must merge.
func (s *simulation) bringToAnEnd(id string) {
	var taken []string
	take := func(action string, body servertest.Body) {
		taken = append(taken, action+" "+string(s.press(id, action, body)))
	}
	for range 20 {
		s.server.OK("GET /jobs/"+id+"/events", nil)
		job := s.server.Job(apitypes.Job{ID: id})
		can := func(action change.Action) bool { return job.Allowed[action].Possible }
		obstacle := job.Allowed[change.DoApply].Obstacle
		switch {
		case job.State == change.Closed:
			return
		case job.State == change.Waiting:
			take("answer", servertest.Body{"question": job.Question.ID, "allow": true})
		case job.State == change.NoChanges:
			return
		case len(taken) > 0 && job.Error != nil && (job.Error.Code == fault.Conflict || job.Error.Code == fault.BranchChanged):
			s.tally["left to people"]++
			take("discard", nil)
		case can(change.DoRetryPush):
			take("retry-push", nil)
		case len(job.Drafts) > 0 || job.State != change.Proposed:
			take("follow-up", servertest.Body{"request": s.requestOnly(job.Repositories)})
		case obstacle != nil && obstacle.Reason == "shared":
			take("adopt", nil)
		default:
			code := s.apply(job, servertest.Body{})
			taken = append(taken, "apply "+string(code))
			if code == fault.Conflict || code == fault.BranchChanged {
				take("update", nil)
			}
		}
	}
	s.fault(s.server.Job(apitypes.Job{ID: id}), "has no way out: %q", taken)
}

// requestOnly is a request that the model does not fail on.
func (s *simulation) requestOnly(repositories []string) string {
	return strings.TrimSuffix(s.request(repositories), thenFail)
}

func (s *simulation) auditRecords() {
	inMain := s.reachable("main")
	var moved map[string][]string
	s.host.locked(func() {
		moved = s.host.landed
		s.host.landed = map[string][]string{}
	})
	for _, id := range s.jobs {
		job := s.server.Job(apitypes.Job{ID: id})
		for _, p := range job.Proposals {
			s.tally["proposals "+string(p.State)]++
			s.auditProposal(job, p, inMain)
			moved[p.Repository] = slices.DeleteFunc(moved[p.Repository], func(commit string) bool { return commit == p.AppliedCommit })
		}
	}
	for repository, commits := range moved {
		if len(commits) > 0 {
			s.t.Errorf("Flightroom moved main of %s to %v, which no proposal records", repository, commits)
		}
	}
	if unsigned := s.column(`SELECT subject FROM audit WHERE action = 'job.apply' AND actor <> $1`, servertest.OwnerEmail); len(unsigned) > 0 {
		s.t.Errorf("the Apply of %v is not audited under who pressed", unsigned)
	}
}

func (s *simulation) auditProposal(job apitypes.Job, p apitypes.Proposal, inMain map[string]bool) {
	repo := s.repos[p.Repository]
	if p.Others != "" && !s.touched[place{p.Repository, p.Branch}] {
		s.fault(job, "takes a commit of its own in %s for somebody else's", p.Repository)
	}
	switch p.State {
	case change.Applied:
		if !inMain[p.AppliedCommit] {
			s.fault(job, "is applied, and main of %s lacks its commit", p.Repository)
			return
		}
		if lines := changedLines(repo.Git("diff", p.AppliedCommit+"^", p.AppliedCommit) + "\n"); !s.reviewed[review{job.ID, p.Repository, lines}] {
			s.fault(job, "landed in %s what nobody reviewed:\n%s", p.Repository, lines)
		}
	case change.Merged:
		// An update also finds a change merged whose every line the base has.
		if !inMain[p.Commit] && !slices.ContainsFunc(job.Turns, func(t apitypes.Turn) bool { return t.Kind == change.Update }) {
			s.fault(job, "is merged, and main of %s lacks its commit", p.Repository)
		}
	case change.Discarded:
		if inMain[p.Commit] {
			s.fault(job, "is discarded, and main of %s has its commit", p.Repository)
		}
	default:
		s.fault(job, "is still %s in %s", p.State, p.Repository)
	}
}

func (s *simulation) auditRefs() {
	anywhere := s.reachable("--branches")
	for name, repo := range s.repos {
		repo.Fsck()
		for _, branch := range aiBranches(repo) {
			if !s.touched[place{name, branch}] {
				s.t.Errorf("the branch %s of %s has outlived its proposal:\n%s", branch, name, repo.Git("log", "-3", branch))
			}
		}
	}
	marks := map[place]string{}
	for _, commit := range s.commits {
		if !anywhere[commit.id] {
			s.t.Errorf("a person's commit is lost: %+v", commit)
			continue
		}
		if _, read := marks[commit.place]; !read {
			marks[commit.place] = s.repos[commit.repository].Git("grep", "-h", "-e", "^theirs-", "-e", "^slot", commit.branch) + "\n"
		}
		if commit.mark != "" && !strings.Contains(marks[commit.place], commit.mark+"\n") {
			s.t.Errorf("a person's line is undone: %+v", commit)
		}
	}
	// The proposals' branches that stay are never written again.
	s.commits = slices.DeleteFunc(s.commits, func(commit personsCommit) bool { return commit.branch != "main" })
}

// reachable returns the commits under a revision, in any of the repositories.
func (s *simulation) reachable(revision string) map[string]bool {
	commits := map[string]bool{}
	for _, repo := range s.repos {
		for _, id := range strings.Fields(repo.Git("rev-list", revision)) {
			commits[id] = true
		}
	}
	return commits
}

// fault reports a job with its record and its timeline.
func (s *simulation) fault(job apitypes.Job, format string, args ...any) {
	s.t.Helper()
	s.t.Errorf("job "+job.ID+" "+format, args...)
	job.Allowed = nil
	record, _ := json.Marshal(job) // it came as JSON
	var timeline strings.Builder
	for line := range strings.Lines(s.server.OK("GET /jobs/"+job.ID+"/events", nil).Text) {
		var event change.Event
		if json.Unmarshal([]byte(strings.TrimPrefix(line, "data: ")), &event) == nil {
			timeline.WriteString(event.Text + "\n")
		}
	}
	s.t.Logf("%s\n%s", record, &timeline)
}
