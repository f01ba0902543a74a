package servertest

import (
	"encoding/json"
	"strings"
	"testing"

	"flightroom/internal/domain/org"
	"flightroom/internal/store"
	"flightroom/internal/store/vault"
	"flightroom/internal/testkit/storetest"
)

// EachPair runs a test on each kind of database, with a server and a second replica of it.
func EachPair(t *testing.T, test func(t *testing.T, s *Server, second *Replica)) {
	t.Helper()
	storetest.EachOptions(t, func(t *testing.T, database store.Options) {
		s := New(t, "DATABASE_URL="+database.URL, "FLIGHTROOM_SECRET_KEY="+vault.NewKey())
		test(t, s, Start(t, append(s.Environ(), "REPOSITORIES_FOLDER="+t.TempDir())...))
	})
}

// Actor returns the client's user as the console would.
func (c *Client) Actor() org.Actor {
	return org.Actor{User: c.User, Scope: org.ScopeFull, Via: org.ViaConsole}
}

// AssistantWrites returns each assistant_tool_call in the log as its tool,
// followed by "done" or by the code and reason of its refusal.
func (r *Replica) AssistantWrites() []string {
	var writes []string
	for line := range strings.Lines(r.Log()) {
		var entry struct{ Msg, Tool, Outcome, Code, Reason string }
		if json.Unmarshal([]byte(line), &entry) != nil || entry.Msg != "assistant_tool_call" {
			continue
		}
		if entry.Outcome != "done" {
			entry.Outcome = strings.TrimSpace(entry.Code + " " + entry.Reason)
		}
		writes = append(writes, entry.Tool+" "+entry.Outcome)
	}
	return writes
}
