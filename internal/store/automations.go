package store

import (
	"context"
	"reflect"
	"slices"
	"time"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/policy"
)

// Automation is a saved request on a schedule.
type Automation struct {
	org.Versioned
	ID           string        `json:"id"`
	Project      string        `json:"project"`
	Name         string        `json:"name"`
	Request      string        `json:"request" doc:"With any secret masked"`
	Repositories []string      `json:"repositories"`
	BaseBranch   string        `json:"base_branch,omitempty"`
	AI           string        `json:"ai,omitempty"`
	Effort       policy.Effort `json:"effort,omitempty"`
	Mode         policy.Mode   `json:"mode,omitempty"`
	ReviewRounds *int          `json:"review_rounds,omitempty"`
	PullRequest  bool          `json:"pull_request"`
	Schedule     string        `json:"schedule"`
	TimeZone     string        `json:"time_zone"`

	Creator      change.Person   `json:"creator" doc:"Whose permissions it runs with"`
	Authors      []change.Person `json:"authors,omitempty" doc:"Everybody else who has written, changed or resumed it. Like its creator, they are authors of its jobs."`
	Paused       bool            `json:"paused"`
	PausedReason string          `json:"paused_reason,omitempty"`
	NextAt       time.Time       `json:"next_run_at,omitzero" doc:"Left out while it is paused"`
	LastRun      *AutomationRun  `json:"last_run,omitempty"`
	CreatedAt    time.Time       `json:"created_at"`

	ProjectID string `json:"-"`
	// HeldUntil is in the future while a replica is starting a run.
	HeldUntil time.Time `json:"-"`
}

// AutomationRun is what came of an automation's turn: a job, or the reason for none.
type AutomationRun struct {
	At      time.Time `json:"at"`
	Job     string    `json:"job,omitempty"`
	Skipped string    `json:"skipped,omitempty" doc:"Why no job was started"`
}

const selectAutomations = `
	SELECT document, project_id, projects.name, held_until, a.version FROM automations a JOIN projects ON projects.id = project_id`

func automationFields(a *Automation) []any {
	return []any{jsonInto(a), &a.ProjectID, &a.Project, timeInto(&a.HeldUntil), &a.Version}
}

// Automations lists a project's automations by name.
func (q Queries) Automations(ctx context.Context, projectID string) ([]Automation, error) {
	return all(ctx, q, automationFields, selectAutomations+` WHERE project_id = $1 ORDER BY lower(a.name)`, projectID)
}

// Automation finds one of a project's automations by its id, or by its name in whatever letter case.
func (q Queries) Automation(ctx context.Context, projectID, idOrName string) (Automation, error) {
	return one(ctx, q, notFound("automation", idOrName), automationFields,
		selectAutomations+` WHERE project_id = $1 AND (a.id = $2 OR lower(a.name) = lower($2)) ORDER BY a.id = $2 DESC`, projectID, idOrName)
}

// DueAutomations lists some of the automations whose time has come and that nobody holds.
func (q Queries) DueAutomations(ctx context.Context, now time.Time) ([]Automation, error) {
	return all(ctx, q, automationFields, selectAutomations+` WHERE next_at > 0 AND next_at <= $1 AND held_until <= $1 ORDER BY next_at LIMIT 100`, now)
}

// SaveAutomation adds an automation, or updates the version that it names.
func (tx *Tx) SaveAutomation(ctx context.Context, a *Automation) error {
	row := versionedRow{table: "automations", key: "id", columns: "project_id, name, next_at, held_until, document", version: &a.Version}
	return taken(tx.save(ctx, row, a.ID, a.ProjectID, a.Name, a.NextAt, a.HeldUntil, asJSON{a}), "automation", a.Name)
}

// LockAutomation returns an automation that nobody else can change until the transaction ends.
func (tx *Tx) LockAutomation(ctx context.Context, projectID, id string) (Automation, error) {
	if err := tx.lock(ctx, "automations", "id", id); err != nil {
		return Automation{}, err
	}
	return tx.Automation(ctx, projectID, id)
}

// UpdateAutomation locks an automation, lets edit change it, and stores the
// result. Its version stays if only the record of its runs has changed.
func (tx *Tx) UpdateAutomation(ctx context.Context, projectID, id string, edit func(*Automation) error) (Automation, error) {
	a, err := tx.LockAutomation(ctx, projectID, id)
	if err != nil {
		return Automation{}, err
	}
	before := a.withoutRuns()
	if err := edit(&a); err != nil {
		return Automation{}, err
	}
	if reflect.DeepEqual(a.withoutRuns(), before) {
		return a, tx.exec(ctx, `UPDATE automations SET next_at = $2, held_until = $3, document = $4 WHERE id = $1`, a.ID, a.NextAt, a.HeldUntil, asJSON{a})
	}
	err = tx.SaveAutomation(ctx, &a)
	return a, err
}

// withoutRuns returns a copy that holds only what people set.
func (a Automation) withoutRuns() Automation {
	a.NextAt = time.Time{}
	a.HeldUntil = time.Time{}
	a.LastRun = nil
	a.Repositories = slices.Clone(a.Repositories)
	return a
}

// DeleteAutomation removes an automation. Its jobs stay.
func (tx *Tx) DeleteAutomation(ctx context.Context, id string, seen org.Seen) error {
	return tx.deleteSeen(ctx, "automations", "id", id, seen)
}
