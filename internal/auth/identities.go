package auth

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"flightroom/internal/fault"
	"flightroom/internal/limits"
	"flightroom/internal/org"
	"flightroom/internal/plain"
	"flightroom/internal/store"
)

// person is who a provider vouches for. Only issuer and subject name them for good.
type person struct {
	issuer, subject string
	email, name     string
	verified        bool
	groups          []string
}

// admit finds or creates a person's account, brings its roles in line with their groups, and signs them in.
func (s *SignIns) admit(ctx context.Context, p person, present org.User) (session Session, err error) {
	var user org.User
	err = s.locked(ctx, func(ctx context.Context, tx *store.Tx) error {
		mappings, err := tx.GroupMappings(ctx)
		if err != nil {
			return err
		}
		wanted := rolesFor(p.groups, mappings)
		if user, err = accountFor(ctx, tx, p, present, len(wanted) > 0); err != nil {
			return err
		}
		identity, err := tx.IdentityOf(ctx, user.ID)
		if err != nil {
			return err
		}
		// An invitation that was never needed must not stay a way in.
		if identity.UserID == "" {
			if err := tx.DeletePasses(ctx, user.ID, store.PasswordPass); err != nil {
				return err
			}
		}
		grants, err := grant(ctx, tx, user, identity.Grants, wanted)
		if err != nil {
			return err
		}
		if err := tx.SaveIdentity(ctx, store.Identity{UserID: user.ID, Issuer: p.issuer, Subject: p.subject, Grants: grants}); err != nil {
			return err
		}
		session, err = begin(ctx, tx, user, "single sign-on", limits.SSOSessionLife)
		return err
	})
	if refusal, ok := fault.As(err); ok {
		err = cmp.Or(s.auditRefusal(ctx, user, refusal.Message), err)
	}
	return session, err
}

// accountFor trusts an email address only to claim an account that nobody has
// signed in to yet. Addresses get reassigned, and must not open what their last holder had.
func accountFor(ctx context.Context, tx *store.Tx, p person, present org.User, mapped bool) (org.User, error) {
	if known, err := tx.Identity(ctx, p.issuer, p.subject); err != nil {
		return org.User{}, err
	} else if known.UserID != "" {
		return tx.User(ctx, known.UserID)
	}
	email, err := org.CleanEmail(p.email)
	// Lowering the case of a sign such as U+212A would turn one address into another's.
	if err != nil || !p.verified || len(email) != len(p.email) {
		return org.User{}, fault.New(fault.Forbidden, "The sign-on provider has not verified your email address. Verify it there, and try again.")
	}
	user, err := tx.UserByEmail(ctx, email)
	switch missing := fault.Is(err, fault.NotFound); {
	case missing && mapped:
		user = org.User{ID: org.NewID(), Email: email, Name: cmp.Or(plain.Line(p.name, limits.NameCharacters), email), Role: org.Member, CreatedAt: store.Now()}
		if err := tx.SaveUser(ctx, user); err != nil {
			return org.User{}, err
		}
		return user, tx.Audit(ctx, inConsole(user).Did("user.create", "", email, "by single sign-on"))
	case missing:
		return org.User{}, fault.New(fault.Forbidden, "%s has no account here, and is in no group that gives one. Ask an administrator to add you.", email)
	case err != nil || user.ID == present.ID:
		return user, err
	}
	ways, err := waysOf(ctx, tx.Queries, user.ID)
	switch {
	case ways.SSO:
		err = fault.New(fault.Forbidden, "The account %s belongs to another identity at the sign-on provider. Ask an administrator for a reset link, then connect it under Account.", email)
	case ways.Password:
		err = fault.New(fault.Forbidden, "The account %s has a password. Sign in with it once, then connect single sign-on under Account.", email)
	}
	return user, err
}

// ranks orders the roles of the organization and of a project, weakest first.
var ranks = []string{"", string(org.Member), string(org.Auditor), string(org.Viewer), string(org.Editor), string(org.Admin), string(org.Owner)}

func outranks(role, other string) bool { return slices.Index(ranks, role) > slices.Index(ranks, other) }

// rolesFor returns the strongest role that the groups give, by project id; "" is the organization.
func rolesFor(groups []string, mappings []GroupMapping) map[string]string {
	roles := map[string]string{}
	for _, m := range mappings {
		if slices.Contains(groups, m.Group) && outranks(m.Role, roles[m.ProjectID]) {
			roles[m.ProjectID] = m.Role
		}
	}
	return roles
}

// grant gives the wanted roles and takes back those that groups gave before. It never lowers
// a role that a person gave, or else an Admin could demote an Owner with a mapping.
func grant(ctx context.Context, tx *store.Tx, user org.User, before, wanted map[string]string) (map[string]string, error) {
	places, grants := map[string]string{}, map[string]string{}
	maps.Copy(places, before)
	maps.Copy(places, wanted)
	for projectID := range places {
		held, role, err := roleChange(ctx, tx, user, projectID, wanted[projectID])
		if err != nil {
			return nil, err
		}
		if held != before[projectID] && !outranks(role, held) || role == "" && held == "" {
			continue
		}
		if grants[projectID] = role; role == held {
			continue
		}
		if err := setRole(ctx, tx, user, projectID, role); err != nil {
			return nil, err
		}
	}
	return grants, nil
}

// roleChange returns the role that a user holds in a place, and the one that they would get. The last Owner stays.
func roleChange(ctx context.Context, tx *store.Tx, user org.User, projectID, wanted string) (held, role string, err error) {
	if projectID != "" {
		inProject, err := tx.ProjectRole(ctx, projectID, user.ID)
		return string(inProject), wanted, err
	}
	owners, err := tx.Owners(ctx)
	if user.Role == org.Owner && owners <= 1 {
		wanted = string(org.Owner)
	}
	return string(user.Role), cmp.Or(wanted, string(org.Member)), err
}

func setRole(ctx context.Context, tx *store.Tx, user org.User, projectID, role string) error {
	entry := org.AuditEntry{Via: org.ViaServer, Action: "user.update", Subject: user.Email, Detail: cmp.Or(role, "no role") + ", by their groups"}
	if projectID == "" {
		user.Role = org.Role(role)
		return cmp.Or(tx.SaveUser(ctx, user), tx.Audit(ctx, entry))
	}
	project, err := tx.Project(ctx, projectID)
	if err != nil {
		return err
	}
	entry.Action, entry.Project = "member.set", project.Name
	return cmp.Or(tx.SetMember(ctx, projectID, user.ID, org.ProjectRole(role)), tx.Audit(ctx, entry))
}
