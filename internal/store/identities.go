package store

import (
	"context"
	"time"

	"flightroom/internal/domain/org"
)

// Identity ties a user to who they are at a single sign-on provider.
type Identity struct {
	UserID  string    `json:"-"`
	Issuer  string    `json:"issuer"`
	Subject string    `json:"subject"`
	UsedAt  time.Time `json:"last_used_at,omitzero"`
}

const selectIdentities = `SELECT user_id, issuer, subject, used_at FROM identities`

func identityFields(i *Identity) []any {
	return []any{&i.UserID, &i.Issuer, &i.Subject, timeInto(&i.UsedAt)}
}

// Identity finds whom a provider's subject stands for. It is the zero Identity for a stranger.
func (q Queries) Identity(ctx context.Context, issuer, subject string) (Identity, error) {
	return one(ctx, q, nil, identityFields, selectIdentities+` WHERE issuer = $1 AND subject = $2`, issuer, subject)
}

// IdentityOf returns a user's identity, or the zero Identity if they have none.
func (q Queries) IdentityOf(ctx context.Context, userID string) (Identity, error) {
	return one(ctx, q, nil, identityFields, selectIdentities+` WHERE user_id = $1`, userID)
}

// SaveIdentity sets a user's one identity.
func (tx *Tx) SaveIdentity(ctx context.Context, i Identity) error {
	return tx.exec(ctx, `
		INSERT INTO identities (user_id, issuer, subject, used_at) VALUES ($1, $2, $3, $4)
		ON CONFLICT (user_id) DO UPDATE SET issuer = $2, subject = $3, used_at = $4`, i.UserID, i.Issuer, i.Subject, i.UsedAt)
}

// DeleteIdentity takes away a user's identity, if they have one, and counts it among the removed.
func (tx *Tx) DeleteIdentity(ctx context.Context, userID string) error {
	err := tx.exec(ctx, `
		INSERT INTO removed_people (email, issuer, subject) SELECT '', issuer, subject FROM identities WHERE user_id = $1
		ON CONFLICT DO NOTHING`, userID)
	if err != nil {
		return err
	}
	return tx.exec(ctx, `DELETE FROM identities WHERE user_id = $1`, userID)
}

// WasRemoved reports whether the address is that of a removed user, or the identity has been taken from one.
func (q Queries) WasRemoved(ctx context.Context, email, issuer, subject string) (bool, error) {
	return value[bool](ctx, q, `SELECT count(*) > 0 FROM removed_people WHERE email = $1 OR issuer = $2 AND subject = $3`, email, issuer, subject)
}

// IdleGroupMembers lists those who hold a role from a group, and have not used single sign-on since a time.
func (q Queries) IdleGroupMembers(ctx context.Context, since time.Time) ([]org.User, error) {
	return all(ctx, q, userFields, `
		SELECT `+userColumns+` FROM users
		WHERE (group_role <> '' OR id IN (SELECT user_id FROM members WHERE group_role <> ''))
			AND id NOT IN (SELECT user_id FROM identities WHERE used_at > $1)
		ORDER BY email`, since)
}

// GroupMapping gives a role to the members of a provider's group.
type GroupMapping struct {
	ID        string `json:"id"`
	Group     string `json:"group"`
	ProjectID string `json:"-"`
	// Project is empty for a role in the organization.
	Project string `json:"project,omitempty"`
	Role    string `json:"role"`
}

// GroupMappings lists the mappings by group.
func (q Queries) GroupMappings(ctx context.Context) ([]GroupMapping, error) {
	return all(ctx, q, func(m *GroupMapping) []any { return []any{&m.ID, &m.Group, &m.ProjectID, &m.Project, &m.Role} }, `
		SELECT group_mappings.id, group_name, coalesce(project_id, ''), coalesce(projects.name, ''), role
		FROM group_mappings LEFT JOIN projects ON projects.id = project_id ORDER BY 2, 4`)
}

// SaveGroupMapping creates a mapping, or changes its role.
func (tx *Tx) SaveGroupMapping(ctx context.Context, m GroupMapping) error {
	return tx.exec(ctx, `
		INSERT INTO group_mappings (id, group_name, project_id, role) VALUES ($1, $2, nullif($3, ''), $4)
		ON CONFLICT (id) DO UPDATE SET role = $4`, m.ID, m.Group, m.ProjectID, m.Role)
}

// DeleteGroupMapping removes a mapping.
func (tx *Tx) DeleteGroupMapping(ctx context.Context, id string) error {
	return tx.exec(ctx, `DELETE FROM group_mappings WHERE id = $1`, id)
}
