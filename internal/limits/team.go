package limits

import "time"

// A team's conventions.
const (
	TemplateCharacters = 100
	TicketCharacters   = 64
	SlugCharacters     = 40
	// LabelsAndReviewers bounds each of the two lists.
	LabelsAndReviewers = 20
	// PullRequestTemplateBytes is how much of a repository's template is kept.
	PullRequestTemplateBytes = 16 * KiB
	// TriageTime bounds the adding of one pull request's labels and reviewers.
	TriageTime = 30 * time.Second
	// BranchClaimLife is how long a branch's name stays reserved for the job that chose it.
	BranchClaimLife = 24 * time.Hour
)

// Linked host accounts.
const (
	// A token from OAuth is renewed when it has less than TokenRenewal left to live.
	TokenRenewal = 5 * time.Minute
	// TokenRenewalTime bounds one renewal, during which no other replica starts its own.
	TokenRenewalTime = 30 * time.Second
	// FormAddressBytes keeps the address of a host's form below what servers and proxies take.
	FormAddressBytes = 6000
)

// Work that starts on the host.
const (
	IssueCharacters = 16000
	// A comment is tried CommentTries times, CommentPause apart, while its host does not answer.
	CommentTries = 10
	CommentPause = 15 * time.Second
	// For HookTrust after a connection's last delivery, its polls come HookSlowdown
	// times as seldom, and at least HookedLook apart.
	HookTrust    = 24 * time.Hour
	HookSlowdown = 4
	HookedLook   = 30 * time.Second
	// HookRefusalPause is how seldom a wrongly signed delivery is put on record, as anybody can send one.
	HookRefusalPause = time.Minute
)
