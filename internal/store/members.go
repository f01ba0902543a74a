package store

import (
	"context"

	"flightroom/internal/domain/org"
)

const selectMembers = `
	SELECT project_id, user_id, email, name, m.role, m.given_role, m.group_role, m.version, users.role, disabled
	FROM members m JOIN users ON users.id = user_id `

func memberFields(m *org.Membership) []any {
	return []any{&m.ProjectID, &m.UserID, &m.Email, &m.Name, &m.Role, &m.GivenRole, &m.GroupRole, &m.Version, &m.OrganizationRole, &m.Disabled}
}

// ProjectRole returns a user's role in a project, which is empty for an outsider.
func (q Queries) ProjectRole(ctx context.Context, projectID, userID string) (org.ProjectRole, error) {
	return value[org.ProjectRole](ctx, q, `SELECT role FROM members WHERE project_id = $1 AND user_id = $2`, projectID, userID)
}

// Members lists a project's members by email.
func (q Queries) Members(ctx context.Context, projectID string) ([]org.Membership, error) {
	return all(ctx, q, memberFields, selectMembers+`WHERE project_id = $1 ORDER BY email`, projectID)
}

// MembershipsOf lists a user's memberships.
func (q Queries) MembershipsOf(ctx context.Context, userID string) ([]org.Membership, error) {
	return all(ctx, q, memberFields, selectMembers+`WHERE user_id = $1 ORDER BY project_id`, userID)
}

// Membership returns a user's place in a project. An outsider's has no role and no version.
func (q Queries) Membership(ctx context.Context, projectID string, user org.User) (org.Membership, error) {
	found, err := all(ctx, q, memberFields, selectMembers+`WHERE project_id = $1 AND user_id = $2`, projectID, user.ID)
	if len(found) == 0 {
		return org.Membership{ProjectID: projectID, UserID: user.ID, Email: user.Email, Name: user.Name, OrganizationRole: user.Role, Disabled: user.Disabled}, err
	}
	return found[0], nil
}

// SaveMembership adds a membership, or updates the version that it names. One with no role is removed.
func (tx *Tx) SaveMembership(ctx context.Context, m *org.Membership) error {
	if m.Role == "" {
		return tx.exec(ctx, `DELETE FROM members WHERE project_id = $1 AND user_id = $2`, m.ProjectID, m.UserID)
	}
	row := versionedRow{table: "members", key: "project_id, user_id", columns: "role, given_role, group_role", version: &m.Version}
	return tx.save(ctx, row, m.ProjectID, m.UserID, m.Role, m.GivenRole, m.GroupRole)
}
