package admin

import (
	"context"
	"encoding/json"

	"flightroom/internal/access"
	"flightroom/internal/fault"
	"flightroom/internal/gate"
	"flightroom/internal/org"
	"flightroom/internal/pathguard"
	"flightroom/internal/plain"
	"flightroom/internal/policy"
	"flightroom/internal/store"
)

// Policy returns one level's policy: the organization's, the named project's,
// or the actor's own. Everybody may read the rules that bind them.
func (s *Service) Policy(ctx context.Context, actor org.Actor, level policy.Level, projectName string) (policy.Policy, error) {
	if level == policy.Project {
		project, err := s.Project(ctx, actor, projectName)
		if err != nil {
			return policy.Policy{}, err
		}
		levels, err := s.DB.Policies(ctx, project.ID, "")
		return levels.Project, err
	}
	levels, err := s.DB.Policies(ctx, "", actor.ID)
	if level == policy.Member {
		return levels.Member, err
	}
	return levels.Organization, err
}

// SetPolicy replaces one level's whole policy, and returns it in one spelling.
func (s *Service) SetPolicy(ctx context.Context, actor org.Actor, level policy.Level, projectName string, p policy.Policy) (_ policy.Policy, err error) {
	var (
		project org.Project
		owner   string
	)
	switch level {
	case policy.Project:
		project, err = access.Project(ctx, s.DB.Queries, actor, projectName, org.Manage)
		owner = project.ID
	case policy.Member:
		// It bears only on what an Editor does, which an Auditor never may.
		owner, err = actor.ID, actor.May(org.Decide, org.Editor)
	default:
		err = actor.May(org.Administer, "")
	}
	if err == nil {
		p, err = p.Clean()
	}
	if err != nil {
		return policy.Policy{}, err
	}
	detail, err := json.Marshal(p)
	if err != nil {
		return policy.Policy{}, err
	}
	return p, s.DB.Audited(ctx, actor.Did("policy.set", project.Name, string(level), string(detail)), func(ctx context.Context, tx *store.Tx) error {
		return tx.SavePolicy(ctx, level, owner, p)
	})
}

// PathVerdict is what the agent may do with a path, by its name.
type PathVerdict struct {
	Path string       `json:"path"`
	Read gate.Verdict `json:"read"`
	Edit gate.Verdict `json:"edit"`
}

// TestPath judges a path as the gate would for the actor, in the named project
// or in none. A repository's own links and ignore rules can only tighten this.
func (s *Service) TestPath(ctx context.Context, actor org.Actor, projectName, typed string) (PathVerdict, error) {
	var project org.Project
	if projectName != "" {
		var err error
		if project, err = s.Project(ctx, actor, projectName); err != nil {
			return PathVerdict{}, err
		}
	}
	path, err := pathguard.Clean(plain.Trim(typed))
	if err != nil {
		outside := gate.Verdict{Action: policy.Deny, Reason: err.Error()}
		return PathVerdict{plain.Line(typed, 200), outside, outside}, nil //nolint:nilerr // The refusal is the answer.
	}
	if path == "" {
		return PathVerdict{}, fault.New(fault.Invalid, "Give the path of a file, such as docs/intro.md.")
	}
	rules, err := s.DB.Policy(ctx, project.ID, actor.ID)
	return PathVerdict{path, gate.Judge(rules, policy.Read, path), gate.Judge(rules, policy.Edit, path)}, err
}
