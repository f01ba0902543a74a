package workcopy

import (
	"context"
	"strings"
	"testing"

	"flightroom/internal/agent"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/policy"
	"flightroom/internal/domain/secrets"
	"flightroom/internal/gate"
	"flightroom/internal/llm"
)

type nobody struct{}

func (nobody) Check(context.Context) error                        { return nil }
func (nobody) Wait(context.Context, llm.Wait) error               { return nil }
func (nobody) Checkpoint(context.Context, []change.Excerpt) error { return nil }
func (nobody) Report(change.Event, error)                         {}

// guarded returns a fresh work copy behind a gate.
func (c *contest) guarded() *gate.Gate {
	work, err := c.cache.Fetch(c.Context(), c.remote, "")
	c.check(err)
	c.b.Cleanup(work.Close)
	rules, err := policy.Levels{Organization: policy.Policy{MaxFiles: new(500)}}.Merge()
	c.check(err)
	g, err := gate.New([]gate.Source{{Name: "go", Work: work, Base: work.Base()}}, &gate.Ledger{}, gate.Terms{Policy: rules})
	c.check(err)
	return g
}

// call runs one tool call and no round.
func (c *contest) call(g *gate.Gate, tool, arguments string) {
	reply := llm.Message{Role: llm.Assistant, Calls: []llm.Call{{ID: "1", Name: tool, Arguments: arguments}}}
	t := &agent.Transcript{Entries: []agent.Entry{{Message: reply}}}
	err := (&agent.Agent{Gate: g, Supervisor: nobody{}, Transcript: t, Rounds: &agent.Rounds{}}).Run(c.Context())
	if !fault.Is(err, fault.RoundLimit) || strings.HasPrefix(t.Entries[1].Text, "error:") {
		c.b.Fatal(err, t.Entries[1:])
	}
}

// BenchmarkAgent races two whole steps of the agent, guards and masking included, against ripgrep's bare search.
func BenchmarkAgent(b *testing.B) {
	const name = "ErrUnexpectedEOF"
	secrets.Warm()
	c := newContest(b)
	c.clone()
	var g *gate.Gate
	theirs := func() { c.grep(`\b` + name + `\b`) }
	b.Run("replace_in_files", func(b *testing.B) {
		race(b, func() { g = c.guarded() }, func() {
			c.call(g, "replace_in_files", `{"pattern": "\\b`+name+`\\b", "replacement": "ErrCutShort", "regex": true}`)
		}, theirs)
		b.ReportMetric(float64(len(g.Repositories()[0].Draft())), "files")
	})
	b.Run("dangling_names", func(b *testing.B) {
		race(b, func() {
			g = c.guarded()
			c.call(g, "edit_file", `{"path": "io/io.go", "old_text": "`+name+`", "new_text": "ErrCutShort", "replace_all": true}`)
		}, func() {
			if warnings, err := g.Warnings(c.Context()); err != nil || len(warnings) != 1 {
				b.Fatal(warnings, err)
			}
		}, theirs)
	})
}
