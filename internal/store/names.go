package store

import (
	"context"
	"fmt"
	"strings"

	"flightroom/internal/domain/policy"
)

// nameKind says whose name it is.
type nameKind string

const (
	projectName    nameKind = "project"
	repositoryName nameKind = "repository"
	userName       nameKind = "user"
)

// rememberName lets a search by any of a thing's names find what was recorded under the others.
func (tx *Tx) rememberName(ctx context.Context, kind nameKind, id, name string) error {
	return tx.exec(ctx, `INSERT INTO names (kind, id, name) VALUES ($1, $2, lower($3)) ON CONFLICT DO NOTHING`, kind, id, name)
}

// everCalled requires a column to hold the name, or another that its bearer has had. An empty name requires nothing.
func (f *filter) everCalled(column string, kind nameKind, name string) {
	if name != "" {
		f.add(fmt.Sprintf(`lower(%s) IN (SELECT lower(?) UNION
			SELECT other.name FROM names JOIN names other USING (kind, id) WHERE kind = ? AND names.name = lower(?))`, column), name, kind, name)
	}
}

// renamedRepositories maps the names that a project's repositories have given up to their present ones.
func (q Queries) renamedRepositories(ctx context.Context, projectID string) (map[string]string, error) {
	type rename struct{ former, present string }
	renames, err := all(ctx, q, func(r *rename) []any { return []any{&r.former, &r.present} }, `
		SELECT names.name, r.name FROM names JOIN repositories r ON r.id = names.id
		WHERE kind = $1 AND r.project_id = $2 AND names.name NOT IN (SELECT lower(name) FROM repositories WHERE project_id = $2)`,
		repositoryName, projectID)
	presentByFormer := map[string]string{}
	for _, r := range renames {
		presentByFormer[strings.ToLower(r.former)] = strings.ToLower(r.present)
	}
	return presentByFormer, err
}

// RenameRepository makes a project's rules and automations follow a repository's new name.
func (tx *Tx) RenameRepository(ctx context.Context, projectID, from, to string) error {
	stored, err := tx.LevelPolicy(ctx, policy.Project, projectID)
	if err != nil {
		return err
	}
	if rules := policy.RenameSection(stored.Rules, from, to); rules != stored.Rules {
		stored.Rules = rules
		if err := tx.SavePolicy(ctx, policy.Project, projectID, &stored); err != nil {
			return err
		}
	}
	return tx.editAutomations(ctx, `WHERE project_id = $1`, []any{projectID}, func(a *Automation) {
		for i, name := range a.Repositories {
			if name == from {
				a.Repositories[i] = to
			}
		}
	})
}

// RenameAI makes all automations follow an AI's new name.
func (tx *Tx) RenameAI(ctx context.Context, from, to string) error {
	return tx.editAutomations(ctx, ``, nil, func(a *Automation) {
		if strings.EqualFold(a.AI, from) {
			a.AI = to
		}
	})
}

func (tx *Tx) editAutomations(ctx context.Context, where string, args []any, edit func(*Automation)) error {
	automations, err := all(ctx, tx.Queries, automationFields, selectAutomations+` `+where+` ORDER BY a.id`, args...)
	if err != nil {
		return err
	}
	for _, a := range automations {
		if _, err := tx.UpdateAutomation(ctx, a.ProjectID, a.ID, func(a *Automation) error { edit(a); return nil }); err != nil {
			return err
		}
	}
	return nil
}
