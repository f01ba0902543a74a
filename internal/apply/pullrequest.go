package apply

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"flightroom/internal/change"
	"flightroom/internal/org"
	"flightroom/internal/providers"
)

// OpenPullRequest hands proposals to the team's own review. A second press, or
// one after a lost reply, finds the same pull requests. Beside hosts that have
// them, a plain git host is passed over.
func (s *Service) OpenPullRequest(ctx context.Context, actor org.Actor, id string, d Decision) (*change.Job, error) {
	return s.hold(ctx, actor, id, org.Propose, d, func(ctx context.Context, h *held) error {
		pending := h.where((*change.Proposal).Pending)
		if len(pending) == 0 || h.job.State != change.Proposed {
			return nothingPending(h.job, "open a pull request for")
		}
		if err := h.needReview(d); err != nil {
			return err
		}
		takes := func(t *change.Target) bool { return s.TakesPullRequests(ctx, *t) }
		some := slices.ContainsFunc(pending, takes)
		for _, t := range pending {
			if t.Proposal.PullRequest != nil || some && !takes(t) {
				continue
			}
			if err := h.open(ctx, t, d.Draft); err != nil {
				return err
			}
		}
		// The earlier ones could not link to the later ones. If this fails, polling tries again.
		for i := range h.job.Targets {
			t := &h.job.Targets[i]
			if described, err := s.Describe(ctx, h.job, *t); err == nil && described != "" {
				if err := h.save(ctx, t, note{}, func(t *change.Target) { t.Proposal.Described = described }); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

func (h *held) open(ctx context.Context, t *change.Target, draft bool) error {
	repository, err := h.Remotes.Of(ctx, *t)
	if err != nil {
		return err
	}
	base := t.Base
	if repository.HasAPI() {
		refs, err := repository.Refs(ctx)
		if err != nil {
			return err
		}
		if _, there := refs.Branches[t.Proposal.Branch]; !there {
			return branchGone(*t)
		}
		if _, there := refs.Branches[base]; !there && t.DefaultBase {
			base = refs.Default
		}
	}
	text, described := h.text(h.job, *t)
	pr, err := repository.Host.OpenPullRequest(ctx, repository.URL, providers.NewPullRequest{Branch: t.Proposal.Branch, Base: base, Text: text, Draft: draft})
	if err != nil {
		return err
	}
	return h.save(ctx, t, note{"job.pull_request", fmt.Sprintf("Opened a pull request for %s: %s", t.Repository, pr.URL)}, func(t *change.Target) {
		t.Base, t.Proposal.State, t.Proposal.PullRequest, t.Proposal.Described = base, change.InReview, new(pr), described
	})
}

// Describe rewrites an open pull request's body if the job has moved on since.
// It returns what to record as Proposal.Described, or "" if there was nothing to do.
func (s *Service) Describe(ctx context.Context, j *change.Job, t change.Target) (string, error) {
	if !t.Proposal.Pending() || t.Proposal.PullRequest == nil {
		return "", nil
	}
	text, described := s.text(j, t)
	if described == t.Proposal.Described {
		return "", nil
	}
	repository, err := s.Remotes.Of(ctx, t)
	if err != nil {
		return "", err
	}
	if err := repository.NeedOpen(ctx, t.Proposal); err != nil {
		return "", err
	}
	return described, repository.Host.DescribePullRequest(ctx, repository.URL, t.Proposal.PullRequest.Number, text)
}

// text returns what a pull request should say, and a name for that version of it.
func (s *Service) text(j *change.Job, t change.Target) (providers.PullRequestText, string) {
	var body, siblings strings.Builder
	body.WriteString(j.Summary)
	for i, turn := range j.Turns {
		heading := "Request"
		if i > 0 {
			if heading = "Follow-up"; !turn.Pushed {
				continue
			}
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
	return providers.PullRequestText{Title: j.Title, Body: strings.TrimSpace(body.String()), Footer: footer}, fmt.Sprintf("%s+%d", t.Proposal.Commit, count)
}
