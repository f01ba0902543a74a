package store

import (
	"context"

	"flightroom/internal/domain/org"
)

const selectProjects = `SELECT id, name, notes, auto_fix_ci, all_ais, created_at, version FROM projects `

func projectFields(p *org.Project) []any {
	return []any{&p.ID, &p.Name, &p.Notes, &p.AutoFixCI, &p.AllAIs, timeInto(&p.CreatedAt), &p.Version}
}

// Projects lists every project by name.
func (q Queries) Projects(ctx context.Context) ([]org.Project, error) {
	return all(ctx, q, projectFields, selectProjects+`ORDER BY lower(name)`)
}

// ProjectsOf lists the projects that a user is a member of.
func (q Queries) ProjectsOf(ctx context.Context, userID string) ([]org.Project, error) {
	return all(ctx, q, projectFields, selectProjects+`WHERE id IN (SELECT project_id FROM members WHERE user_id = $1) ORDER BY lower(name)`, userID)
}

// Project finds a project by id.
func (q Queries) Project(ctx context.Context, id string) (org.Project, error) {
	return one(ctx, q, NoProject(id), projectFields, selectProjects+`WHERE id = $1`, id)
}

// ProjectByName finds a project, in whatever letter case.
func (q Queries) ProjectByName(ctx context.Context, name string) (org.Project, error) {
	return one(ctx, q, NoProject(name), projectFields, selectProjects+`WHERE lower(name) = lower($1)`, name)
}

// NoProject is the answer for a project that is missing, and for one that must seem so.
func NoProject(name string) error { return notFound("project", name) }

// LockProject makes transactions that count the project's jobs take turns.
func (tx *Tx) LockProject(ctx context.Context, id string) error {
	return tx.lock(ctx, "projects", "id", id)
}

// LockProjectForDeletion is LockProject, and also holds up whatever would add a job to the project.
func (tx *Tx) LockProjectForDeletion(ctx context.Context, id string) error {
	if tx.db.postgres == nil {
		return nil
	}
	return tx.exec(ctx, `SELECT 1 FROM projects WHERE id = $1 FOR UPDATE`, id)
}

// SaveProject adds a project, or updates the version that it names. After that, which AIs it uses is left to SaveAIChoice.
func (tx *Tx) SaveProject(ctx context.Context, p *org.Project) error {
	if err := tx.rememberName(ctx, projectName, p.ID, p.Name); err != nil {
		return err
	}
	row := versionedRow{table: "projects", key: "id", columns: "name, notes, auto_fix_ci, created_at", version: &p.Version}
	values := []any{p.ID, p.Name, p.Notes, p.AutoFixCI, p.CreatedAt}
	if p.Version == "" {
		row.columns += ", all_ais"
		values = append(values, p.AllAIs)
	}
	return taken(tx.save(ctx, row, values...), "project", p.Name)
}

// DeleteProject removes a project with its repositories and jobs.
func (tx *Tx) DeleteProject(ctx context.Context, id string) error {
	running, err := all(ctx, tx.Queries, column[string], `SELECT id FROM jobs WHERE state = 'running' AND project_id = $1`, id)
	if err != nil {
		return err
	}
	for _, job := range running {
		tx.wake(job)
	}
	return tx.exec(ctx, `DELETE FROM projects WHERE id = $1`, id)
}
