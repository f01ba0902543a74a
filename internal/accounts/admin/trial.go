package admin

import (
	"context"
	"maps"
	"slices"

	"flightroom/internal/access"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/policy"
	"flightroom/internal/gate"
	"flightroom/internal/limits"
	"flightroom/internal/store"
)

// TrialHit is a path of a past job that the rules on trial would have stopped.
type TrialHit struct {
	Job        string        `json:"job"`
	Project    string        `json:"project"`
	Repository string        `json:"repository"`
	Path       string        `json:"path"`
	Access     policy.Access `json:"access" doc:"edit if the job changed the file and that would be stopped, and otherwise read"`
	Verdict    policy.Action `json:"verdict" doc:"deny, ask or classify"`
	Line       int           `json:"line"`
	Rule       string        `json:"rule"`
}

// Trial is one page of what some rules would have meant for past jobs.
type Trial struct {
	Hits []TrialHit
	// Jobs is how many were gone through. Next is the cursor for the rest, if there are more.
	Jobs int
	Next string
}

// TryRules judges what past jobs read and changed by the given rules alone, and
// saves nothing. The rules are the named project's, or with no name the organization's.
func (s *Service) TryRules(ctx context.Context, actor org.Actor, projectName, rules, cursor string) (Trial, error) {
	projects, err := s.projectsOnTrial(ctx, actor, projectName, rules)
	if err != nil {
		return Trial{}, err
	}
	var trial Trial
	for {
		past, next, err := s.DB.PastJobs(ctx, slices.Collect(maps.Keys(projects)), cursor)
		if err != nil {
			return Trial{}, err
		}
		for _, job := range past {
			trial.Hits = append(trial.Hits, projects[job.ProjectID].try(job)...)
		}
		trial.Jobs += len(past)
		trial.Next = next
		if next == "" || trial.Jobs >= limits.TrialJobs || len(trial.Hits) >= limits.TrialHits {
			return trial, nil
		}
		cursor = next
	}
}

// onTrial is a project under the rules that are being tried.
type onTrial struct {
	name  string
	rules policy.Effective
	// verdicts remembers them, as most jobs read the same few files.
	verdicts map[touch]gate.Verdict
}

type touch struct {
	change.Place
	access policy.Access
}

// projectsOnTrial returns them by id. Whoever may save the rules may try them, and so may an Auditor.
func (s *Service) projectsOnTrial(ctx context.Context, actor org.Actor, projectName, rules string) (map[string]onTrial, error) {
	level := policy.Organization
	levels := policy.Levels{Organization: policy.Policy{Rules: rules}}
	projects, err := s.Projects(ctx, actor)
	if err != nil {
		return nil, err
	}
	var project org.Project
	if projectName == "" {
		err = actor.May(org.Inspect, "")
	} else {
		project, err = s.projectToTry(ctx, actor, projectName)
		level = policy.Project
		levels = policy.Levels{Project: policy.Policy{Rules: rules}}
		projects = []org.Project{project}
	}
	if err != nil {
		return nil, err
	}
	if _, err := (policy.Policy{Rules: rules}).Clean(); err != nil {
		return nil, err
	}
	if err := s.checkRules(ctx, level, project.ID, rules); err != nil {
		return nil, err
	}
	merged, err := s.DB.MergePolicies(ctx, project.ID, levels)
	byID := map[string]onTrial{}
	for _, p := range projects {
		byID[p.ID] = onTrial{name: p.Name, rules: merged, verdicts: map[touch]gate.Verdict{}}
	}
	return byID, err
}

func (s *Service) projectToTry(ctx context.Context, actor org.Actor, name string) (org.Project, error) {
	if actor.Can(org.Inspect, "") {
		return s.Project(ctx, actor, name)
	}
	// A trial only reads, so the token's scope does not matter.
	actor.Scope = org.ScopeFull
	return access.Project(ctx, s.DB.Queries, actor, name, org.Manage)
}

// try returns one hit for each path. Edits come first, as their verdict is never looser than a read's.
func (p onTrial) try(job store.PastJob) []TrialHit {
	var hits []TrialHit
	isHit := map[change.Place]bool{}
	judge := func(access policy.Access, places []change.Place) {
		for _, place := range places {
			verdict := p.verdict(touch{place, access})
			if isHit[place] || verdict.Action == policy.Allow || verdict.Ruling.Line == 0 {
				continue // without a line, a built-in guard has decided
			}
			isHit[place] = true
			hits = append(hits, TrialHit{
				Job: job.ID, Project: p.name, Repository: place.Repository, Path: place.Path,
				Access: access, Verdict: verdict.Action, Line: verdict.Ruling.Line, Rule: verdict.Ruling.Rule,
			})
		}
	}
	judge(policy.Edit, job.Changed)
	judge(policy.Read, job.Read)
	return hits
}

func (p onTrial) verdict(t touch) gate.Verdict {
	verdict, isKnown := p.verdicts[t]
	if !isKnown {
		verdict = gate.Foresight{Terms: gate.Terms{Policy: p.rules.In(t.Repository)}}.File(t.access, t.Path)
		p.verdicts[t] = verdict
	}
	return verdict
}
