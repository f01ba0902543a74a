package limits

import "time"

// Campaigns, and searches over many repositories.
const (
	CampaignRepositories = 2000
	// OrdersAtOnce is how many of a campaign's bulk actions are under way together.
	OrdersAtOnce = 4
	// OrderPatience is how long a bulk action keeps waiting for a host that limits requests.
	OrderPatience  = 24 * time.Hour
	SearchesAtOnce = 4
	// GitHub allows 80 creations a minute and 500 an hour. Campaigns leave the rest to people.
	BulkOpeningsPerMinute = 60
	BulkOpeningsPerHour   = 400
	// BulkLook is the shortest wait between looks at a campaign's job that nobody has on screen.
	BulkLook = 15 * time.Second
	// SearchMatches is where counting stops in one repository, and SearchSamples how many of its lines are shown.
	SearchMatches = 1000
	SearchSamples = 3
	// ExampleBytes bounds the diff that a campaign's jobs are shown as an example.
	ExampleBytes = 24 * KiB
	// ImportedRepositories bounds the list of a host's that one import reads.
	ImportedRepositories = 20_000
)

// NewBranch is how long after its job's start a branch is taken to be as it was pushed.
const NewBranch = 30 * time.Second

// OpeningsAtOnce is how many pull requests one account opens at a time.
const OpeningsAtOnce = 2
