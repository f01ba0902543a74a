package admin

import (
	"context"
	"errors"
	"slices"
	"time"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/conventions"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/gate/risk"
	"flightroom/internal/workcopy"
)

// Waits says which pushes of code wait for a person because CI may have secrets.
type Waits string

// The verdicts on a repository.
const (
	WaitsNever           Waits = "never"
	WaitsWithPullRequest Waits = "with_pull_request"
	WaitsAlways          Waits = "always"
)

// CIVerdict foretells what ci_secrets does to a repository's pushes.
type CIVerdict struct {
	Setting org.CISecrets `json:"ci_secrets" doc:"The value in force"`
	Waits   Waits         `json:"waits" enum:"never,with_pull_request,always" doc:"Which pushes of code wait, unless hold_risky_pushes is off"`
	Reasons []CIReason    `json:"reasons"`
}

// CIReason is one thing that counted.
type CIReason struct {
	Path   string `json:"path,omitempty"`
	Reason string `json:"reason"`
}

// JudgeCI reads a repository's CI as for a push of any code onto its base. It uses the network.
func (s *Service) JudgeCI(ctx context.Context, actor org.Actor, projectName, name string) (CIVerdict, error) {
	_, repository, err := s.repository(ctx, actor, projectName, name, org.See)
	if err != nil {
		return CIVerdict{}, err
	}
	verdict := CIVerdict{Setting: repository.CISecretsInForce(), Waits: WaitsNever, Reasons: []CIReason{}}
	naming, err := s.DB.Conventions(ctx, repository.ID)
	if err != nil {
		return CIVerdict{}, err
	}
	push := risk.Push{Secrets: risk.Secrets(verdict.Setting), Branch: naming.BranchName(conventions.Sample(actor.Email, time.Now()))}
	if verdict.Setting == org.CISecretsAuto {
		host, err := s.Remotes.Open(ctx, repository)
		if err != nil {
			return CIVerdict{}, err
		}
		base, err := host.FetchBase(ctx, change.Target{Base: repository.BaseBranch})
		if fault.Is(err, fault.RepositoryEmpty) {
			return verdict, nil
		}
		if err != nil {
			return CIVerdict{}, err
		}
		defer base.Close()
		push.Base = base.Branch()
		push.Commit = base
		push.BaseTip = base
		push.Default = base
		if repository.BaseBranch != "" {
			atDefault, err := host.Fetch(ctx, "")
			if err == nil {
				defer atDefault.Close()
				push.Default = atDefault
			} else if !errors.Is(err, workcopy.ErrNoBranch) {
				return CIVerdict{}, err
			}
		}
	}
	if err := verdict.add(push, risk.NoPullRequest, WaitsAlways); err != nil {
		return CIVerdict{}, err
	}
	err = verdict.add(push, risk.PullRequestWillOpen, WaitsWithPullRequest)
	return verdict, err
}

// add takes in what counts for one kind of push. The first kind with a reason gives the verdict.
func (v *CIVerdict) add(push risk.Push, pullRequest risk.PullRequest, waits Waits) error {
	push.PullRequest = pullRequest
	findings, err := risk.SecretsInReach(push)
	if len(findings) > 0 && v.Waits == WaitsNever {
		v.Waits = waits
	}
	for _, finding := range findings {
		if !slices.ContainsFunc(v.Reasons, func(known CIReason) bool { return known.Path == finding.Path }) {
			v.Reasons = append(v.Reasons, CIReason{finding.Path, finding.Reason})
		}
	}
	return err
}
