package change

import (
	"fmt"
	"slices"

	"flightroom/internal/domain/fault"
)

// Sighting is what a host said about a proposal. What it did not say is nil, and changes nothing.
type Sighting struct {
	// Commit is the proposal's commit at the time of asking.
	Commit string

	CI          *CI
	PullRequest *PullRequest
	Reviews     *Reviews
	Protected   *bool
	// Tip is where the branch points, or empty if it is gone.
	Tip       *string
	Conflicts *[]string
	// Base is the base's name, if that has changed.
	Base string
	// InBase reports that the base holds Commit.
	InBase bool
	// BodyVersion names the body that was written to the pull request meanwhile.
	BodyVersion string
	// Triaged says that labels and reviewers were asked for meanwhile, and words each that the host refused.
	Triaged *[]string
}

// Decides reports whether people have merged the proposal, or closed its pull request.
func (s Sighting) Decides() bool {
	return s.InBase || s.PullRequest != nil && s.PullRequest.State != PullRequestOpen
}

// ReasonOutOfFixes marks the refusal of one Fix CI too many.
const ReasonOutOfFixes = "max_failed_fixes"

// Observe takes in what a host said, whether a poll or a press asked it, and
// returns the news in sentences. It ignores a sighting that the job has outrun.
func (j *Job) Observe(t *Target, s Sighting) (news []string) {
	p := t.Proposal
	if !p.Pending() || p.Commit != s.Commit {
		return nil
	}
	if s.Base != "" {
		t.Base = s.Base
	}
	if s.Protected != nil {
		p.Protected = *s.Protected
	}
	if s.Conflicts != nil {
		p.Conflicts = *s.Conflicts
	}
	if s.BodyVersion != "" {
		p.BodyVersion = s.BodyVersion
	}
	if s.CI != nil {
		news = append(news, j.observeCI(t, *s.CI)...)
	}
	if s.Tip != nil {
		news = append(news, t.observeTip(*s.Tip)...)
	}
	if s.PullRequest != nil && p.PullRequest == nil {
		j.enterReview(p, *s.PullRequest)
		news = append(news, fmt.Sprintf("A pull request for %s was opened on the host: %s", t.Name(), s.PullRequest.URL))
	}
	if s.PullRequest != nil {
		p.PullRequest = s.PullRequest
	}
	if s.Reviews != nil {
		news = append(news, t.observeReviews(*s.Reviews)...)
	}
	if s.Triaged != nil && p.WantsTriage {
		news = append(news, j.observeTriage(t, *s.Triaged)...)
	}
	switch {
	case t.Landing() || s.Tip != nil && t.MayBeOwn(*s.Tip):
		// Our own Apply or push may be what the host shows, and that has to be settled first.
	case s.PullRequest != nil && s.PullRequest.State == PullRequestMerged:
		news = append(news, j.observeMerge(t, *s.PullRequest)...)
	case s.InBase:
		j.RecordMerge(t)
		news = append(news, fmt.Sprintf("The branch has been merged into %s of %s.", t.Base, t.Name()))
	case s.PullRequest != nil && s.PullRequest.State == PullRequestClosed:
		j.Discard(t)
		news = append(news, fmt.Sprintf("The pull request for %s was closed.", t.Name()))
	}
	return news
}

var ciNews = map[CIState]string{CIPending: "is running", CIPassed: "passed", CIFailed: "failed", CIUnknown: "cannot be read"}

func (j *Job) observeCI(t *Target, ci CI) (news []string) {
	if ci.State != t.Proposal.CI.State && ci.State != CINone {
		news = append(news, fmt.Sprintf("CI %s for %s.", ciNews[ci.State], t.Name()))
	}
	t.Proposal.CI = ci
	if slices.ContainsFunc(j.Targets, func(t Target) bool { return t.Pending() && t.Proposal.CI.State != CIPassed }) {
		return news
	}
	j.Fixes = 0
	if j.Error != nil && j.Error.Code == fault.BlockedByPolicy && j.Error.Reason == ReasonOutOfFixes {
		j.Error = nil
	}
	return news
}

func (t *Target) observeReviews(now Reviews) (news []string) {
	was := t.Proposal.Reviews
	for _, login := range now.ApprovedBy {
		if !slices.Contains(was.ApprovedBy, login) {
			news = append(news, fmt.Sprintf("%s approved the pull request for %s.", login, t.Name()))
		}
	}
	for _, login := range now.ChangesRequestedBy {
		if !slices.Contains(was.ChangesRequestedBy, login) {
			news = append(news, fmt.Sprintf("%s requested changes to the pull request for %s.", login, t.Name()))
		}
	}
	t.Proposal.Reviews = now
	return news
}

func (j *Job) observeTriage(t *Target, refused []string) (news []string) {
	t.Proposal.WantsTriage = false
	for _, text := range refused {
		j.Pushed.Warnings = append(slices.Clip(j.Pushed.Warnings), Warning{Kind: WarnTriage, Text: text, Repository: t.Repository})
	}
	return refused
}

func (t *Target) observeTip(tip string) (news []string) {
	p := t.Proposal
	if slices.ContainsFunc(t.Pushes, func(push Push) bool { return push.Commit.ID == tip }) {
		return nil // our own push, which is about to be confirmed
	}
	if tip != p.Tip && tip != p.Commit && tip != "" {
		news = append(news, fmt.Sprintf("Somebody else has committed to %s. The diff and the CI verdict here do not cover that.", p.Branch))
	}
	p.Tip = tip
	return news
}

func (j *Job) observeMerge(t *Target, pr PullRequest) (news []string) {
	p := t.Proposal
	if pr.Base != "" && pr.Base != t.Base {
		t.Base = pr.Base
		t.DefaultBase = false
	}
	j.RecordMerge(t)
	switch {
	case pr.Head == p.Parent && p.Parent != p.BaseCommit:
		p.Files = p.Files.Then(p.Revision.Inverse())
		p.Revision = nil
		p.Commit = p.Parent
		p.Tip = p.Parent
		news = append(news, "The last follow-up came too late for the merge, and is not in it.")
	case pr.Head != "":
		p.Tip = pr.Head
	}
	return append(news, fmt.Sprintf("The pull request for %s was merged.", t.Name()))
}
