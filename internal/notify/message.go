package notify

import (
	"context"
	"fmt"
	"strings"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/store"
)

// Observe is the store.Observer that fills the outbox. It makes no network call.
func (s *Service) Observe(ctx context.Context, tx *store.Tx, j *change.Job, was change.State) error {
	eventType, what := news(j, was)
	if eventType == "" {
		return nil
	}
	data := s.dataOf(j)
	return s.announce(ctx, tx, j, eventType, data, data.Job.Repositories, what)
}

var milestoneNews = map[change.MilestoneKind]string{
	change.WasApplied: "has been applied", change.WasMerged: "has been merged", change.FailedCI: "has failing CI",
}

// ObserveMilestone is Observe for what happens to one of a job's proposals.
func (s *Service) ObserveMilestone(ctx context.Context, tx *store.Tx, j *change.Job, reached change.Milestone) error {
	data := s.dataOf(j)
	data.Repository = reached.Repository
	data.Commit = reached.Commit
	return s.announce(ctx, tx, j, "job."+string(reached.Kind), data, []string{reached.Repository}, milestoneNews[reached.Kind])
}

func (s *Service) announce(ctx context.Context, tx *store.Tx, j *change.Job, eventType string, data eventData, repositories []string, what string) error {
	if j.Campaign != "" && j.Turn().Origin != change.ByPerson {
		return nil // the campaign speaks for all of its jobs
	}
	kind := "job"
	if j.Turn().Unattended() {
		kind = "scheduled job"
	}
	text := fmt.Sprintf("A %s by %s in %s (%s) %s. <%s|Open the job>",
		kind, escape(j.Turn().By.Name), escape(j.Project), escape(strings.Join(repositories, ", ")), what, data.Job.URL)
	return enqueue(ctx, tx, j.ProjectID, eventType, text, data)
}

// news says what a change of state means to a team, or nothing. A follow-up
// that fails or is stopped leaves its job proposed.
func news(j *change.Job, was change.State) (eventType, what string) {
	ran := j.State == change.Proposed && was == change.Running
	switch {
	case j.State == change.Waiting:
		return "job.waiting", "is waiting for an answer"
	case j.Error != nil && (j.State == change.Failed || ran && j.Error.Code != fault.Paused):
		return "job.failed", fmt.Sprintf("has failed%s (%s)", causes[j.Error.Code], j.Error.Code)
	case j.State == change.Proposed && was != change.Queued && was != change.Waiting && j.TurnPushed(len(j.Turns)):
		return "job.proposed", "is proposed, and ready for review"
	case ran && j.Turn().Work == change.Finished && j.Turn().End == "" && j.Turn().Kind == change.FixCI:
		return "job.ci_unfixed", "found nothing to change for its failing CI"
	}
	return "", ""
}

// causes stand in for an error's own message, which may quote a file or a host.
var causes = map[fault.Code]string{
	fault.AIError:               ", as the AI gave no usable answer",
	fault.AINotAllowed:          ", as the project may not use its AI",
	fault.Forbidden:             ", as its user may no longer ask",
	fault.RoundLimit:            ", as it used up its rounds",
	fault.SpendLimit:            ", as it reached a ceiling on spending",
	fault.RepositoryTooLarge:    ", as a repository is too large",
	fault.RepositoryEmpty:       ", as a repository is empty",
	fault.RepositoryUnreachable: ", as a repository could not be reached",
	fault.PushRefused:           ", as the host refuses its push",
	fault.Conflict:              ", as it conflicts with newer commits",
	fault.BranchChanged:         ", as its branch has changed",
}

// Slack's entities stop its own markup. A zero-width space stops what it and
// compatible services find in plain text: addresses, @names, #channels and Markdown links.
var inert = strings.NewReplacer(
	"&", "&amp;", "<", "&lt;", ">", "&gt;",
	"@", "@\u200b", "#", "#\u200b", ".", ".\u200b", ":", ":\u200b", "]", "]\u200b", "~", "~\u200b",
)

func escape(text string) string { return inert.Replace(text) }
