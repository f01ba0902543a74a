package limits

import "time"

// What Maestro and MCP clients are shown.
const (
	AssistantJobs      = 10
	AssistantWait      = 30 * time.Second
	AssistantDiffBytes = 48 * KiB
	// AssistantLogBytes bounds the CI logs of one job together.
	AssistantLogBytes = 32 * KiB
)

// Maestro.
const (
	AnswerRounds = 12
	AnswerCalls  = 24
	AnswerCards  = 5
	AnswerTime   = 4 * time.Minute
	// AnswerResultBytes bounds the tool results of one answer, and HistoryBytes
	// what the model is told of the earlier ones.
	AnswerResultBytes        = 192 * KiB
	HistoryBytes             = 96 * KiB
	HistoryExchanges         = 20
	ExchangesPerConversation = 200
	CardLife                 = 15 * time.Minute
)

// Automations.
const (
	AutomationsPerProject = 50
	AutomationGap         = 15 * time.Minute
	ScheduleBytes         = 200
	// AutomationLease is how long a replica has to start one run.
	AutomationLease = 2 * time.Minute
)

// Webhooks.
const (
	WebhookHosts    = 100
	WebhookAttempts = 5
	WebhookTime     = 10 * time.Second
	WebhookBackoff  = 10 * time.Second
	// WebhookLongestWait bounds a receiver's Retry-After.
	WebhookLongestWait = time.Hour
	// WebhookDeliveries is how many attempts stay on record for each project.
	WebhookDeliveries = 50
)
