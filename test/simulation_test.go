//go:build unix

package test

import (
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"
	"time"

	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/frontend/api"
	"flightroom/internal/store"
	"flightroom/internal/testkit/gittest"
	"flightroom/internal/testkit/servertest"
)

var (
	restarts = flag.Int("simulation.restarts", 12, "how often the simulation kills the server")
	seed     = flag.Uint64("simulation.seed", 1, "what its choices follow from; timing still differs between runs")
)

// restartsPerAudit is how long the simulation runs before it calms the host and holds every record against it.
const restartsPerAudit = 50

// simulation has people use Flightroom and git at random, while the host misbehaves and the server is killed.
type simulation struct {
	*site
	random *rand.Rand
	host   *flakyHost
	repos  map[string]*gittest.Repo
	db     *store.DB
	clones string
	server replica

	// jobs are the ids of those that have not been audited, and open of those not yet seen closed.
	jobs, open []string
	// landedJobs can be reverted.
	landedJobs []string
	marks      int
	witnessed
	tally map[string]int
}

func TestTheRecordAgreesWithTheHostThroughKillsAndFaults(t *testing.T) {
	t.Parallel()
	onBoth(t, func(t *testing.T, site *site) {
		s := newSimulation(site)
		for done := 1; done <= *restarts && !t.Failed(); done++ {
			s.live()
			if done%restartsPerAudit == 0 || done == *restarts {
				s.audit()
				s.host.locked(func() { t.Logf("after %d restarts: %v, on a host with %v", done, s.tally, s.host.faults) })
			}
		}
	})
}

func newSimulation(site *site) *simulation {
	s := &simulation{
		site: site, random: rand.New(rand.NewPCG(*seed, 1)), db: site.database(), clones: site.t.TempDir(),
		witnessed: newWitnessed(), tally: map[string]int{},
	}
	s.host = &flakyHost{git: site.git, random: rand.New(rand.NewPCG(*seed, 2)), calm: true, landed: map[string][]string{}, faults: map[string]int{}}
	s.repos = map[string]*gittest.Repo{"app": site.repo, "api": site.git.Create("team/api.git", gittest.Files{"README.md": "hello\n"})}
	for _, repo := range s.repos {
		repo.Commit("main", gittest.Files{sharedFile: emptySlots()})
	}
	site.model.Otherwise(markWriter)
	site.git.Intercept(s.host.intercept)
	s.start()
	s.server.OK("POST /projects/"+servertest.Project+"/repositories", servertest.Body{"connection": servertest.Connection, "url": s.repos["api"].URL})
	s.host.locked(func() { s.host.calm = false })
	return s
}

// start runs a server, as if enough time had passed for its predecessor's leases and tasks to lapse.
func (s *simulation) start() {
	s.exec(`UPDATE jobs SET lease_until = 0; UPDATE river_job SET state = 'available' WHERE state = 'running'`)
	s.server = s.attach(s.flightroom("REPOSITORIES_FOLDER=" + s.clones).start("serve"))
	s.host.locked(func() { s.host.kill = s.server.kill })
}

// live takes steps until the server is killed, at a random moment or by the host, and starts another.
func (s *simulation) live() {
	for steps := 2 + s.random.IntN(6); steps > 0 && s.server.alive(); steps-- {
		s.step()
	}
	killer := time.AfterFunc(time.Duration(s.random.IntN(60))*time.Millisecond, s.server.kill)
	defer killer.Stop()
	for s.server.alive() {
		s.step()
	}
	s.requireNoErrorLogged()
	s.start()
}

func (s *simulation) step() {
	s.host.deliverLate(0.3)
	switch roll := s.random.IntN(100); {
	case len(s.open) < 4:
		s.ask()
	case roll < 4:
		s.commitAsPerson(s.anyRepository(), "main")
	case roll < 7 && len(s.landedJobs) > 0:
		s.press(s.landedJobs[len(s.landedJobs)-1-s.random.IntN(min(len(s.landedJobs), 5))], "revert", nil)
	default:
		s.visit(s.open[s.random.IntN(len(s.open))])
	}
}

func (s *simulation) anyRepository() string { return []string{"app", "api"}[s.random.IntN(2)] }

func (s *simulation) ask() {
	repositories := [][]string{{"app"}, {"api"}, {"app", "api"}, {"app", "api"}}[s.random.IntN(4)]
	body := servertest.Body{"request": s.request(repositories), "repositories": repositories}
	if s.random.IntN(6) == 0 {
		body["mode"] = "accept_edits" // every push waits
	}
	s.post("ask", "/projects/"+servertest.Project+"/jobs", body)
}

// request asks for new marks in each repository. Now and then the model is to fail once it has made them.
func (s *simulation) request(repositories []string) string {
	var lines []string
	for _, repository := range repositories {
		for range 1 + s.random.IntN(2) {
			lines = append(lines, "+"+s.newMark("ours", repository))
		}
	}
	if s.random.IntN(10) == 0 {
		lines = append(lines, thenFail)
	}
	return "Add these:\n" + strings.Join(lines, "\n")
}

// visit does one thing with a job, or to its branch.
func (s *simulation) visit(id string) {
	job, ok := s.read(id)
	if !ok {
		return
	}
	roll := s.random.IntN(100)
	var pending []apitypes.Proposal
	for _, p := range job.Proposals {
		if p.State == change.Open {
			pending = append(pending, p)
		}
	}
	switch {
	case job.State == change.Closed || job.State == change.NoChanges:
		s.noteClosed(job)
	case roll < 12 && len(pending) > 0:
		s.meddle(job, pending[s.random.IntN(len(pending))])
	case job.State.Busy() && roll > 95:
		s.press(id, "stop", nil)
	case job.State.Busy():
		time.Sleep(20 * time.Millisecond) // the run gets on meanwhile
	default:
		s.act(job)
	}
}

// habits has each action as often as people take it.
var habits = []change.Action{
	change.DoApply, change.DoApply, change.DoApply, change.DoApply, change.DoApply, change.DoFollowUp, change.DoFollowUp, change.DoFollowUp,
	change.DoUpdate, change.DoAdopt, change.DoAdopt, change.DoAdopt, change.DoRetryPush, change.DoRetryPush,
	change.DoAnswer, change.DoAnswer, change.DoDiscard,
}

// act mostly takes an action that the job offers, and sometimes one that it does not.
func (s *simulation) act(job apitypes.Job) {
	action := habits[s.random.IntN(len(habits))]
	for tries := 0; tries < 3 && !job.Allowed[action].Possible; tries++ {
		action = habits[s.random.IntN(len(habits))]
	}
	body := servertest.Body{}
	if len(job.Repositories) > 1 && s.random.IntN(4) == 0 {
		body["repository"] = s.anyRepository()
	}
	switch action {
	case change.DoApply:
		if s.apply(job, body) == fault.Conflict {
			s.press(job.ID, "update", nil)
		}
	case change.DoFollowUp:
		s.followUp(job)
	case change.DoRetryPush:
		s.press(job.ID, "retry-push", nil)
	case change.DoAnswer:
		if job.Question != nil {
			s.press(job.ID, "answer", servertest.Body{"question": job.Question.ID, "allow": s.random.IntN(4) > 0})
		}
	default:
		s.press(job.ID, string(action), body)
	}
}

func (s *simulation) followUp(job apitypes.Job) {
	if len(job.Proposals) > 0 && s.random.IntN(3) == 0 {
		if p := job.Proposals[s.random.IntN(len(job.Proposals))]; len(p.Files) > 0 {
			place := change.Place{Repository: p.Repository, Path: p.Files[s.random.IntN(len(p.Files))].Path}
			s.post("drop", "/jobs/"+job.ID+"/follow-up", servertest.Body{"drop": []change.Place{place}})
			return
		}
	}
	s.press(job.ID, "follow-up", servertest.Body{"request": s.request(job.Repositories)})
}

// apply reads the diffs as a reviewer would, and presses with their fingerprint.
func (s *simulation) apply(job apitypes.Job, body servertest.Body) fault.Code {
	diffs := map[string]string{}
	for _, repository := range job.Repositories {
		status, diff := s.call(http.MethodGet, "/jobs/"+job.ID+"/diff?repository="+repository, nil)
		if status != http.StatusOK {
			return fault.WrongState
		}
		diffs[repository] = string(diff)
	}
	if again, ok := s.read(job.ID); !ok || again.Fingerprint != job.Fingerprint || again.State != job.State || job.Fingerprint == "" {
		return fault.WrongState
	}
	for repository, diff := range diffs {
		s.reviewed[review{job.ID, repository, changedLines(diff)}] = true
	}
	body["fingerprint"] = job.Fingerprint
	return s.press(job.ID, "apply", body)
}

func (s *simulation) press(id, action string, body servertest.Body) fault.Code {
	return s.post(action, "/jobs/"+id+"/"+action, body)
}

// post counts an action that is taken, and returns the code of a refusal.
func (s *simulation) post(name, path string, body servertest.Body) fault.Code {
	status, text := s.call(http.MethodPost, path, body)
	var reply struct {
		ID   string
		Code fault.Code
	}
	if json.Unmarshal(text, &reply) != nil {
		return fault.HostUnreachable // the server was killed
	}
	if status/100 == 2 {
		s.tally[name]++
		s.noteJob(reply.ID)
	}
	if reply.Code != "" {
		s.tally["refusals"]++
	}
	return reply.Code
}

func (s *simulation) read(id string) (job apitypes.Job, ok bool) {
	status, text := s.call(http.MethodGet, "/jobs/"+id, nil)
	return job, status == http.StatusOK && json.Unmarshal(text, &job) == nil
}

// call is a request to a server that may be killed at any moment. The status is then 0.
func (s *simulation) call(method, path string, body servertest.Body) (status int, text []byte) {
	sent := ""
	if body != nil {
		encoded, err := json.Marshal(body)
		must(s.t, err)
		sent = string(encoded)
	}
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.server.URL+api.Prefix+path, strings.NewReader(sent))
	must(s.t, err)
	request.Header.Set("Authorization", "Bearer "+s.server.Token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, nil
	}
	defer response.Body.Close()
	text, _ = io.ReadAll(response.Body) // a reply that is cut off does not parse
	if response.StatusCode == http.StatusInternalServerError {
		s.t.Errorf("%s %s: %s", method, path, text)
	}
	return response.StatusCode, text
}

func (s *simulation) requireNoErrorLogged() {
	for line := range strings.Lines(s.server.log()) {
		if strings.Contains(line, `"level":"ERROR"`) || strings.Contains(line, "job_abandoned") || strings.HasPrefix(line, "panic") {
			s.t.Errorf("the server logged: %s", line)
		}
	}
}

func (s *simulation) newMark(whose, repository string) string {
	s.marks++
	return fmt.Sprintf("%s-%d-%s-%d", whose, s.marks, repository, s.random.IntN(3*slots))
}
