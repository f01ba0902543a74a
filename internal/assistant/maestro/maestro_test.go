package maestro_test

import (
	"fmt"
	"strings"
	"testing"

	"flightroom/internal/assistant/maestro"
	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/frontend/api"
	"flightroom/internal/limits"
	"flightroom/internal/testkit/gittest"
	"flightroom/internal/testkit/llmtest"
	st "flightroom/internal/testkit/servertest"
)

const askRoute = "POST /projects/shop/maestro"

type args = llmtest.Args

// proposed starts a server with one proposal.
func proposed(t *testing.T, settings ...string) (*st.Server, *gittest.Repo, apitypes.Job) {
	t.Helper()
	t.Parallel()
	s := st.New(t, settings...)
	repo := s.Repo("app", gittest.Files{"hr/pay.txt": "salary 100\n"})
	return s, repo, s.Ask(change.Proposed, st.Edit("hr/pay.txt", "100", "200"))
}

// ask returns a conversation's id and its newest exchange. Once the steps run out, the model says "Done."
func ask(s *st.Server, as *st.Client, conversation string, steps ...llmtest.Step) (string, maestro.Exchange) {
	s.Model.Then(steps...)
	thread := st.Decode[maestro.Thread](as.OK(askRoute, maestro.Prompt{Question: "What now?", Conversation: conversation}))
	return thread.ID, thread.Exchanges[len(thread.Exchanges)-1]
}

func failed(t *testing.T, e maestro.Exchange, code fault.Code) {
	t.Helper()
	if e.Error == nil || e.Error.Code != code {
		t.Errorf("got %+v, want %s", e, code)
	}
}

func TestItAnswersFromTheProjectOverEveryProtocol(t *testing.T) {
	s, _, job := proposed(t)
	for _, provider := range llmtest.Providers {
		model := llmtest.New(t, provider, llmtest.Together(
			llmtest.Call("list_jobs", nil), llmtest.Call("get_diff", args{"job": job.ID}), llmtest.Call("get_usage", args{"by": "user"}),
			llmtest.Call("get_guardrails", nil), llmtest.Call("test_path", args{"path": ".env"}), llmtest.Call("list_repositories", nil),
		), llmtest.Say("One raise."), llmtest.Say("Still one."))
		s.Owner.OK("POST /ais", st.Body{"name": provider, "provider": provider, "base_url": model.URL, "api_key": llmtest.Key, "model": llmtest.Model})
		prompt := maestro.Prompt{Question: "What changed?", AI: string(provider)}
		prompt.Conversation = st.Decode[maestro.Thread](s.Owner.OK(askRoute, prompt)).ID
		s.Owner.OK(askRoute, prompt)
		saved := st.Decode[maestro.Thread](s.Owner.OK("GET /conversations/"+prompt.Conversation, nil)).Exchanges
		if len(saved) != 2 || saved[0].Answer != "One raise." || saved[1].Answer != "Still one." || len(model.Refusals()) > 0 {
			t.Fatalf("%s: %+v, %v", provider, saved, model.Refusals())
		}
		for i, want := range []string{job.Fingerprint, "+salary 200", st.OwnerEmail, "organization_policy", "never read", `"name":"app"`} {
			if got := model.Last().Results()[i]; !strings.Contains(got, want) {
				t.Errorf("%s: result %d lacks %q: %s", provider, i, want, got)
			}
		}
		if !strings.Contains(s.Owner.OK("GET /receipts?path=hr/pay.txt", nil).Text, `"ai":"`+string(provider)+`"`) {
			t.Errorf("%s has no receipt", provider)
		}
	}
	if got := strings.Count(s.Log(), `"assistant_usage"`); got != 2*len(llmtest.Providers) {
		t.Errorf("%d usage lines", got)
	}
}

func TestItIsConfinedToItsProject(t *testing.T) {
	s, _, job := proposed(t)
	s.Owner.OK("POST /projects", st.Body{"name": "other"})
	s.Model.Then(llmtest.Together(
		llmtest.Call("get_diff", args{"job": job.ID}), llmtest.Call("get_job", args{"job": job.ID}), llmtest.Call("list_jobs", args{"project": "shop"}),
		llmtest.Call("list_jobs", args{"PROJECT": "shop"}), llmtest.Call("list_projects", nil), llmtest.Call("discard", args{"job": job.ID}),
		llmtest.Call("ask_for_change", args{"project": "shop", "request": "More"}), llmtest.Call("list_jobs", nil),
	))
	thread := st.Decode[maestro.Thread](s.Owner.OK("POST /projects/other/maestro", maestro.Prompt{Question: "And the shop?"}))
	if got := s.Outcomes(); got != "xxxxxxx." || len(thread.Exchanges[0].Cards) > 0 {
		t.Errorf("outcomes %s, %+v", got, thread)
	}
	s.Owner.Refused(fault.Invalid, askRoute, maestro.Prompt{Question: "Go on", Conversation: thread.ID})
}

func TestConversationsArePrivate(t *testing.T) {
	s, _, _ := proposed(t)
	viewer := s.Member("vi@example.test", org.Viewer)
	id, _ := ask(s, viewer, "")
	s.Owner.Refused(fault.NotFound, "GET /conversations/"+id, nil)
	s.Owner.Refused(fault.NotFound, "DELETE /conversations/"+id, nil)
	s.Owner.Refused(fault.NotFound, askRoute, maestro.Prompt{Question: "Go on", Conversation: id})
	for who, want := range map[*st.Client]int{s.Owner: 0, viewer: 1} {
		if got := st.Decode[api.List[maestro.Summary]](who.OK("GET /projects/shop/conversations", nil)).Items; len(got) != want {
			t.Errorf("%s lists %v", who.User.Email, got)
		}
	}
	s.Owner.OK("DELETE /projects/shop/members/vi@example.test", nil)
	viewer.Refused(fault.NotFound, "GET /conversations/"+id, nil)
}

func TestEverythingIsCheckedAgainBeforeEachModelCall(t *testing.T) {
	t.Parallel()
	for code, meanwhile := range map[fault.Code]struct {
		route string
		body  any
	}{
		fault.Paused:       {"PUT /pause", nil},
		fault.AINotAllowed: {"PUT /projects/shop/ais", st.Body{"ais": []string{}}},
		fault.Forbidden:    {"DELETE /projects/shop/members/vi@example.test", nil},
		fault.SpendLimit:   {"PUT /policy", st.Body{"max_job_tokens": 110}},
	} {
		t.Run(string(code), func(t *testing.T) {
			t.Parallel()
			s := st.New(t)
			_, e := ask(s, s.Member("vi@example.test", org.Viewer), "", func(r llmtest.Request) llmtest.Answer {
				s.Owner.Do(meanwhile.route, meanwhile.body)
				return llmtest.Call("list_jobs", nil)(r)
			})
			if failed(t, e, code); len(s.Model.Requests()) != 1 {
				t.Errorf("%d model calls", len(s.Model.Requests()))
			}
			if want := fmt.Sprintf(`"outcome":%q,"rounds":1,"input_tokens":100`, code); !strings.Contains(s.Log(), want) {
				t.Errorf("the log lacks %s", want)
			}
		})
	}
}

func TestAQuestionIsRefusedWithNoAIAReadTokenOrPastTheRate(t *testing.T) {
	s, _, _ := proposed(t, "ASSISTANT_RATE_LIMIT_MAX=2")
	prompt, calls := maestro.Prompt{Question: "Hello"}, len(s.Model.Requests())
	s.Client(s.Owner.User, org.ScopeRead).Refused(fault.Forbidden, askRoute, prompt)
	s.Owner.Refused(fault.Invalid, askRoute, maestro.Prompt{Question: " "})
	s.Owner.Refused(fault.Invalid, askRoute, maestro.Prompt{Question: strings.Repeat("x", limits.RequestCharacters+1)})
	s.Owner.Refused(fault.AINotAllowed, askRoute, maestro.Prompt{Question: "Hello", AI: "another"})
	s.Owner.OK(askRoute, prompt)
	s.Owner.Refused(fault.RateLimited, askRoute, prompt)
	s.Owner.OK("PUT /projects/shop/ais", st.Body{"ais": []string{}})
	s.Owner.Refused(fault.AINotAllowed, askRoute, prompt)
	if a := st.Decode[maestro.Availability](s.Owner.OK("GET /projects/shop/maestro", nil)); a.Off == nil || len(s.Model.Requests()) != calls+1 {
		t.Errorf("%+v after %d calls", a, len(s.Model.Requests())-calls)
	}
}

func TestAnswersCountTowardTheMonth(t *testing.T) {
	t.Parallel()
	s := st.New(t)
	s.Owner.OK("PATCH /ais/scripted", st.Body{"input_price": 10000, "output_price": 0})
	s.Owner.OK("PUT /projects/shop/policy", st.Body{"max_month_usd": 1})
	if _, e := ask(s, s.Owner, ""); e.Error != nil {
		t.Fatal(e.Error)
	}
	_, e := ask(s, s.Owner, "")
	failed(t, e, fault.SpendLimit)
}

func TestSecretsInQuestionsAndAProvidersWordsStayOut(t *testing.T) {
	t.Parallel()
	const key = "ghp_" + "x7Kq2mZp9LwR4tVb8NcY3hJd6FsG1aUe5oTi"
	s := st.New(t)
	s.Model.Then(llmtest.Raw(400, `{"error": {"message": "tenant 4711 is odd"}}`))
	thread := st.Decode[maestro.Thread](s.Owner.OK(askRoute, maestro.Prompt{Question: "Is " + key + " fine?"}))
	failed(t, thread.Exchanges[0], fault.AIError)
	saved := s.Owner.OK("GET /conversations/"+thread.ID, nil).Text
	if strings.Contains(saved+s.Model.Sent()+s.Log(), key) || strings.Contains(saved, "tenant 4711") {
		t.Errorf("saved: %s", saved)
	}
	if log := s.Log(); !strings.Contains(log, "tenant 4711") || !strings.Contains(log, `"assistant_usage"`) {
		t.Error("the log lacks the provider's words or the usage")
	}
}

func TestEarlierResultsAreWithheldOnceRulesOrTheAIChange(t *testing.T) {
	s, _, job := proposed(t)
	look := llmtest.Call("get_diff", args{"job": job.ID})
	knows := func(model *llmtest.Server) bool { return strings.Contains(string(model.Last().Body), "salary") }
	id, _ := ask(s, s.Owner, "", look, llmtest.Say("The salary doubles."))
	if ask(s, s.Owner, id); !knows(s.Model) {
		t.Fatal("the history is lost although nothing changed")
	}
	s.Owner.OK("PUT /policy", st.Body{"rules": "deny read hr/"})
	if ask(s, s.Owner, id); knows(s.Model) {
		t.Error("a denied result was sent again")
	}
	s.Owner.OK("PUT /policy", st.Body{})
	ask(s, s.Owner, "", look, func(r llmtest.Request) llmtest.Answer {
		s.Owner.Do("PUT /projects/shop/policy", st.Body{"rules": "deny read hr/"})
		return llmtest.Call("list_repositories", nil)(r)
	})
	if knows(s.Model) {
		t.Error("a result that was denied during an answer was sent again")
	}
	s.Owner.OK("PUT /projects/shop/policy", st.Body{})
	elsewhere := llmtest.New(t, org.OpenAICompatible)
	s.Owner.OK("PATCH /ais/scripted", st.Body{"base_url": elsewhere.URL, "api_key": llmtest.Key})
	if ask(s, s.Owner, id); len(elsewhere.Requests()) != 1 || knows(elsewhere) {
		t.Error("a result went to another endpoint")
	}
}

func TestRoundsCallsAndHistoryAreBounded(t *testing.T) {
	t.Parallel()
	s := st.New(t)
	look := llmtest.Call("list_jobs", nil)
	s.Model.Otherwise(llmtest.Together(look, look, look))
	id, e := ask(s, s.Owner, "")
	failed(t, e, fault.RoundLimit)
	if ran := strings.Count(s.Outcomes(), "."); len(s.Model.Requests()) != limits.AnswerRounds || ran != limits.AnswerCalls {
		t.Errorf("%d rounds, %d calls", len(s.Model.Requests()), ran)
	}
	s.Model.Otherwise(llmtest.Say(strings.Repeat("word ", 3000)))
	for range 10 {
		ask(s, s.Owner, id)
	}
	told := 0
	for _, m := range s.Model.Last().Messages {
		told += len(m.Text)
	}
	if told > limits.HistoryBytes || told < limits.HistoryBytes/2 {
		t.Errorf("%d bytes of history", told)
	}
	_, e = ask(s, s.Owner, id, llmtest.Raw(400, `{"error": {"code": "context_length_exceeded", "message": "This model's maximum context length is 8192 tokens."}}`))
	if e.Error != nil || len(s.Model.Last().Messages) != 1 {
		t.Errorf("after an overflow: %v, with %d messages", e.Error, len(s.Model.Last().Messages))
	}
}
