package demo

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/sashabaranov/go-openai"
)

// Label marks everything that the scripted model says.
const Label = "_Scripted demo: no real model wrote this._"

const otherwise = "I am the demo's scripted model, and can do only the suggested requests. To ask for anything, connect a real model: " +
	"start the demo with `OPENAI_API_KEY` or `OPENAI_BASE_URL` set (`OPENAI_MODEL` names the model), or add an AI under Administration."

// pace lets a person follow the progress.
const pace = 250 * time.Millisecond

// scriptedModel plays the scripts over Chat Completions. It reports no usage, as it has none.
type scriptedModel struct{}

func (scriptedModel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request openai.ChatCompletionRequest
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	select {
	case <-time.After(pace):
	case <-r.Context().Done():
		return
	}
	reply := openai.ChatCompletionMessage{Role: openai.ChatMessageRoleAssistant}
	for i, c := range nextCalls(request) {
		arguments, _ := json.Marshal(c.arguments) // only strings
		reply.ToolCalls = append(reply.ToolCalls, openai.ToolCall{
			ID: fmt.Sprintf("call_%d_%d", len(request.Messages), i), Type: openai.ToolTypeFunction,
			Function: openai.FunctionCall{Name: c.tool, Arguments: string(arguments)},
		})
	}
	if len(reply.ToolCalls) == 0 {
		reply.Content = otherwise + "\n\n" + Label
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(struct { // the caller has gone
		Choices []openai.ChatCompletionChoice `json:"choices"`
	}{[]openai.ChatCompletionChoice{{Message: reply}}})
}

// nextCalls finds the script by the latest request, and the round by the replies since.
func nextCalls(request openai.ChatCompletionRequest) []call {
	offers := func(name string) bool {
		return slices.ContainsFunc(request.Tools, func(t openai.Tool) bool { return t.Function != nil && t.Function.Name == name })
	}
	round, asked, refused := 0, "", false
	for _, message := range slices.Backward(request.Messages) {
		if message.Role == openai.ChatMessageRoleUser {
			asked = message.Content
			break
		}
		if message.Role == openai.ChatMessageRoleAssistant {
			round++
		}
		refused = refused || round == 0 && strings.HasPrefix(message.Content, "error:")
	}
	i := slices.IndexFunc(scripts, func(s script) bool { return sameWords(s.request, asked) })
	switch {
	case offers("ping") && round == 0:
		return []call{{"ping", map[string]string{"word": "hello"}}}
	case i < 0 || !offers("finish"):
		return nil
	}
	s := scripts[i]
	if round < len(s.rounds) {
		calls := slices.Clone(s.rounds[round])
		for i, c := range calls {
			calls[i].arguments = maps.Clone(c.arguments)
			calls[i].arguments["repository"] = Repository
		}
		return calls
	}
	if refused {
		s.summary = "An edit of my script was refused. The change may be there already, or the job may not change " + Repository + "."
	}
	return []call{{"finish", map[string]string{"title": s.title, "summary": s.summary + "\n\n" + Label}}}
}

func sameWords(a, b string) bool {
	words := func(text string) string { return strings.TrimRight(strings.Join(strings.Fields(text), " "), ".") }
	return strings.EqualFold(words(a), words(b))
}
