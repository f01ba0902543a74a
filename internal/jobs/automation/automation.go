// Package automation asks for saved changes on a schedule, with their creator's
// current permissions. It only asks: nothing here can apply a change.
package automation

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"flightroom/internal/access"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/policy"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/jobs"
	"flightroom/internal/limits"
	"flightroom/internal/store"
)

type (
	// Automation is a saved request on a schedule. jobs.Filter.Automation lists its jobs.
	Automation = store.Automation
	// Run is what came of an automation's latest turn.
	Run = store.AutomationRun
)

// Service holds the operations. Whoever sees a project may read its automations,
// and the rest takes org.Manage. An automation is named by its id or its name.
type Service struct {
	DB   *store.DB
	Jobs *jobs.Service
	Log  *slog.Logger
	// PerMinute is each user's rate of requests, toward which RunNow counts.
	PerMinute int
}

// Definition is what can be set on an automation. A nil field is left as it is.
type Definition struct {
	Name         *string        `json:"name,omitempty"`
	Request      *string        `json:"request,omitempty" doc:"What should change, in plain words"`
	Repositories []string       `json:"repositories,omitempty" doc:"Names; may be left out when the project has only one"`
	BaseBranch   *string        `json:"base_branch,omitempty"`
	AI           *string        `json:"ai,omitempty" doc:"By default the project's oldest"`
	Effort       *policy.Effort `json:"effort,omitempty"`
	Mode         *policy.Mode   `json:"mode,omitempty" doc:"The policy's automation_profile can tighten it"`
	ReviewRounds *int           `json:"review_rounds,omitempty"`
	PullRequest  *bool          `json:"pull_request,omitempty" doc:"Open a pull request for each proposal"`
	Schedule     *string        `json:"schedule,omitempty" doc:"Five cron fields, or @hourly, @daily, @weekly or @monthly"`
	TimeZone     *string        `json:"time_zone,omitempty" doc:"An IANA name; UTC by default"`
}

func (d Definition) onto(a *Automation) {
	a.Name = *cmp.Or(d.Name, &a.Name)
	a.Request = *cmp.Or(d.Request, &a.Request)
	a.Schedule = *cmp.Or(d.Schedule, &a.Schedule)
	a.TimeZone = *cmp.Or(d.TimeZone, &a.TimeZone)
	a.BaseBranch = safetext.Trim(*cmp.Or(d.BaseBranch, &a.BaseBranch))
	a.AI = safetext.Trim(*cmp.Or(d.AI, &a.AI))
	a.Effort = safetext.Word(*cmp.Or(d.Effort, &a.Effort))
	a.Mode = safetext.Word(*cmp.Or(d.Mode, &a.Mode))
	a.ReviewRounds = cmp.Or(d.ReviewRounds, a.ReviewRounds)
	a.PullRequest = *cmp.Or(d.PullRequest, &a.PullRequest)
	if d.Repositories != nil {
		a.Repositories = d.Repositories
	}
}

// List returns a project's automations by name.
func (s *Service) List(ctx context.Context, actor org.Actor, projectName string) ([]Automation, error) {
	project, err := access.Project(ctx, s.DB.Queries, actor, projectName, org.See)
	if err != nil {
		return nil, err
	}
	return s.DB.Automations(ctx, project.ID)
}

// Get finds an automation.
func (s *Service) Get(ctx context.Context, actor org.Actor, projectName, id string) (Automation, error) {
	return s.find(ctx, actor, projectName, id, org.See)
}

func (s *Service) find(ctx context.Context, actor org.Actor, projectName, id string, action org.Action) (Automation, error) {
	project, err := access.Project(ctx, s.DB.Queries, actor, projectName, action)
	if err != nil {
		return Automation{}, err
	}
	return s.DB.Automation(ctx, project.ID, safetext.Trim(id))
}

// Create adds an automation. It needs a name, a request and a schedule.
func (s *Service) Create(ctx context.Context, actor org.Actor, projectName string, d Definition) (Automation, error) {
	project, err := access.Project(ctx, s.DB.Queries, actor, projectName, org.Manage)
	if err != nil {
		return Automation{}, err
	}
	a := Automation{ID: org.NewID(), ProjectID: project.ID, Project: project.Name, CreatedAt: store.Now()}
	if err := s.define(ctx, actor, &a, d); err != nil {
		return Automation{}, err
	}
	err = s.DB.Audited(ctx, actor.Did("automation.create", a.Project, a.Name, describe(a)), func(ctx context.Context, tx *store.Tx) error {
		if err := tx.LockProject(ctx, project.ID); err != nil {
			return err
		}
		if others, err := tx.Automations(ctx, project.ID); err != nil {
			return err
		} else if len(others) >= limits.AutomationsPerProject {
			return fault.New(fault.Invalid, "A project may have %d automations. Delete one first.", limits.AutomationsPerProject)
		}
		return tx.SaveAutomation(ctx, &a)
	})
	return a, err
}

// Update changes an automation, and makes the actor its creator, so that nobody
// can put words into a request that runs as somebody else. A paused one stays paused.
func (s *Service) Update(ctx context.Context, actor org.Actor, projectName, id string, d Definition, seen org.Seen) (Automation, error) {
	return s.edit(ctx, actor, projectName, id, seen, "automation.update", func(a *Automation) error { return s.define(ctx, actor, a, d) })
}

// Pause keeps an automation from running on its schedule. A job that it has started goes on.
func (s *Service) Pause(ctx context.Context, actor org.Actor, projectName, id string, seen org.Seen) (Automation, error) {
	return s.edit(ctx, actor, projectName, id, seen, "automation.pause", func(a *Automation) error {
		pause(a, "Paused by "+actor.Email+".")
		return nil
	})
}

// Resume puts a paused automation back on its schedule, with the actor as its
// creator. Runs that the pause left out are not made up.
func (s *Service) Resume(ctx context.Context, actor org.Actor, projectName, id string, seen org.Seen) (Automation, error) {
	return s.edit(ctx, actor, projectName, id, seen, "automation.resume", func(a *Automation) error {
		if !a.Paused {
			return nil
		}
		a.Paused = false
		a.PausedReason = ""
		return s.define(ctx, actor, a, Definition{})
	})
}

// Delete removes an automation. Its jobs stay.
func (s *Service) Delete(ctx context.Context, actor org.Actor, projectName, id string, seen org.Seen) error {
	a, err := s.find(ctx, actor, projectName, id, org.Manage)
	if err != nil {
		return err
	}
	return s.DB.Audited(ctx, actor.Did("automation.delete", a.Project, a.Name, ""), func(ctx context.Context, tx *store.Tx) error {
		return tx.DeleteAutomation(ctx, a.ID, seen)
	})
}

func (s *Service) edit(ctx context.Context, actor org.Actor, projectName, id string, seen org.Seen, action string, edit func(*Automation) error) (Automation, error) {
	return store.Revise(func() (Automation, error) {
		a, err := s.find(ctx, actor, projectName, id, org.Manage)
		if err != nil {
			return Automation{}, err
		}
		if err := seen.Check(a.Version); err != nil {
			return Automation{}, err
		}
		// The edit reads on other connections, so it stays outside the transaction.
		wasDue := a.NextAt
		if err := edit(&a); err != nil {
			return Automation{}, err
		}
		err = s.DB.Audited(ctx, actor.Did(action, a.Project, a.Name, describe(a)), func(ctx context.Context, tx *store.Tx) error {
			// A run may have begun or ended in the meantime, which changes no version.
			stored, err := tx.LockAutomation(ctx, a.ProjectID, a.ID)
			if err != nil {
				return err
			}
			a.HeldUntil = stored.HeldUntil
			a.LastRun = stored.LastRun
			if a.NextAt.Equal(wasDue) {
				a.NextAt = stored.NextAt
			}
			return tx.SaveAutomation(ctx, &a)
		})
		return a, err
	})
}

// define lays d over an automation, and checks that the actor could ask for the result now.
func (s *Service) define(ctx context.Context, actor org.Actor, a *Automation, d Definition) (err error) {
	was := *a
	d.onto(a)
	if a.Name, err = org.CleanName("automation's name", a.Name); err != nil {
		return err
	}
	schedule, err := ParseSchedule(a.Schedule, a.TimeZone)
	if err != nil {
		return err
	}
	job, err := s.plan(ctx, actor, was, *a)
	if err != nil {
		return err
	}
	a.Schedule = schedule.Expression
	a.TimeZone = schedule.Zone.String()
	a.Request = job.Turn().Request
	a.Repositories = nil
	for _, t := range job.Targets {
		a.Repositories = append(a.Repositories, t.Repository)
	}
	if former := a.Creator; former.ID != "" && !slices.Contains(a.Authors, former) {
		a.Authors = append(a.Authors, former)
	}
	a.Authors = slices.DeleteFunc(a.Authors, func(p change.Person) bool { return p.ID == actor.ID })
	a.Creator = change.Person{ID: actor.ID, Email: actor.Email, Name: actor.Name}
	if !a.Paused && (a.NextAt.IsZero() || a.Schedule != was.Schedule || a.TimeZone != was.TimeZone) {
		a.NextAt = schedule.Next(store.Now())
	}
	return nil
}

func request(a Automation) jobs.Request {
	return jobs.Request{
		Request: a.Request, Repositories: a.Repositories, BaseBranch: a.BaseBranch, Automation: a.ID, PullRequest: a.PullRequest,
		Authors: slices.Clone(a.Authors),
		Choices: jobs.Choices{AI: a.AI, Effort: a.Effort, Mode: a.Mode, ReviewRounds: a.ReviewRounds},
	}
}

func pause(a *Automation, reason string) {
	a.Paused = true
	a.PausedReason = reason
	a.NextAt = time.Time{}
}

// describe spells out all that people can set, for the audit log.
func describe(a Automation) string {
	return fmt.Sprintf("name: %q, as: %s, schedule: %q in %s, paused: %t, repositories: %s, base: %q, ai: %q, effort: %q, mode: %q, review_rounds: %d, pull_request: %t, request: %q",
		a.Name, a.Creator.Email, a.Schedule, a.TimeZone, a.Paused, strings.Join(a.Repositories, " "), a.BaseBranch,
		a.AI, a.Effort, a.Mode, *cmp.Or(a.ReviewRounds, new(0)), a.PullRequest, a.Request)
}
