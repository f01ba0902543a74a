package apply

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/conventions"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/providers"
)

// OpenPullRequest hands proposals to the team's own review. A second press, or
// one after a lost reply, finds the same pull requests. Beside hosts that have
// them, a plain git host is passed over.
func (s *Service) OpenPullRequest(ctx context.Context, actor org.Actor, id string, d Decision) (*change.Job, error) {
	job, situation, err := s.begin(ctx, actor, id, change.DoPullRequest, d)
	if err != nil {
		return nil, err
	}
	return s.decide(ctx, situation, job.ID, d, func(ctx context.Context, p *press) error {
		if err := p.enforce(change.DoPullRequest); err != nil {
			return err
		}
		if err := needReview(p.Situation, p.job, d); err != nil {
			return err
		}
		for _, t := range p.pending() {
			if t.Proposal.PullRequest != nil || !p.TakesPullRequest(t) {
				continue
			}
			if err := p.open(ctx, t, d.Draft); err != nil {
				return err
			}
		}
		return p.linkSiblings(ctx)
	})
}

func (p *press) open(ctx context.Context, t *change.Target, draft bool) error {
	repository, err := p.Remotes.Of(ctx, *t)
	if err != nil {
		return err
	}
	if p.Actor.InBulk {
		if err := p.Remotes.PaceOpening(repository, time.Now()); err != nil {
			return err
		}
	}
	s := change.Sighting{Commit: t.Proposal.Commit}
	if _, err := repository.SeeBranch(ctx, *t, &s); err != nil {
		return err
	}
	if s.InBase || *s.Tip == "" {
		return errors.Join(p.observe(ctx, t, s), cannotOpen(*t, s))
	}
	text, version := p.text(p.job, *t)
	text.Title = repository.Conventions.PullRequestTitle(conventions.Of(p.job, *t, p.job.Title, time.Now()))
	pr, err := repository.Host.OpenPullRequest(ctx, repository.URL, providers.NewPullRequest{Branch: t.Proposal.Branch, Base: s.Base, Text: text, Draft: draft || repository.Conventions.AsDraft()})
	if err != nil {
		return err
	}
	return p.save(ctx, t, func(j *change.Job, t *change.Target) []entry {
		j.Observe(t, s)
		j.RecordPullRequest(t, pr, version)
		return p.did("job.pull_request", fmt.Sprintf("Opened a pull request for %s: %s", t.Repository, pr.URL))
	})
}

func cannotOpen(t change.Target, s change.Sighting) error {
	if s.InBase {
		return fault.New(fault.WrongState, "The branch has been merged into %s of %s already, so it needs no pull request.", s.Base, t.Repository)
	}
	return branchGone(t)
}

// linkSiblings lets the earlier pull requests link to the later ones. If a host fails, the next look tries again.
func (p *press) linkSiblings(ctx context.Context) error {
	for i, t := range p.job.Targets {
		version, err := p.Describe(ctx, p.job, t)
		if err != nil || version == "" {
			continue
		}
		if err := p.observe(ctx, &p.job.Targets[i], change.Sighting{Commit: t.Proposal.Commit, BodyVersion: version}); err != nil {
			return err
		}
	}
	return nil
}

// Describe rewrites an open pull request's body if the job has moved on since.
// It returns what to record as Proposal.BodyVersion, or "" if there was nothing to do.
func (s *Service) Describe(ctx context.Context, j *change.Job, t change.Target) (string, error) {
	if !t.Proposal.Pending() || t.Proposal.PullRequest == nil {
		return "", nil
	}
	text, version := s.text(j, t)
	if version == t.Proposal.BodyVersion {
		return "", nil
	}
	repository, err := s.Remotes.Of(ctx, t)
	if err != nil {
		return "", err
	}
	if err := repository.NeedOpen(ctx, t.Proposal); err != nil {
		return "", err
	}
	if err := repository.Host.DescribePullRequest(ctx, repository.URL, t.Proposal.PullRequest.Number, text); err != nil {
		return "", err
	}
	return version, nil
}

// text returns what a pull request should say, and a name for that version of it.
func (s *Service) text(j *change.Job, t change.Target) (providers.PullRequestText, string) {
	var body, siblings strings.Builder
	body.WriteString(warningsOf(j, t.Repository) + j.Summary)
	for i, turn := range j.Turns {
		heading := "Request"
		if i > 0 {
			heading = "Follow-up"
		}
		if i > 0 && !j.TurnPushed(i+1) {
			continue
		}
		fmt.Fprintf(&body, "\n\n**%s**\n\n> %s", heading, strings.Join(strings.FieldsFunc(turn.Request, func(r rune) bool { return r == '\n' || r == '\r' }), "\n> "))
	}
	count := 0
	for _, other := range j.Targets {
		if other.Repository != t.Repository && other.Proposal != nil && other.Proposal.PullRequest != nil {
			fmt.Fprintf(&siblings, "\n- %s: %s", other.Repository, other.Proposal.PullRequest.URL)
			count++
		}
	}
	footer := fmt.Sprintf("Asked for by %s (%s), and prepared in Flightroom, which ran none of it: %s", j.Asker().Name, j.Asker().Email, j.Link(s.PublicURL))
	if count > 0 {
		footer += "\n\nPart of one change with:" + siblings.String()
	}
	return providers.PullRequestText{Title: j.Title, Body: strings.TrimSpace(body.String()), Template: t.Template, Footer: footer}, fmt.Sprintf("%s+%d", t.Proposal.Commit, count)
}

// OpenAsAsked opens the pull request that was asked for with the job. Nobody presses, so it confirms nothing.
func (s *Service) OpenAsAsked(ctx context.Context, actor org.Actor, id string) (*change.Job, error) {
	return s.OpenPullRequest(ctx, actor, id, Decision{})
}
