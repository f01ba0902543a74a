// Package actions is the one catalogue of what an assistant may do, be it
// Maestro or an MCP client. Each action calls an operation, which checks the
// user, and returns what an AI may see of the result.
package actions

import (
	"context"
	"encoding/json"
	"log/slog"
	"slices"

	"flightroom/internal/accounts/admin"
	"flightroom/internal/apply"
	"flightroom/internal/assistant/redact"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/domain/secrets"
	"flightroom/internal/jobs"
	"flightroom/internal/jobs/campaign"
	"flightroom/internal/limits"
)

// Catalogue runs actions.
type Catalogue struct {
	Jobs      *jobs.Service
	Apply     *apply.Service
	Campaigns *campaign.Service
	Admin     *admin.Service
	Screens   redact.Screens
	Log       *slog.Logger
	// Audit adds an entry to the audit log.
	Audit func(context.Context, org.AuditEntry) error
}

// Caller is a user, and the assistant that acts for them.
type Caller struct {
	org.Actor
	// Reader is who receives the results, on receipts.
	Reader org.AI
	// Within is the id of the only project that exists for the caller, or empty for no such bound.
	Within string
}

// Action is one entry of the catalogue.
type Action struct {
	Name, Title, Description string
	// Needs is the row of the table of roles that its operation checks.
	Needs org.Action
	// Destructive marks a write that ends work or moves a base branch, and
	// Repeatable one that does nothing more the second time.
	Destructive, Repeatable bool

	input    input
	run      func(context.Context, *call, json.RawMessage) (any, error)
	describe func(context.Context, *call, json.RawMessage) (Pending, error)
}

// Writes reports whether the action changes anything.
func (a Action) Writes() bool { return a.Needs != org.See }

// Input returns the JSON Schema of its arguments. A caller within one project does not name it.
func (a Action) Input(within bool) json.RawMessage { return a.input.document(within) }

// Pending is a write that has not happened.
type Pending struct {
	// Facts say exactly what it would do.
	Facts []Fact
	// Arguments are for Run. They leave nothing to a default or a state that may change meanwhile.
	Arguments json.RawMessage
	Job       string
}

// Find returns the named action from a list.
func Find(among []Action, name string) (Action, error) {
	i := slices.IndexFunc(among, func(a Action) bool { return a.Name == name })
	if i < 0 {
		return Action{}, fault.New(fault.NotFound, "There is no tool %q.", safetext.Line(name, limits.NameCharacters))
	}
	return among[i], nil
}

// Run carries an action out. A write is recorded, whatever comes of it.
func (c *Catalogue) Run(ctx context.Context, caller Caller, a Action, arguments json.RawMessage) (any, *fault.Error) {
	k := &call{Catalogue: c, Caller: caller}
	var result any
	arguments, err := a.input.check(arguments)
	if err == nil {
		result, err = a.run(ctx, k, arguments)
	}
	return result, k.end(ctx, a, err)
}

// Describe says what a write would do, and does none of it. A refusal is recorded.
func (c *Catalogue) Describe(ctx context.Context, caller Caller, a Action, arguments json.RawMessage) (Pending, *fault.Error) {
	k := &call{Catalogue: c, Caller: caller}
	var pending Pending
	arguments, err := a.input.check(arguments)
	if err == nil {
		pending, err = a.describe(ctx, k, arguments)
	}
	if err != nil {
		return Pending{}, k.end(ctx, a, err)
	}
	pending.Job = k.jobID
	return pending, nil
}

// Write names an assistant's write, as far as it is known.
type Write struct{ Action, Project, Job string }

// Record logs and audits a write that ran, or its refusal.
func (c *Catalogue) Record(ctx context.Context, actor org.Actor, w Write, refusal *fault.Error) {
	attributes := []any{"user", actor.Email, "via", actor.Via, "tool", w.Action, "project", w.Project, "job", w.Job}
	detail := w.Action + " done"
	if refusal == nil {
		attributes = append(attributes, "outcome", "done")
	} else {
		attributes = append(attributes, "outcome", "refused", "code", refusal.Code, "reason", refusal.Reason)
		detail = w.Action + " refused, " + string(refusal.Code) + ": " + safetext.Line(secrets.Mask(refusal.Message), limits.EventCharacters)
	}
	c.Log.Info("assistant_tool_call", attributes...)
	if err := c.Audit(context.WithoutCancel(ctx), actor.Did("assistant.tool_call", w.Project, w.Job, detail)); err != nil {
		c.Log.Error("audit_failed", "tool", w.Action, "error", err)
	}
}
