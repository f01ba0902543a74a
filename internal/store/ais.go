package store

import (
	"context"

	"flightroom/internal/org"
)

const selectAIs = `
	SELECT id, name, provider, base_url, model, input_price, cached_price, output_price, context_tokens, max_effort, quirks, api_key, created_at
	FROM ais `

func (q Queries) aiFields(a *org.AI) []any {
	return []any{
		&a.ID, &a.Name, &a.Provider, &a.BaseURL, &a.Model, &a.InputPrice, &a.CachedPrice, &a.OutputPrice,
		&a.ContextTokens, &a.MaxEffort, jsonInto(&a.Quirks), q.secretInto(&a.Key, &a.ID), timeInto(&a.CreatedAt),
	}
}

// AIs lists every AI, oldest first.
func (q Queries) AIs(ctx context.Context) ([]org.AI, error) {
	return all(ctx, q, q.aiFields, selectAIs+`ORDER BY created_at, id`)
}

// ProjectAIs lists the AIs that a project may use, oldest first.
func (q Queries) ProjectAIs(ctx context.Context, projectID string) ([]org.AI, error) {
	return all(ctx, q, q.aiFields, selectAIs+`
		WHERE (SELECT all_ais FROM projects WHERE id = $1) OR id IN (SELECT ai_id FROM project_ais WHERE project_id = $1)
		ORDER BY created_at, id`, projectID)
}

// AIByName finds an AI, in whatever letter case.
func (q Queries) AIByName(ctx context.Context, name string) (org.AI, error) {
	return one(ctx, q, notFound("AI", name), q.aiFields, selectAIs+`WHERE lower(name) = lower($1)`, name)
}

// SaveAI creates or replaces an AI.
func (tx *Tx) SaveAI(ctx context.Context, a org.AI) error {
	return taken(tx.exec(ctx, `
		INSERT INTO ais (id, name, provider, base_url, model, input_price, cached_price, output_price, context_tokens, max_effort, quirks, api_key, created_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13)
		ON CONFLICT (id) DO UPDATE SET name = $2, provider = $3, base_url = $4, model = $5, input_price = $6, cached_price = $7,
			output_price = $8, context_tokens = $9, max_effort = $10, quirks = $11, api_key = $12`,
		a.ID, a.Name, a.Provider, a.BaseURL, a.Model, a.InputPrice, a.CachedPrice, a.OutputPrice,
		a.ContextTokens, a.MaxEffort, asJSON{a.Quirks}, tx.sealed(a.Key, a.ID), a.CreatedAt), "AI", a.Name)
}

// SaveQuirks remembers what an endpoint refuses, unless the AI has been pointed elsewhere since.
func (tx *Tx) SaveQuirks(ctx context.Context, a org.AI, quirks []string) error {
	return tx.exec(ctx, `UPDATE ais SET quirks = $1 WHERE id = $2 AND base_url = $3 AND model = $4`, asJSON{quirks}, a.ID, a.BaseURL, a.Model)
}

// DeleteAI removes an AI. A project that listed only it is left with none.
func (tx *Tx) DeleteAI(ctx context.Context, id string) error {
	return tx.exec(ctx, `DELETE FROM ais WHERE id = $1`, id)
}

// SetProjectAIs lets a project use every AI, or only those listed.
func (tx *Tx) SetProjectAIs(ctx context.Context, projectID string, every bool, ids []string) error {
	if err := tx.exec(ctx, `UPDATE projects SET all_ais = $1 WHERE id = $2`, every, projectID); err != nil {
		return err
	}
	if err := tx.exec(ctx, `DELETE FROM project_ais WHERE project_id = $1`, projectID); err != nil {
		return err
	}
	for _, id := range ids {
		if err := tx.exec(ctx, `INSERT INTO project_ais (project_id, ai_id) VALUES ($1, $2) ON CONFLICT DO NOTHING`, projectID, id); err != nil {
			return err
		}
	}
	return nil
}
