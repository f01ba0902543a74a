package store

import (
	"context"
	"slices"
	"strings"

	"flightroom/internal/domain/policy"
)

// nameKind says whose name it is.
type nameKind string

const (
	projectName    nameKind = "project"
	repositoryName nameKind = "repository"
	// A user's name is their address. What they are called is their person's.
	userName   nameKind = "user"
	personName nameKind = "person"
)

// rememberName lets a search by any of a thing's names find what was recorded under the others.
func (tx *Tx) rememberName(ctx context.Context, kind nameKind, id, name string) error {
	return tx.exec(ctx, `INSERT INTO names (kind, id, name) VALUES ($1, $2, lower($3)) ON CONFLICT DO NOTHING`, kind, id, name)
}

// borneName is a name that somebody or something has had. The table of names holds it as the database lowered it.
type borneName struct{ id, name string }

func (q Queries) borneNames(ctx context.Context, kind nameKind) ([]borneName, error) {
	return all(ctx, q, func(n *borneName) []any { return []any{&n.id, &n.name} }, `SELECT id, name FROM names WHERE kind = $1`, kind)
}

// bearers returns the ids of those with a folded name that matches.
func bearers(names []borneName, matches func(folded string) bool) map[string]bool {
	ids := map[string]bool{}
	for _, n := range names {
		if matches(fold(n.name)) {
			ids[n.id] = true
		}
	}
	return ids
}

// borneBy requires a column to hold the typed name, or any that one of the bearers has had.
func (f *filter) borneBy(column, typed string, names []borneName, ids map[string]bool) {
	wanted := []string{strings.ToLower(typed)}
	for _, n := range names {
		if ids[n.id] {
			wanted = append(wanted, n.name)
		}
	}
	f.among("lower("+column+")", wanted)
}

// byName requires a column to hold the name, in any letter case, or another that
// its bearer has had. An empty name requires nothing.
func (q Queries) byName(ctx context.Context, f *filter, column string, kind nameKind, typed string) error {
	if typed == "" {
		return nil
	}
	names, err := q.borneNames(ctx, kind)
	if err != nil {
		return err
	}
	wanted := fold(typed)
	f.borneBy(column, typed, names, bearers(names, func(name string) bool { return name == wanted }))
	return nil
}

// byPerson is byName for a column of addresses, and also takes what a person is called. If
// nobody is called exactly that, it takes everybody whose name holds all of the typed words.
func (q Queries) byPerson(ctx context.Context, f *filter, column, typed string) error {
	if typed == "" || strings.Contains(typed, "@") {
		return q.byName(ctx, f, column, userName, typed)
	}
	people, err := q.borneNames(ctx, personName)
	if err != nil {
		return err
	}
	addresses, err := q.borneNames(ctx, userName)
	if err != nil {
		return err
	}
	words := strings.Fields(fold(typed))
	ids := bearers(people, func(name string) bool { return slices.Equal(strings.Fields(name), words) })
	if len(ids) == 0 {
		ids = bearers(people, func(name string) bool {
			return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(name, word) })
		})
	}
	f.borneBy(column, typed, addresses, ids)
	return nil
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
