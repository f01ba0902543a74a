package store

import (
	"context"

	"flightroom/internal/org"
)

const selectConnections = `
	SELECT id, name, provider, url, allow_http, app_id, committer_email, sign_off, ci_secrets, token, app_key, signing_key, created_at FROM connections `

func (q Queries) connectionFields(c *org.Connection) []any {
	return []any{
		&c.ID, &c.Name, &c.Provider, &c.URL, &c.AllowHTTP, &c.AppID, &c.CommitterEmail, &c.SignOff, &c.CISecrets,
		q.secretInto(&c.Token, &c.ID), q.secretInto(&c.AppKey, &c.ID), q.secretInto(&c.SigningKey, &c.ID), timeInto(&c.CreatedAt),
	}
}

// Connections lists every connection by name.
func (q Queries) Connections(ctx context.Context) ([]org.Connection, error) {
	return all(ctx, q, q.connectionFields, selectConnections+`ORDER BY lower(name)`)
}

// Connection finds a connection by id.
func (q Queries) Connection(ctx context.Context, id string) (org.Connection, error) {
	return one(ctx, q, notFound("connection", id), q.connectionFields, selectConnections+`WHERE id = $1`, id)
}

// ConnectionByName finds a connection, in whatever letter case.
func (q Queries) ConnectionByName(ctx context.Context, name string) (org.Connection, error) {
	return one(ctx, q, notFound("connection", name), q.connectionFields, selectConnections+`WHERE lower(name) = lower($1)`, name)
}

// SaveConnection creates or replaces a connection.
func (tx *Tx) SaveConnection(ctx context.Context, c org.Connection) error {
	return taken(tx.exec(ctx, `
		INSERT INTO connections (id, name, provider, url, allow_http, app_id, committer_email, sign_off, token, app_key, signing_key, created_at, ci_secrets)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13)
		ON CONFLICT (id) DO UPDATE SET name = $2, provider = $3, url = $4, allow_http = $5, app_id = $6, committer_email = $7,
			sign_off = $8, token = $9, app_key = $10, signing_key = $11, ci_secrets = $13`,
		c.ID, c.Name, c.Provider, c.URL, c.AllowHTTP, c.AppID, c.CommitterEmail, c.SignOff,
		tx.sealed(c.Token, c.ID), tx.sealed(c.AppKey, c.ID), tx.sealed(c.SigningKey, c.ID), c.CreatedAt, c.CISecrets), "connection", c.Name)
}

// DeleteConnection removes a connection that no repository uses.
func (tx *Tx) DeleteConnection(ctx context.Context, id string) error {
	return tx.exec(ctx, `DELETE FROM connections WHERE id = $1`, id)
}

const selectRepositories = `
	SELECT r.id, r.project_id, r.connection_id, c.name, r.name, r.url, r.base_branch, r.apply_branches, r.folder, r.ci_secrets, c.ci_secrets, r.created_at
	FROM repositories r JOIN connections c ON c.id = r.connection_id `

func repositoryFields(r *org.Repository) []any {
	return []any{
		&r.ID, &r.ProjectID, &r.ConnectionID, &r.Connection, &r.Name, &r.URL, &r.BaseBranch, jsonInto(&r.ApplyBranches),
		&r.Folder, &r.CISecrets, &r.ConnectionCISecrets, timeInto(&r.CreatedAt),
	}
}

// Repositories lists a project's repositories by name.
func (q Queries) Repositories(ctx context.Context, projectID string) ([]org.Repository, error) {
	return all(ctx, q, repositoryFields, selectRepositories+`WHERE r.project_id = $1 ORDER BY lower(r.name)`, projectID)
}

// RepositoriesOn lists the repositories that use a connection.
func (q Queries) RepositoriesOn(ctx context.Context, connectionID string) ([]org.Repository, error) {
	return all(ctx, q, repositoryFields, selectRepositories+`WHERE r.connection_id = $1 ORDER BY lower(r.name)`, connectionID)
}

// RepositoryIDs lists the id of every repository.
func (q Queries) RepositoryIDs(ctx context.Context) ([]string, error) {
	return all(ctx, q, column[string], `SELECT id FROM repositories`)
}

// Repository finds a repository by id.
func (q Queries) Repository(ctx context.Context, id string) (org.Repository, error) {
	return one(ctx, q, notFound("repository", id), repositoryFields, selectRepositories+`WHERE r.id = $1`, id)
}

// RepositoryByName finds one of a project's repositories, in whatever letter case.
func (q Queries) RepositoryByName(ctx context.Context, projectID, name string) (org.Repository, error) {
	return one(ctx, q, notFound("repository", name), repositoryFields,
		selectRepositories+`WHERE r.project_id = $1 AND lower(r.name) = lower($2)`, projectID, name)
}

// SaveRepository creates or replaces a repository.
func (tx *Tx) SaveRepository(ctx context.Context, r org.Repository) error {
	if err := tx.rememberName(ctx, repositoryName, r.ID, r.Name); err != nil {
		return err
	}
	return taken(tx.exec(ctx, `
		INSERT INTO repositories (id, project_id, connection_id, name, url, base_branch, apply_branches, created_at, folder, ci_secrets)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)
		ON CONFLICT (id) DO UPDATE SET connection_id = $3, name = $4, url = $5, base_branch = $6, apply_branches = $7, folder = $9, ci_secrets = $10`,
		r.ID, r.ProjectID, r.ConnectionID, r.Name, r.URL, r.BaseBranch, asJSON{r.ApplyBranches}, r.CreatedAt, r.Folder, r.CISecrets), "repository", r.Name)
}

// DeleteRepository removes a repository. Jobs that changed it stay.
func (tx *Tx) DeleteRepository(ctx context.Context, id string) error {
	if err := tx.exec(ctx, `
		INSERT INTO removed_repositories (id, project_id, url) SELECT id, project_id, url FROM repositories WHERE id = $1
		ON CONFLICT (project_id, url) DO UPDATE SET id = excluded.id`, id); err != nil {
		return err
	}
	return tx.exec(ctx, `DELETE FROM repositories WHERE id = $1`, id)
}

// RemovedRepositoryID hands out, once, the id that a project last had for an address. It is empty if there is none.
func (tx *Tx) RemovedRepositoryID(ctx context.Context, projectID, url string) (string, error) {
	return value[string](ctx, tx.Queries, `DELETE FROM removed_repositories WHERE project_id = $1 AND url = $2 RETURNING id`, projectID, url)
}
