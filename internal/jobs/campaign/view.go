package campaign

import "flightroom/internal/domain/apitypes"

// listedGroups keeps a campaign's JSON small when every target differs.
const listedGroups = 20

// View returns the campaign as the API and assistants show it.
func (o Overview) View(publicURL string) apitypes.Campaign {
	counts := o.Counts()
	v := apitypes.Campaign{
		ID: o.ID, URL: o.Link(publicURL), Project: o.Project, State: o.State, Reason: o.Reason,
		Request: o.Request, Replace: o.Replace, Containing: o.Containing, Canary: o.Canary, MaxUSD: o.MaxUSD, PullRequest: o.PullRequest,
		User: o.By.Email, Targets: len(o.Targets), Counts: counts.States, Proposals: counts.Proposals, CI: counts.CI, Groups: []apitypes.Group{},
		PendingActions: counts.Orders, PendingPullRequests: counts.Opening, FailedActions: counts.Refused, Usage: apitypes.NewUsage(o.Usage()), ExpectedUSD: o.ExpectedUSD(), CreatedAt: o.CreatedAt,
	}
	groups := o.Groups()
	for _, group := range groups[:min(len(groups), listedGroups)] {
		v.Groups = append(v.Groups, apitypes.Group{Group: group.Key, Targets: len(group.Targets), Job: group.Targets[0].Job})
	}
	return v
}
