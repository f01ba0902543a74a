package store

import (
	"context"

	"flightroom/internal/org"
)

const selectProjects = `SELECT id, name, notes, auto_fix_ci, all_ais, created_at FROM projects `

func projectFields(p *org.Project) []any {
	return []any{&p.ID, &p.Name, &p.Notes, &p.AutoFixCI, &p.AllAIs, timeInto(&p.CreatedAt)}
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

// SaveProject creates or replaces a project. Which AIs it uses is left to SetProjectAIs.
func (tx *Tx) SaveProject(ctx context.Context, p org.Project) error {
	if err := tx.rememberName(ctx, projectName, p.ID, p.Name); err != nil {
		return err
	}
	return taken(tx.exec(ctx, `
		INSERT INTO projects (id, name, notes, auto_fix_ci, all_ais, created_at) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (id) DO UPDATE SET name = $2, notes = $3, auto_fix_ci = $4`,
		p.ID, p.Name, p.Notes, p.AutoFixCI, p.AllAIs, p.CreatedAt), "project", p.Name)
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

// ProjectRole returns a user's role in a project, which is empty for an outsider.
func (q Queries) ProjectRole(ctx context.Context, projectID, userID string) (org.ProjectRole, error) {
	return value[org.ProjectRole](ctx, q, `SELECT role FROM members WHERE project_id = $1 AND user_id = $2`, projectID, userID)
}

// Members lists a project's members by email.
func (q Queries) Members(ctx context.Context, projectID string) ([]org.Membership, error) {
	return all(ctx, q, func(m *org.Membership) []any { return []any{&m.Email, &m.Name, &m.Role} }, `
		SELECT email, name, members.role FROM members JOIN users ON users.id = user_id WHERE project_id = $1 ORDER BY email`, projectID)
}

// SetMember gives a user a role in a project. The empty role removes them.
func (tx *Tx) SetMember(ctx context.Context, projectID, userID string, role org.ProjectRole) error {
	if role == "" {
		return tx.exec(ctx, `DELETE FROM members WHERE project_id = $1 AND user_id = $2`, projectID, userID)
	}
	return tx.exec(ctx, `
		INSERT INTO members (project_id, user_id, role) VALUES ($1, $2, $3)
		ON CONFLICT (project_id, user_id) DO UPDATE SET role = $3`, projectID, userID, role)
}
