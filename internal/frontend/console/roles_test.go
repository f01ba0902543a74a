package console_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/org"
	"flightroom/internal/testkit/consoletest"
	"flightroom/internal/testkit/hosttest"
	"flightroom/internal/testkit/llmtest"
	"flightroom/internal/testkit/servertest"
)

// The table's columns.
var roles = []string{"owner", "admin", "auditor", "project-admin", "editor", "viewer", "outsider", "anonymous"}

// action is a row of the table. In its texts, JOB, PRINT and QUESTION stand for
// those of a job in the state that it needs, and NEW for a name not used before.
type action struct {
	// want has a letter for each role: done, forbidden, hidden (404) or told to sign in.
	name, want string
	needs      change.State
	// console is a path with the form's fields, api a route with its body, and tool an assistant's tool with its arguments.
	console, api, tool string
}

const (
	seeing      = "ddddddhs"
	editing     = "ddfddfhs"
	managing    = "ddfdffhs"
	inProject   = "ddffffhs"
	inspecting  = "dddffffs"
	governing   = "ddfffffs"
	owning      = "dffffffs"
	ownAccount  = "ddddddds"
	ownPolicies = "ddfdddds"
)

var actions = []action{
	{"list jobs", seeing, "", project, "GET /projects/shop/jobs", `list_jobs {"project":"shop"}`},
	{"see a job", seeing, change.Proposed, "/jobs/JOB", "GET /jobs/JOB", `get_job {"job":"JOB"}`},
	{"get a diff", seeing, change.Proposed, "/jobs/JOB/patch", "GET /jobs/JOB/diff", `get_diff {"job":"JOB"}`},
	{"follow a job", seeing, change.Proposed, "/jobs/JOB/events", "GET /jobs/JOB/events", ""},
	{"see what moved", seeing, change.Proposed, "/jobs/JOB/moved", "GET /jobs/JOB/moved", ""},
	{"see a job's receipts", seeing, change.Proposed, "/jobs/JOB/receipts", "GET /jobs/JOB/receipts", ""},
	{"see a project's usage", seeing, "", project + "/usage", "GET /usage?project=shop", ""},
	{"ask", editing, "", project + " do=ask request=Look", `POST /projects/shop/jobs {"request":"Look"}`, `ask_for_change {"project":"shop","request":"Look","repositories":["app"]}`},
	{"follow up", editing, change.NoChanges, "/jobs/JOB do=follow-up request=Look", `POST /jobs/JOB/follow-up {"request":"Look"}`, `follow_up {"job":"JOB","request":"Look"}`},
	{"stop", editing, change.Waiting, "/jobs/JOB do=stop", "POST /jobs/JOB/stop", `stop_job {"job":"JOB"}`},
	{"answer", editing, change.Waiting, "/jobs/JOB do=answer question=QUESTION allow=no", `POST /jobs/JOB/answer {"question":"QUESTION","allow":false}`, ""},
	{"open a pull request", editing, change.Proposed, "/jobs/JOB do=pull-request fingerprint=PRINT", "POST /jobs/JOB/pull-request", `open_pull_request {"job":"JOB"}`},
	{"apply", editing, change.Proposed, "/jobs/JOB do=apply fingerprint=PRINT", "POST /jobs/JOB/apply", `apply {"job":"JOB","fingerprint":"PRINT"}`},
	{"discard", editing, change.Proposed, "/jobs/JOB do=discard fingerprint=PRINT", "POST /jobs/JOB/discard", `discard {"job":"JOB"}`},
	{"revert", editing, change.Closed, "/jobs/JOB do=revert", "POST /jobs/JOB/revert", ""},
	{"set a member", managing, "", project + "/members do=add email=spare@example.test role=viewer", `PUT /projects/shop/members/spare@example.test {"role":"viewer"}`, ""},
	{"set a project's policy", managing, "", project + "/policy do=save", "PUT /projects/shop/policy {}", ""},
	{"set a project's notes", managing, "", project + "/settings do=save notes=NEW", `PATCH /projects/shop {"notes":"NEW"}`, ""},
	{"add an automation", managing, "", project + "/new-automation do=save name=NEW request=Look repository=app schedule=@monthly", `POST /projects/shop/automations {"name":"NEW","request":"Look","schedule":"@monthly"}`, ""},
	{"remove the webhook", managing, "", project + "/webhook do=remove", "DELETE /projects/shop/webhook", ""},
	{"choose a project's AIs", inProject, "", project + "/settings do=save which=all", `PUT /projects/shop/ais {"ais":null}`, ""},
	{"change a repository", inProject, "", project + "/repositories/app do=save", "PATCH /projects/shop/repositories/app {}", ""},
	{"list users", inspecting, "", "/admin/users", "GET /users", ""},
	{"list connections", inspecting, "", "/admin/connections", "GET /connections", ""},
	{"list AIs", inspecting, "", "/admin/ais", "GET /ais", ""},
	{"list group mappings", inspecting, "", "/admin/sso", "GET /group-mappings", ""},
	{"read the audit log", inspecting, "", "/admin/audit", "GET /audit", ""},
	{"export the audit log", inspecting, "", "/admin/audit.csv", "GET /audit.csv", ""},
	{"search receipts", inspecting, "", "/admin/receipts?path=a.txt", "GET /receipts?path=a.txt", ""},
	{"see a project's outcomes", seeing, "", project + "/outcomes", "GET /outcomes?project=shop", ""},
	{"see all outcomes", inspecting, "", "/admin/outcomes", "GET /outcomes", ""},
	{"export all outcomes", inspecting, "", "/admin/outcomes.csv", "GET /outcomes.csv", ""},
	{"see all usage", inspecting, "", "/admin/usage", "GET /usage", ""},
	{"add a project", governing, "", "/new-project do=create name=NEW", `POST /projects {"name":"NEW"}`, ""},
	{"add a user", governing, "", "/admin/users do=invite name=NEW email=NEW@example.test", `POST /users {"name":"NEW","email":"NEW@example.test"}`, ""},
	{"reset a member", governing, "", "/admin/users/spare@example.test do=link", "POST /users/spare@example.test/password-link", ""},
	{"map a group", governing, "", "/admin/sso do=map group=NEW role=admin", `POST /group-mappings {"group":"NEW","role":"admin"}`, ""},
	{"test a connection", governing, "", "/admin/connections do=test name=app", "POST /connections/app/test", ""},
	{"change an AI", governing, "", "/admin/ais/scripted do=save", "PATCH /ais/scripted {}", ""},
	{"set the organization's policy", governing, "", "/admin/policy do=save", "PUT /policy {}", ""},
	{"lift the pause", governing, "", "/admin/policy do=resume", "DELETE /pause", ""},
	{"allow webhook hosts", governing, "", "/admin/webhooks do=save", `PUT /webhook-hosts {"hosts":[]}`, ""},
	{"make an Owner", owning, "", "/admin/users do=invite name=NEW email=NEW@example.test role=owner", `POST /users {"name":"NEW","email":"NEW@example.test","role":"owner"}`, ""},
	{"reset an Owner", owning, "", "/admin/users/other-owner@example.test do=link", "POST /users/other-owner@example.test/password-link", ""},
	{"map a group to Owner", owning, "", "/admin/sso do=map group=NEW role=owner", `POST /group-mappings {"group":"NEW","role":"owner"}`, ""},
	{"make a token", ownAccount, "", "/account/tokens do=create name=NEW", `POST /me/tokens {"name":"NEW"}`, ""},
	{"set one's own policy", ownPolicies, "", "/account/policy do=save", "PUT /me/policy {}", ""},
}

// person is one role's ways in.
type person struct {
	api     *servertest.Client
	console *consoletest.Visitor
	mcp     *sdk.ClientSession
}

func TestRolesByActionThroughConsoleAPIMCPAndMaestro(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	s.HostedRepo(hosttest.GitHub(t), "app", sampleFiles())
	s.Model.Otherwise(obedient)
	s.Member("spare@example.test", "")
	s.User("other-owner@example.test", org.Owner)
	people := everybody(t, s)
	// A job is made anew once somebody has used it up, so each refusal also leaves the job for the next in line.
	ready := map[change.State]apitypes.Job{}
	for _, a := range actions {
		for _, door := range doors {
			text := door.text(a)
			for i := len(roles) - 1; i >= 0 && text != ""; i-- {
				if _, there := ready[a.needs]; !there && a.needs != "" {
					ready[a.needs] = jobThatIs(s, a.needs)
				}
				job, question := ready[a.needs], ""
				if job.Question != nil {
					question = job.Question.ID
				}
				filled := strings.NewReplacer("JOB", job.ID, "PRINT", job.Fingerprint, "QUESTION", question, "NEW", org.NewID()).Replace(text)
				got, want := door.try(t, people[roles[i]], filled), a.want[i]
				if got != want && (got != refused || want == 'd') {
					t.Errorf("%s, as %s through %s: got %c, want %c", a.name, roles[i], door.name, got, want)
				}
				if a.needs == "" || a.want == seeing {
					continue
				}
				now := s.Owner.Job(job)
				touched := now.State != job.State || len(now.Turns) != len(job.Turns) || len(now.Proposals) > 0 && now.Proposals[0].State != job.Proposals[0].State
				if touched {
					delete(ready, a.needs)
				}
				if touched != (want == 'd') && a.needs != change.Closed {
					t.Errorf("%s, as %s through %s: the job changed: %t", a.name, roles[i], door.name, touched)
				}
			}
		}
	}
}

func everybody(t *testing.T, s *servertest.Server) map[string]person {
	clients := []*servertest.Client{
		s.Owner, s.User("admin@example.test", org.Admin), s.User("auditor@example.test", org.Auditor),
		s.Member("project-admin@example.test", org.ProjectAdmin), s.Member("editor@example.test", org.Editor),
		s.Member("viewer@example.test", org.Viewer), s.Member("outsider@example.test", ""),
	}
	s.Owner.OK("PUT "+project+"/members/auditor@example.test", body{"role": "admin"})
	stranger := *s.Owner
	stranger.Token = ""
	people := map[string]person{}
	for i, client := range append(clients, &stranger) {
		p := person{api: client, console: consoletest.Visit(t, s.Replica)}
		if client.Token != "" {
			p.console = consoletest.SignIn(t, s.Replica, client.User.Email)
		}
		transport := &sdk.StreamableClientTransport{Endpoint: client.URL + "/mcp", HTTPClient: &http.Client{Transport: bearer(client.Token)}}
		if session, err := sdk.NewClient(&sdk.Implementation{Name: "test", Version: "1"}, nil).Connect(t.Context(), transport, nil); err == nil {
			p.mcp = session
			t.Cleanup(func() { _ = session.Close() })
		}
		people[roles[i]] = p
	}
	return people
}

type bearer string

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(b))
	return http.DefaultTransport.RoundTrip(r)
}

// obedient is a model that makes the call spelled out after "CALL ", and then repeats its result.
func obedient(r llmtest.Request) llmtest.Answer {
	if results := r.Results(); len(results) > 0 {
		return llmtest.Answer{Text: "Result: " + results[0][:min(len(results[0]), 40)]}
	}
	_, order, _ := strings.Cut(r.Messages[len(r.Messages)-1].Text, "CALL ")
	tool, arguments, _ := strings.Cut(order, " ")
	var args llmtest.Args
	if json.NewDecoder(strings.NewReader(arguments)).Decode(&args) != nil {
		return llmtest.Answer{Text: "Done."}
	}
	delete(args, "project") // Maestro is within one
	return llmtest.Call(tool, args)(r)
}

func jobThatIs(s *servertest.Server, state change.State) apitypes.Job {
	request := `CALL write_file {"path":"` + org.NewID() + `.txt","content":"x"}`
	switch state {
	case change.Closed:
		return s.Owner.Act(jobThatIs(s, change.Proposed), "apply", nil)
	case change.Waiting:
		request = `CALL edit_file {"path":"AGENTS.md","old_text":"short","new_text":"brief"}`
	case change.NoChanges:
		request = "Look"
	}
	return s.Owner.Settle(s.Owner.Submit(body{"request": request}), state)
}

// refused is any refusal, where a door does not tell them apart.
const refused = 'r'

func outcome(status int) byte {
	if status/100 == 2 {
		return 'd'
	}
	if letter, known := map[int]byte{http.StatusForbidden: 'f', http.StatusNotFound: 'h', http.StatusUnauthorized: 's'}[status]; known {
		return letter
	}
	return '?'
}

func outcomeOf(page consoletest.Page) byte {
	if strings.HasPrefix(page.Path, "/sign-in") {
		return 's'
	}
	return outcome(page.Status)
}

var doors = []struct {
	name string
	text func(action) string
	try  func(*testing.T, person, string) byte
}{
	{"the console", func(a action) string { return a.console }, func(_ *testing.T, p person, text string) byte {
		path, fields, posts := strings.Cut(text, " ")
		if !posts {
			return outcomeOf(p.console.Get(path))
		}
		return outcomeOf(p.console.Post(path, strings.Fields(strings.ReplaceAll(fields, "=", " "))...))
	}},
	{"the API", func(a action) string { return a.api }, func(_ *testing.T, p person, text string) byte {
		if route, rest, has := strings.Cut(text, " {"); has {
			return outcome(p.api.Do(route, "{"+rest).Status)
		}
		return outcome(p.api.Do(text, nil).Status)
	}},
	{"MCP", func(a action) string { return a.tool }, func(t *testing.T, p person, text string) byte {
		if p.mcp == nil {
			return 's'
		}
		tool, arguments, _ := strings.Cut(text, " ")
		result, err := p.mcp.CallTool(t.Context(), &sdk.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
		if err != nil || result.IsError {
			return refused
		}
		return 'd'
	}},
	{"Maestro", func(a action) string { return a.tool }, func(_ *testing.T, p person, text string) byte {
		page := p.console.Post(project+"/maestro", "do", "ask", "question", "CALL "+text)
		if page.Offers("Confirm") {
			return outcomeOf(page.Press("Confirm"))
		}
		if strings.Contains(page.Text(), "Result: error:") {
			return refused
		}
		return outcomeOf(page)
	}},
}
