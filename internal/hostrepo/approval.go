package hostrepo

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/policy"
	"flightroom/internal/providers"
)

// Hosts keep people from approving what they opened or pushed. That only works
// if they see who did, so this file chooses the account for each of the two.

// ErrOpenByHand means that only the asker's own account may open the pull request, and that they have linked none.
var ErrOpenByHand = errors.New("the asker has to open the pull request on the host")

// Opener returns the repository under the account that opens an asker's pull request into base. Expect ErrOpenByHand.
func (r *Remote) Opener(ctx context.Context, asker change.Person, base string, rules policy.Effective) (*Remote, error) {
	own, err := r.asWriter(ctx, asker)
	if !errors.Is(err, errNotLinked) {
		return own, err
	}
	if r.standsIn(rules) {
		return r, nil
	}
	count, err := r.approvalsCount(ctx, base, rules)
	if err == nil && count {
		return nil, ErrOpenByHand
	}
	return r, err
}

// NeedImpartial refuses to open a pull request in the asker's name for another of the job's authors, who could then approve their own work.
func (r *Remote) NeedImpartial(ctx context.Context, j *change.Job, presser change.Person, base string, rules policy.Effective) error {
	if presser.ID == j.Asker().ID || !j.HasAuthor(presser.ID) || r.standsIn(rules) {
		return nil
	}
	count, err := r.approvalsCount(ctx, base, rules)
	if err != nil || !count {
		return err
	}
	return fault.New(fault.Forbidden, "Approvals count in %s, and you have had a hand in this change, so you cannot open its pull request in the name of %s. "+
		"Ask them to, or open it on the host under your own account, and Flightroom will follow it.", r.Name, j.Asker().Name).Because("co_author")
}

// Pusher returns the repository under the account that pushes a person's turn on a proposal.
// It fails with fault.HostAccountNeeded if that has to be their own, and they have linked none.
func (r *Remote) Pusher(ctx context.Context, j *change.Job, t change.Target, person change.Person, rules policy.Effective) (*Remote, error) {
	isAsker := person.ID == j.Asker().ID
	if !r.HasAPI() || !t.Pending() || isAsker && t.Proposal.PullRequest == nil {
		return r, nil
	}
	own, err := r.as(ctx, person)
	linked := err == nil
	if !linked && !errors.Is(err, errNotLinked) {
		return nil, err
	}
	if !linked && r.standsIn(rules) {
		return r, nil
	}
	pr, err := r.Current(ctx, t)
	if err != nil {
		return nil, err
	}
	if pr == nil {
		pr = &change.PullRequest{State: change.PullRequestClosed}
	}
	if linked && strings.EqualFold(pr.Author, own.login) || !linked && pr.State != change.PullRequestOpen {
		return r, nil
	}
	count, err := r.approvalsCount(ctx, cmp.Or(pr.Base, t.Base), rules)
	switch {
	case err != nil || !count:
		return r, err
	case linked:
		return own, nil
	case isAsker:
		if others, err := r.isSomebodyElses(ctx, pr.Author); err != nil || !others {
			return r, err // They opened it by hand.
		}
	}
	return nil, r.needsLink(fault.ReasonNotLinked, "Approvals count on the pull request for %s, and %s did not open it, so the host has to see who pushes. "+
		"Link an account for the connection %s first.", r.Name, person.Email, r.connection.Name)
}

// standsIn reports whether the connection's account may act for people with no link, even where approvals count.
func (r *Remote) standsIn(rules policy.Effective) bool {
	return r.connection.SharedPullRequests && !rules.SecondPerson
}

func (r *Remote) approvalsCount(ctx context.Context, base string, rules policy.Effective) (bool, error) {
	if rules.SecondPerson {
		return true, nil
	}
	return r.Forge.NeedsApproval(ctx, r.URL, base)
}

// isSomebodyElses reports whether a login is known not to be that of a person with no link.
func (r *Remote) isSomebodyElses(ctx context.Context, login string) (bool, error) {
	_, err := r.remotes.db.HostAccountByLogin(ctx, r.ConnectionID, login)
	if !fault.Is(err, fault.NotFound) {
		return err == nil, err
	}
	return r.IsShared(ctx, providers.Identity{Login: login})
}

// IsShared reports whether an account is the connection's own, or an app's.
func (r *Remote) IsShared(ctx context.Context, who providers.Identity) (bool, error) {
	if strings.HasSuffix(who.Login, "[bot]") {
		return true, nil
	}
	shared, err := r.Forge.Identify(ctx)
	return who.ID != "" && who.ID == shared.ID || who.Login != "" && strings.EqualFold(who.Login, shared.Login), err
}
