package store

import (
	"context"

	"flightroom/internal/domain/org"
)

const selectConnections = `
	SELECT id, name, provider, url, allow_http, app_id, committer_email, sign_off, ci_secrets, token, app_key, signing_key, created_at, version,
		shared_pull_requests, oauth_client_id, oauth_tenant, oauth_client_secret, hook_secret
	FROM connections `

func (q Queries) connectionFields(c *org.Connection) []any {
	return []any{
		&c.ID, &c.Name, &c.Provider, &c.URL, &c.AllowHTTP, &c.AppID, &c.CommitterEmail, &c.SignOff, &c.CISecrets,
		q.secretInto(&c.Token, &c.ID), q.secretInto(&c.AppKey, &c.ID), q.secretInto(&c.SigningKey, &c.ID), timeInto(&c.CreatedAt), &c.Version,
		&c.SharedPullRequests, &c.OAuthClientID, &c.OAuthTenant, q.secretInto(&c.OAuthClientSecret, &c.ID), q.secretInto(&c.HookSecret, &c.ID),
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

// SaveConnection adds a connection, or updates the version that it names.
func (tx *Tx) SaveConnection(ctx context.Context, c *org.Connection) error {
	row := versionedRow{
		table: "connections", key: "id", version: &c.Version,
		columns: "name, provider, url, allow_http, app_id, committer_email, sign_off, ci_secrets, token, app_key, signing_key, created_at, " +
			"shared_pull_requests, oauth_client_id, oauth_tenant, oauth_client_secret, hook_secret",
	}
	err := tx.save(ctx, row, c.ID, c.Name, c.Provider, c.URL, c.AllowHTTP, c.AppID, c.CommitterEmail, c.SignOff, c.CISecrets,
		tx.sealed(c.Token, c.ID), tx.sealed(c.AppKey, c.ID), tx.sealed(c.SigningKey, c.ID), c.CreatedAt,
		c.SharedPullRequests, c.OAuthClientID, c.OAuthTenant, tx.sealed(c.OAuthClientSecret, c.ID), tx.sealed(c.HookSecret, c.ID))
	return taken(err, "connection", c.Name)
}

// DeleteConnection removes a connection that no repository uses.
func (tx *Tx) DeleteConnection(ctx context.Context, id string, seen org.Seen) error {
	return tx.deleteSeen(ctx, "connections", "id", id, seen)
}

const selectRepositories = `
	SELECT r.id, r.project_id, r.connection_id, c.name, r.name, r.url, r.base_branch, r.apply_branches, r.folder, r.ci_secrets, c.ci_secrets, r.created_at, r.version
	FROM repositories r JOIN connections c ON c.id = r.connection_id `

func repositoryFields(r *org.Repository) []any {
	return []any{
		&r.ID, &r.ProjectID, &r.ConnectionID, &r.Connection, &r.Name, &r.URL, &r.BaseBranch, jsonInto(&r.ApplyBranches),
		&r.Folder, &r.CISecrets, &r.ConnectionCISecrets, timeInto(&r.CreatedAt), &r.Version,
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

// SaveRepository adds a repository, or updates the version that it names.
func (tx *Tx) SaveRepository(ctx context.Context, r *org.Repository) error {
	if err := tx.rememberName(ctx, repositoryName, r.ID, r.Name); err != nil {
		return err
	}
	row := versionedRow{
		table: "repositories", key: "id", version: &r.Version,
		columns: "project_id, connection_id, name, url, base_branch, apply_branches, folder, ci_secrets, created_at",
	}
	err := tx.save(ctx, row, r.ID, r.ProjectID, r.ConnectionID, r.Name, r.URL, r.BaseBranch, asJSON{r.ApplyBranches}, r.Folder, r.CISecrets, r.CreatedAt)
	return taken(err, "repository", r.Name)
}

// DeleteRepository removes a repository. Jobs that changed it stay.
func (tx *Tx) DeleteRepository(ctx context.Context, id string, seen org.Seen) error {
	if err := tx.exec(ctx, `
		INSERT INTO removed_repositories (id, project_id, url) SELECT id, project_id, url FROM repositories WHERE id = $1
		ON CONFLICT (project_id, url) DO UPDATE SET id = excluded.id`, id); err != nil {
		return err
	}
	return tx.deleteSeen(ctx, "repositories", "id", id, seen)
}

// RemovedRepositoryID hands out, once, the id that a project last had for an address. It is empty if there is none.
func (tx *Tx) RemovedRepositoryID(ctx context.Context, projectID, url string) (string, error) {
	return value[string](ctx, tx.Queries, `DELETE FROM removed_repositories WHERE project_id = $1 AND url = $2 RETURNING id`, projectID, url)
}
