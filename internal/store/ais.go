package store

import (
	"context"

	"flightroom/internal/domain/org"
)

const selectAIs = `
	SELECT id, name, provider, base_url, model, input_price, cached_price, output_price, context_tokens, max_effort, quirks, api_key, created_at, version
	FROM ais `

func (q Queries) aiFields(a *org.AI) []any {
	return []any{
		&a.ID, &a.Name, &a.Provider, &a.BaseURL, &a.Model, &a.InputPrice, &a.CachedPrice, &a.OutputPrice,
		&a.ContextTokens, &a.MaxEffort, jsonInto(&a.Quirks), q.secretInto(&a.Key, &a.ID), timeInto(&a.CreatedAt), &a.Version,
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

// SaveAI adds an AI, or updates the version that it names.
func (tx *Tx) SaveAI(ctx context.Context, a *org.AI) error {
	row := versionedRow{
		table: "ais", key: "id", version: &a.Version,
		columns: "name, provider, base_url, model, input_price, cached_price, output_price, context_tokens, max_effort, quirks, api_key, created_at",
	}
	err := tx.save(ctx, row, a.ID, a.Name, a.Provider, a.BaseURL, a.Model, a.InputPrice, a.CachedPrice, a.OutputPrice,
		a.ContextTokens, a.MaxEffort, asJSON{a.Quirks}, tx.sealed(a.Key, a.ID), a.CreatedAt)
	return taken(err, "AI", a.Name)
}

// SaveQuirks remembers what an endpoint refuses, unless the AI has been pointed elsewhere since.
func (tx *Tx) SaveQuirks(ctx context.Context, a org.AI, quirks []string) error {
	return tx.exec(ctx, `UPDATE ais SET quirks = $1 WHERE id = $2 AND base_url = $3 AND model = $4`, asJSON{quirks}, a.ID, a.BaseURL, a.Model)
}

// DeleteAI removes an AI. A project that listed only it is left with none.
func (tx *Tx) DeleteAI(ctx context.Context, id string, seen org.Seen) error {
	return tx.deleteSeen(ctx, "ais", "id", id, seen)
}

// AIChoice returns what SaveAIChoice last stored for a project.
func (q Queries) AIChoice(ctx context.Context, projectID string) (org.ProjectAIs, error) {
	type row struct {
		org.ProjectAIs
		every bool
		name  *string
	}
	rows, err := all(ctx, q, func(r *row) []any { return []any{&r.Version, &r.MCPClients, &r.every, &r.name} }, `
		SELECT ais_version, mcp_clients, all_ais, ais.name
		FROM projects LEFT JOIN project_ais ON project_id = projects.id LEFT JOIN ais ON ais.id = ai_id
		WHERE projects.id = $1 ORDER BY ais.created_at, ais.id`, projectID)
	if err != nil {
		return org.ProjectAIs{}, err
	}
	if len(rows) == 0 {
		return org.ProjectAIs{}, NoProject(projectID)
	}
	choice := rows[0].ProjectAIs
	if !rows[0].every {
		choice.AIs = []string{}
	}
	for _, r := range rows {
		if r.name != nil {
			choice.AIs = append(choice.AIs, *r.name)
		}
	}
	return choice, nil
}

// SaveAIChoice updates the version of a project's choice of AIs that it names. An unknown name is left out.
func (tx *Tx) SaveAIChoice(ctx context.Context, projectID string, choice *org.ProjectAIs) error {
	row := versionedRow{table: "projects", key: "id", columns: "all_ais, mcp_clients", version: &choice.Version, versionColumn: "ais_version"}
	if err := tx.save(ctx, row, projectID, choice.AIs == nil, choice.MCPClients); err != nil {
		return err
	}
	if err := tx.exec(ctx, `DELETE FROM project_ais WHERE project_id = $1`, projectID); err != nil {
		return err
	}
	for _, name := range choice.AIs {
		err := tx.exec(ctx, `INSERT INTO project_ais (project_id, ai_id) SELECT $1, id FROM ais WHERE name = $2 ON CONFLICT DO NOTHING`, projectID, name)
		if err != nil {
			return err
		}
	}
	return nil
}
