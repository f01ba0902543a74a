package hostrepo

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/limits"
	"flightroom/internal/providers"
	"flightroom/internal/workcopy"
)

const reasonNotOurs = "not_ours"

// PullRequest returns where a branch's pull request stands. Ask this before
// acting on its number: after a change of address, that may be somebody else's.
func (r *Remote) PullRequest(ctx context.Context, branch string, known change.PullRequest) (change.PullRequest, error) {
	now, err := r.Host.PullRequest(ctx, r.URL, known.Number)
	if err != nil || now.URL == known.URL {
		return now, err
	}
	// Jobs of the same second give their branches the same name, so only the commit tells.
	isOurs := now.Branch == branch
	if isOurs && known.Head != "" && now.Head != known.Head {
		if isOurs, err = r.Holds(ctx, now.Head, known.Head, ""); err != nil {
			return change.PullRequest{}, err
		}
	}
	if !isOurs {
		return change.PullRequest{}, fault.New(fault.WrongState,
			"The address of %s has changed, and the proposal's pull request is not at the new one. Put the address back, or discard the proposal.", r.Name).Because(reasonNotOurs)
	}
	return now, nil
}

// IsLeftBehind reports whether PullRequest failed because the repository's address does not lead to it.
func IsLeftBehind(err error) bool {
	f, ok := fault.As(err)
	if !ok || f.Code == fault.RepositoryUnreachable {
		return false // git itself failed, and a host also hides from a token what is still there
	}
	return f.Reason == reasonNotOurs || f.Reason == providers.ReasonNotFound || f.Code == fault.PullRequestsUnsupported
}

// NeedOpen fails if a proposal's pull request has been merged or closed since
// it was last polled. A proposal without one needs no network.
func (r *Remote) NeedOpen(ctx context.Context, p *change.Proposal) error {
	if !p.Pending() || p.PullRequest == nil {
		return nil
	}
	now, err := r.PullRequest(ctx, p.Branch, *p.PullRequest)
	if err == nil && now.State != change.PullRequestOpen {
		return fault.New(fault.WrongState, "The pull request for %s has been %s, so its proposal is decided. Ask for anything more in a new job.", r.Name, now.State)
	}
	return err
}

// Current returns a proposal's pull request as it stands, be it on record or one that somebody has opened by hand. It is nil if there is none.
func (r *Remote) Current(ctx context.Context, t change.Target) (*change.PullRequest, error) {
	p := t.Proposal
	if p.PullRequest != nil {
		now, err := r.PullRequest(ctx, p.Branch, *p.PullRequest)
		if err != nil {
			return nil, err
		}
		return &now, nil
	}
	if !r.HasAPI() {
		return nil, nil
	}
	open, err := r.Forge.FindPullRequests(ctx, r.URL, p.Branch, t.Base)
	if f, refused := fault.As(err); refused && f.Reason == providers.ReasonNoAccess || IsLeftBehind(err) {
		return nil, nil // Pull requests are turned off, or the token is only for Apply.
	}
	if len(open) == 0 {
		return nil, err
	}
	return &open[0], nil
}

// See is all that a person's press goes by: the branch, the pull request if there is one, and SeeLanding.
func (r *Remote) See(ctx context.Context, jobID string, t change.Target, s *change.Sighting) (workcopy.Refs, error) {
	refs, err := r.SeeBranch(ctx, t, s)
	if err != nil {
		return refs, err
	}
	t.Base = s.Base
	if s.PullRequest, err = r.Current(ctx, t); err != nil {
		return refs, err
	}
	return refs, r.SeeLanding(ctx, jobID, t, refs, s)
}

// SeeReviews adds people's verdicts to a sighting that has an open pull request.
func (r *Remote) SeeReviews(ctx context.Context, s *change.Sighting) error {
	if s.PullRequest == nil || s.PullRequest.State != change.PullRequestOpen {
		return nil
	}
	reviews, err := r.Forge.Reviews(ctx, r.URL, s.PullRequest.Number)
	if err == nil {
		s.Reviews = &reviews
	}
	return err
}

// Triage gives a pull request the conventions' labels and reviewers, and words
// each that the host refused. It fails only if the host wants to be asked later.
func (r *Remote) Triage(ctx context.Context, pr change.PullRequest) (refused []string, err error) {
	ctx, cancel := context.WithTimeout(ctx, limits.TriageTime)
	defer cancel()
	reviewers := slices.DeleteFunc(slices.Clone(r.Conventions.Reviewers), func(login string) bool { return strings.EqualFold(login, pr.Author) })
	for _, list := range []struct {
		what  string
		names []string
		add   func(ctx context.Context, repository string, number int, name string) error
	}{{"label", r.Conventions.Labels, r.Forge.AddLabel}, {"reviewer", reviewers, r.Forge.RequestReview}} {
		for _, name := range list.names {
			err := list.add(ctx, r.URL, pr.Number, name)
			if _, later := providers.ComeBack(err); later {
				return nil, err
			}
			if err != nil {
				refused = append(refused, fmt.Sprintf("The pull request for %s did not get the %s %s. %v", r.Name, list.what, name, err))
			}
		}
	}
	return refused, nil
}

// ErrMayAppear means that a leftover branch is not there, and that a push may yet create it.
var ErrMayAppear = errors.New("the branch may still appear")

// Removal is what became of a leftover.
type Removal struct {
	// PullRequest is nil unless it had one that the host still knows.
	PullRequest *change.PullRequest
	// Kept says why its branch stays, and is empty if that is gone.
	Kept string
}

// Remove closes a leftover's pull request, and deletes its branch if one of our commits is still its tip. Expect ErrMayAppear.
func (r *Remote) Remove(ctx context.Context, l change.Leftover) (removal Removal, err error) {
	if l.PullRequest != nil {
		removal.PullRequest, err = r.closePullRequest(ctx, l.Branch, *l.PullRequest)
	}
	if err != nil && !IsLeftBehind(err) {
		return removal, err
	}
	if time.Now().Before(l.Until) {
		refs, err := r.Refs(ctx)
		if err != nil {
			return removal, err
		}
		if refs.Branches[l.Branch] == "" {
			return removal, ErrMayAppear
		}
	}
	for _, commit := range l.Commits {
		err := r.doOnOurs(ctx, l.Branch, func(at workcopy.Remote) error { return r.cache.DeleteBranch(ctx, at, l.Branch, commit) })
		if !errors.Is(err, workcopy.ErrMoved) {
			return removal, err
		}
	}
	removal.Kept = "it holds somebody else's commits"
	return removal, nil
}

func (r *Remote) closePullRequest(ctx context.Context, branch string, known change.PullRequest) (*change.PullRequest, error) {
	now, err := r.PullRequest(ctx, branch, known)
	if err != nil {
		return nil, err
	}
	if now.State != change.PullRequestOpen {
		return &now, nil
	}
	if err := r.Host.ClosePullRequest(ctx, r.URL, now.Number); err != nil {
		return nil, err
	}
	now.State = change.PullRequestClosed
	return &now, nil
}
