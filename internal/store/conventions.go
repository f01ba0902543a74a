package store

import (
	"context"

	"flightroom/internal/domain/conventions"
	"flightroom/internal/limits"
)

// ConventionsOwner names a project or, with a RepositoryID, one of its repositories.
type ConventionsOwner struct{ ProjectID, RepositoryID string }

func (o ConventionsOwner) row() (table, id string) {
	if o.RepositoryID != "" {
		return "repositories", o.RepositoryID
	}
	return "projects", o.ProjectID
}

// OwnConventions returns what one project or repository has set.
func (q Queries) OwnConventions(ctx context.Context, owner ConventionsOwner) (conventions.Conventions, error) {
	table, id := owner.row()
	fields := func(c *conventions.Conventions) []any { return []any{jsonInto(c), &c.Version} }
	return one(ctx, q, notFound("project or repository", id), fields, `SELECT conventions, conventions_version FROM `+table+` WHERE id = $1`, id)
}

// SaveConventions replaces the version that it names.
func (tx *Tx) SaveConventions(ctx context.Context, owner ConventionsOwner, c *conventions.Conventions) error {
	table, id := owner.row()
	row := versionedRow{table: table, key: "id", columns: "conventions", version: &c.Version, versionColumn: "conventions_version"}
	return tx.save(ctx, row, id, asJSON{c})
}

// Conventions returns those in force in a repository. One that is not stored has none.
func (q Queries) Conventions(ctx context.Context, repositoryID string) (conventions.Conventions, error) {
	type levels struct{ project, repository conventions.Conventions }
	found, err := one(ctx, q, nil, func(l *levels) []any { return []any{jsonInto(&l.project), jsonInto(&l.repository)} },
		`SELECT p.conventions, r.conventions FROM repositories r JOIN projects p ON p.id = r.project_id WHERE r.id = $1`, repositoryID)
	return found.repository.Over(found.project), err
}

// ClaimBranch reserves a name in the repository at url for a job. If the name
// was reserved already, it returns the id of the job that did so.
func (tx *Tx) ClaimBranch(ctx context.Context, url, name, jobID string) (holder string, err error) {
	claimed, err := tx.changed(ctx, `INSERT INTO branch_claims (url, name, job_id, at) VALUES (lower($1), $2, $3, $4) ON CONFLICT DO NOTHING`, url, name, jobID, Now())
	if err != nil || claimed {
		return "", err
	}
	return value[string](ctx, tx.Queries, `SELECT job_id FROM branch_claims WHERE url = lower($1) AND name = $2`, url, name)
}

// ExpireBranchClaims forgets the claims on names that no job would choose any more.
func (db *DB) ExpireBranchClaims(ctx context.Context) error {
	return db.Write(ctx, func(ctx context.Context, tx *Tx) error {
		return tx.exec(ctx, `DELETE FROM branch_claims WHERE at < $1`, Now().Add(-limits.BranchClaimLife))
	})
}
