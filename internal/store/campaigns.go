package store

import (
	"context"
	"reflect"
	"slices"
	"strings"
	"time"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
)

// Advance is the task that takes a campaign's next steps. One too many finds nothing to do.
type Advance struct {
	Campaign string `json:"campaign"`
}

// Kind implements Task.
func (Advance) Kind() string { return "advance" }

const selectCampaigns = `
	SELECT c.id, project_id, projects.name, c.created_at, document FROM campaigns c JOIN projects ON projects.id = project_id`

func campaignFields(c *change.Campaign) []any {
	return []any{&c.ID, &c.ProjectID, &c.Project, timeInto(&c.CreatedAt), jsonInto(c)}
}

// NoCampaign is the answer for a campaign that is missing, and for one that must seem so.
func NoCampaign(id string) error { return notFound("campaign", id) }

// Campaign finds a campaign.
func (q Queries) Campaign(ctx context.Context, id string) (change.Campaign, error) {
	return one(ctx, q, NoCampaign(id), campaignFields, selectCampaigns+` WHERE c.id = $1`, id)
}

// Campaigns lists a project's campaigns, newest first.
func (q Queries) Campaigns(ctx context.Context, projectID string, page Page) ([]change.Campaign, string, error) {
	var f filter
	f.add("project_id = ?", projectID)
	return listing[change.Campaign]{
		query: selectCampaigns, timeColumn: "c.created_at", idColumn: "c.id", fields: campaignFields,
		key: func(c change.Campaign) (time.Time, string) { return c.CreatedAt, c.ID },
	}.page(ctx, q, f, page)
}

// CreateCampaign stores a campaign with its targets, and sets it going.
func (tx *Tx) CreateCampaign(ctx context.Context, c change.Campaign, targets []change.CampaignTarget) error {
	if err := tx.takeKey(ctx, c.ID); err != nil {
		return err
	}
	err := tx.exec(ctx, `INSERT INTO campaigns (id, project_id, created_at, document) VALUES ($1, $2, $3, $4)`, c.ID, c.ProjectID, c.CreatedAt, asJSON{c})
	if err != nil {
		return err
	}
	rows := make([][]any, len(targets))
	for i, t := range targets {
		rows[i] = []any{c.ID, t.RepositoryID, strings.ToLower(t.Repository), t.State, "", 0.0, asJSON{t}}
	}
	if err := tx.insert(ctx, `campaign_targets (campaign_id, repository_id, name, state, order_state, usd, document)`, rows); err != nil {
		return err
	}
	return tx.Enqueue(ctx, Advance{c.ID})
}

// UpdateCampaign locks a campaign, lets edit change it, and stores the result.
func (tx *Tx) UpdateCampaign(ctx context.Context, id string, edit func(*change.Campaign) error) (change.Campaign, error) {
	if err := tx.lock(ctx, "campaigns", "id", id); err != nil {
		return change.Campaign{}, err
	}
	c, err := tx.Campaign(ctx, id)
	if err != nil {
		return c, err
	}
	was := c
	if err := edit(&c); err != nil || reflect.DeepEqual(was, c) {
		return c, err
	}
	return c, tx.exec(ctx, `UPDATE campaigns SET document = $2 WHERE id = $1`, id, asJSON{c})
}

func targetFields(t *change.CampaignTarget) []any { return []any{jsonInto(t)} }

const selectTargets = `SELECT document FROM campaign_targets WHERE campaign_id = $1`

// CampaignTargets lists all of a campaign's targets, by the names that their repositories have today.
func (q Queries) CampaignTargets(ctx context.Context, id string) ([]change.CampaignTarget, error) {
	fields := func(t *change.CampaignTarget) []any { return []any{jsonInto(t), &t.Repository, &t.Host} }
	targets, err := all(ctx, q, fields, `
		SELECT t.document, coalesce(r.name, t.name), coalesce(c.provider, '') FROM campaign_targets t
		LEFT JOIN repositories r ON r.id = t.repository_id LEFT JOIN connections c ON c.id = r.connection_id
		WHERE campaign_id = $1`, id)
	// Not in SQL, where the order would depend on the database's locale.
	slices.SortFunc(targets, func(a, b change.CampaignTarget) int {
		return strings.Compare(strings.ToLower(a.Repository), strings.ToLower(b.Repository))
	})
	return targets, err
}

// CampaignTarget finds one of a campaign's targets.
func (q Queries) CampaignTarget(ctx context.Context, id, repositoryID string) (change.CampaignTarget, error) {
	return one(ctx, q, notFound("target", repositoryID), targetFields, selectTargets+` AND repository_id = $2`, id, repositoryID)
}

// PendingTargets returns the next targets that have no job yet.
func (q Queries) PendingTargets(ctx context.Context, id string, most int) ([]change.CampaignTarget, error) {
	return all(ctx, q, targetFields, selectTargets+` AND state = 'pending' ORDER BY name LIMIT $2`, id, most)
}

// DueOrders returns the next targets with an order that no task has been queued for.
func (q Queries) DueOrders(ctx context.Context, id string, most int) ([]change.CampaignTarget, error) {
	return all(ctx, q, targetFields, selectTargets+` AND order_state <> '' AND order_state = 'due' ORDER BY name LIMIT $2`, id, most)
}

// UpdateTarget locks one of a campaign's targets, lets edit change it, and stores the result.
func (tx *Tx) UpdateTarget(ctx context.Context, id, repositoryID string, edit func(*change.CampaignTarget)) error {
	// Writing first takes the row's lock on PostgreSQL.
	if err := tx.exec(ctx, `UPDATE campaign_targets SET usd = usd WHERE campaign_id = $1 AND repository_id = $2`, id, repositoryID); err != nil {
		return err
	}
	t, err := tx.CampaignTarget(ctx, id, repositoryID)
	if err != nil {
		return err
	}
	edit(&t)
	orderState := ""
	switch {
	case t.Order != nil && t.Order.Begun:
		orderState = "begun"
	case t.Order != nil:
		orderState = "due"
	}
	return tx.exec(ctx, `UPDATE campaign_targets SET state = $3, order_state = $4, usd = $5, document = $6 WHERE campaign_id = $1 AND repository_id = $2`,
		id, repositoryID, t.State, orderState, t.Usage.USD+t.Usage.GuessedUSD, asJSON{t})
}

// Headcount is what choosing a campaign's next step needs to know of its targets.
type Headcount struct {
	States map[change.State]int
	// DueOrders wait for a task, and BegunOrders have one.
	DueOrders, BegunOrders int
	// USD is what all have spent, with a guess for rounds that the provider did not count.
	USD float64
}

// Headcount counts a campaign's targets.
func (q Queries) Headcount(ctx context.Context, id string) (Headcount, error) {
	type row struct {
		state      change.State
		orderState string
		count      int
		usd        float64
	}
	rows, err := all(ctx, q, func(r *row) []any { return []any{&r.state, &r.orderState, &r.count, &r.usd} }, `
		SELECT state, '', count(*), sum(usd) FROM campaign_targets WHERE campaign_id = $1 GROUP BY state
		UNION ALL
		SELECT '', order_state, count(*), 0 FROM campaign_targets WHERE campaign_id = $1 AND order_state <> '' GROUP BY order_state`, id)
	h := Headcount{States: map[change.State]int{}}
	for _, r := range rows {
		switch r.orderState {
		case "due":
			h.DueOrders = r.count
		case "begun":
			h.BegunOrders = r.count
		default:
			h.States[r.state] = r.count
			h.USD += r.usd
		}
	}
	return h, err
}

// trackInCampaign keeps a job's row in its campaign up to date, in the transaction that changes the job.
func (tx *Tx) trackInCampaign(ctx context.Context, j *change.Job, was change.Progress) error {
	now := j.Progress()
	if reflect.DeepEqual(was, now) {
		return nil
	}
	if err := tx.UpdateTarget(ctx, j.Campaign, j.Targets[0].RepositoryID, func(t *change.CampaignTarget) { t.Track(now, Now()) }); err != nil {
		return err
	}
	if was.State.Busy() == now.State.Busy() || was.State == "" {
		return nil
	}
	return tx.Enqueue(ctx, Advance{j.Campaign})
}

// DeleteJob removes a job that has left nothing behind, such as one that found its repository had nothing to change.
func (tx *Tx) DeleteJob(ctx context.Context, id string) error {
	return tx.exec(ctx, `DELETE FROM jobs WHERE id = $1`, id)
}

func (tx *Tx) expireInCampaign(ctx context.Context, j *change.Job) error {
	if j.Campaign == "" {
		return nil
	}
	return tx.UpdateTarget(ctx, j.Campaign, j.Targets[0].RepositoryID, func(t *change.CampaignTarget) {
		t.Refuse(fault.New(fault.NotFound, "Nobody answered its proposal for a week, so its job was removed. Retry to have it made again."))
	})
}
