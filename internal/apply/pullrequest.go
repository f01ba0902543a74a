package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"flightroom/internal/access"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/conventions"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/hostrepo"
	"flightroom/internal/limits"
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
		// A pull request that the asker has to open by hand holds up none of the others.
		var byHand error
		for _, t := range p.pending() {
			if t.Proposal.PullRequest != nil || !p.TakesPullRequest(t) {
				continue
			}
			err := p.open(ctx, t, d.Draft)
			if err != nil && !fault.Is(err, fault.HostAccountNeeded) {
				return err
			}
			byHand = cmp.Or(byHand, err)
		}
		if err := p.completeAll(ctx); err != nil {
			return err
		}
		return byHand
	})
}

// open opens a pull request as the asker's own, whoever presses.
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
	base := t.Base
	// Over a thousand repositories, asking about a branch that was made a moment ago adds up.
	isNew := p.Actor.InBulk && p.job.WantsPullRequest && time.Since(p.job.CreatedAt) < limits.NewBranch
	if !isNew {
		refs, err := repository.SeeBranch(ctx, *t, &s)
		if err != nil {
			return err
		}
		if err := repository.SeeLanding(ctx, p.job.ID, *t, refs, &s); err != nil {
			return err
		}
		if s.InBase || *s.Tip == "" {
			return errors.Join(p.observe(ctx, t, s), cannotOpen(*t, s))
		}
		base = s.Base
		if refs.Branches[base] == "" {
			return fault.New(fault.RepositoryUnreachable, "%s", hostrepo.NoBranch(t.Name(), base, refs)).Because("no_branch")
		}
	}
	text, version := p.text(p.job, *t)
	text.Title = repository.Conventions.PullRequestTitle(conventions.Of(p.job, *t, p.job.Title, time.Now()))
	wanted := providers.NewPullRequest{Branch: t.Proposal.Branch, Base: base, Text: text, Draft: draft || repository.Conventions.AsDraft(), BranchIsNew: isNew}
	opener, err := repository.Opener(ctx, p.job.Asker(), base, p.Policy)
	if errors.Is(err, hostrepo.ErrOpenByHand) {
		return p.handOver(ctx, t, repository, wanted)
	}
	if err != nil {
		return err
	}
	if err := repository.NeedImpartial(ctx, p.job, access.Person(p.Actor), base, p.Policy); err != nil {
		return err
	}
	pr, err := opener.Host.OpenPullRequest(ctx, repository.URL, wanted)
	if err != nil {
		return opener.Reword(p.job.Asker(), err)
	}
	return p.save(ctx, t, func(j *change.Job, t *change.Target) []entry {
		j.Observe(t, s)
		j.RecordPullRequest(t, pr, version)
		return p.did("job.pull_request", fmt.Sprintf("Opened a pull request for %s: %s", t.Name(), pr.URL))
	})
}

// handOver refuses with the address of the host's own form, unless somebody has been there already.
func (p *press) handOver(ctx context.Context, t *change.Target, repository *hostrepo.Remote, wanted providers.NewPullRequest) error {
	opened, err := repository.Current(ctx, *t)
	if err != nil {
		return err
	}
	if opened != nil {
		return p.observe(ctx, t, change.Sighting{Commit: t.Proposal.Commit, PullRequest: opened})
	}
	if p.Actor.Via == org.ViaMCP || p.Actor.Via == org.ViaMaestro {
		// The job's words may quote a file that an assistant must not see.
		wanted.Text = providers.PullRequestText{Footer: wanted.Text.Footer, Closes: wanted.Text.Closes}
	}
	asker := p.job.Asker()
	refusal := fault.New(fault.HostAccountNeeded, "Approvals count in %s, so the pull request has to be the asker's own, and %s has linked no account on its host. "+
		"They can open it with the host's own form, and Flightroom will follow it. Or they link an account, and this is pressed again.", t.Name(), asker.Email)
	refusal.Reason = fault.ReasonAskerOpens
	if p.Actor.ID == asker.ID {
		refusal.Reason = fault.ReasonOpenOnHost
	}
	refusal.URL, err = repository.Forge.Form(ctx, repository.URL, wanted)
	if err != nil {
		return err
	}
	// The entry makes the job active again, so the host is asked often while the form is being sent.
	err = p.save(ctx, t, func(*change.Job, *change.Target) []entry {
		return []entry{{text: fmt.Sprintf("The pull request for %s is for %s to open on the host.", t.Name(), asker.Name)}}
	})
	return errors.Join(refusal, err)
}

func cannotOpen(t change.Target, s change.Sighting) error {
	if s.InBase {
		return fault.New(fault.WrongState, "The branch has been merged into %s of %s already, so it needs no pull request.", s.Base, t.Name())
	}
	return branchGone(t)
}

// completeAll also lets the earlier pull requests link to the later ones. If a host fails, the next look tries again.
func (p *press) completeAll(ctx context.Context) error {
	for i, t := range p.job.Targets {
		if !t.Pending() {
			continue
		}
		seen := change.Sighting{Commit: t.Proposal.Commit}
		if err := p.Complete(ctx, p.job, t, &seen); err != nil {
			p.Log.Warn("pull_request_not_completed", "job", p.job.ID, "repository", t.Repository, "error", err)
		}
		if seen == (change.Sighting{Commit: t.Proposal.Commit}) {
			continue
		}
		if err := p.observe(ctx, &p.job.Targets[i], seen); err != nil {
			return err
		}
	}
	return nil
}

// Complete gives an open pull request its labels and reviewers if it lacks them, and
// rewrites its body if the job has moved on. It adds what it did to seen, also when it then fails.
func (s *Service) Complete(ctx context.Context, j *change.Job, t change.Target, seen *change.Sighting) error {
	p := t.Proposal
	if !p.Pending() || p.PullRequest == nil {
		return nil
	}
	text, version := s.text(j, t)
	if version == p.BodyVersion && !p.WantsTriage {
		return nil
	}
	repository, err := s.Remotes.Of(ctx, t)
	if err != nil {
		return err
	}
	hasTriage := len(repository.Conventions.Labels)+len(repository.Conventions.Reviewers) > 0
	if version != p.BodyVersion || hasTriage {
		if err := repository.NeedOpen(ctx, p); err != nil {
			return err
		}
	}
	if p.WantsTriage && repository.HasAPI() {
		refused, err := repository.Triage(ctx, *p.PullRequest)
		if err != nil {
			return err
		}
		seen.Triaged = &refused
	}
	if version == p.BodyVersion {
		return nil
	}
	if err := repository.Host.DescribePullRequest(ctx, repository.URL, p.PullRequest.Number, text); err != nil {
		return err
	}
	seen.BodyVersion = version
	return nil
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
		if turn.By.ID != j.Asker().ID && turn.By.Name != "" {
			heading += " by " + turn.By.Name
		}
		if i > 0 && !j.TurnPushed(i+1) {
			continue
		}
		fmt.Fprintf(&body, "\n\n**%s**\n\n> %s", heading, strings.Join(strings.FieldsFunc(turn.Request, func(r rune) bool { return r == '\n' || r == '\r' }), "\n> "))
	}
	count := 0
	for _, other := range j.Targets {
		if other.Repository != t.Repository && other.Proposal != nil && other.Proposal.PullRequest != nil {
			fmt.Fprintf(&siblings, "\n- %s: %s", other.Name(), other.Proposal.PullRequest.URL)
			count++
		}
	}
	footer := fmt.Sprintf("Asked for by %s (%s), and prepared in Flightroom, which ran none of it: %s", j.Asker().Name, j.Asker().Email, j.Link(s.PublicURL))
	if count > 0 {
		footer += "\n\nPart of one change with:" + siblings.String()
	}
	text := providers.PullRequestText{Title: j.Title, Body: strings.TrimSpace(body.String()), Template: t.Template, Footer: footer}
	switch issue := j.Issue(); {
	case issue == nil:
	case issue.RepositoryID == t.RepositoryID:
		text.Closes = issue.Number
	default:
		text.Footer += "\n\nIt belongs to the issue " + issue.URL
	}
	return text, fmt.Sprintf("%s+%d", t.Proposal.Commit, count)
}

// OpenAsAsked opens the pull request that was asked for with the job. Nobody presses, so it confirms nothing.
func (s *Service) OpenAsAsked(ctx context.Context, actor org.Actor, id string) (*change.Job, error) {
	return s.OpenPullRequest(ctx, actor, id, Decision{})
}
