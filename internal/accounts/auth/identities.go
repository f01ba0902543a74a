package auth

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"flightroom/internal/accounts/admin"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/limits"
	"flightroom/internal/store"
)

// person is who a provider has signed in. Only issuer and subject name them for good.
type person struct {
	issuer, subject string
	name            string
	address         address
	groups          []string
}

// Arrival says in whose browser a single sign-on ends.
type Arrival struct {
	// Present is who is signed in there already, if anybody.
	Present org.User
	// Connecting is the id of the user who began it by pressing Connect, if anybody did.
	Connecting string
}

// admit finds or creates a person's account, brings its roles in line with their groups, and signs them in.
func (s *SignIns) admit(ctx context.Context, p person, arrival Arrival) (Session, error) {
	var (
		user    org.User
		session Session
	)
	err := s.db.WriteUsers(ctx, func(ctx context.Context, tx *store.Tx) error {
		mappings, err := tx.GroupMappings(ctx)
		if err != nil {
			return err
		}
		roles := rolesFor(p.groups, mappings)
		if user, err = s.accountFor(ctx, tx, p, arrival, roles); err != nil {
			return err
		}
		if roles.Organization == org.Owner && user.Role != org.Owner {
			if err := claimAfresh(ctx, tx, p, &user); err != nil {
				return err
			}
		}
		if err := tie(ctx, tx, p, user); err != nil {
			return err
		}
		if err := admin.SetGroupRoles(ctx, tx, &user, roles, "their groups say"); err != nil {
			return err
		}
		session, err = begin(ctx, tx, user, bySSO)
		return err
	})
	if refusal, ok := fault.As(err); ok {
		return Session{}, s.refuse(ctx, user, refusal.Message, refusal)
	}
	return session, err
}

func (s *SignIns) accountFor(ctx context.Context, tx *store.Tx, p person, arrival Arrival, roles admin.GroupRoles) (org.User, error) {
	known, err := tx.Identity(ctx, p.issuer, p.subject)
	switch present := arrival.Present; {
	case err != nil:
		return org.User{}, err
	case known.UserID != "" && present.ID != "" && known.UserID != present.ID:
		return present, fault.New(fault.Forbidden, "The sign-on provider has signed you in as somebody who has another account here, so nothing was connected. "+
			"Sign out at the provider and try again, or sign out here to use that other account.")
	case known.UserID != "":
		return tx.User(ctx, known.UserID)
	case present.ID != "":
		return connect(ctx, tx, p, arrival)
	}
	if err := p.address.check(); err != nil {
		return org.User{}, err
	}
	user, err := tx.UserByEmail(ctx, p.address.email)
	if fault.Is(err, fault.NotFound) {
		return enrol(ctx, tx, p, roles)
	}
	if err != nil {
		return org.User{}, err
	}
	return user, s.mayClaim(ctx, tx, user)
}

// connect returns the account of whoever is signed in, if the person may be tied
// to it. Any site can send a browser to the provider, so an address that nobody
// vouches for is enough only after a press of Connect.
func connect(ctx context.Context, tx *store.Tx, p person, arrival Arrival) (org.User, error) {
	user, err := tx.User(ctx, arrival.Present.ID)
	switch {
	case err != nil:
		return org.User{}, err
	case user.Role != arrival.Present.Role:
		return user, fault.New(fault.Unauthenticated, "Your role has just changed. Sign in again.")
	case p.address.email != "" && p.address.email != user.Email:
		return user, fault.New(fault.Forbidden, "The sign-on provider has signed you in as %s, and this account is %s, so nothing was connected. "+
			"Sign out at the provider and try again, or ask an administrator to correct your address here.", p.address.email, user.Email)
	case arrival.Connecting != user.ID:
		return user, p.address.check()
	}
	return user, nil
}

// mayClaim lets an address claim only an account that nobody can sign in to.
// Addresses get reassigned, and must not open what their last holder had.
func (s *SignIns) mayClaim(ctx context.Context, tx *store.Tx, user org.User) error {
	ways, err := waysOf(ctx, tx.Queries, user.ID)
	switch {
	case err != nil:
		return err
	case ways.Identity != nil:
		return fault.New(fault.Forbidden, "The account %s belongs to another identity at the sign-on provider. If it is yours, ask an administrator to end all access to it, and sign in again.", user.Email)
	case ways.Password && s.SSOOnly:
		return fault.New(fault.Forbidden, "The account %s has a password, and was never connected. Ask an administrator to end all access to it, and sign in again.", user.Email)
	case ways.Password:
		return fault.New(fault.Forbidden, "The account %s has a password. Sign in with it once, then connect single sign-on under Account.", user.Email)
	}
	return nil
}

// enrol makes an account for somebody whose groups give a role.
func enrol(ctx context.Context, tx *store.Tx, p person, roles admin.GroupRoles) (org.User, error) {
	email := p.address.email
	if roles.Organization == "" && len(roles.Projects) == 0 {
		return org.User{}, fault.New(fault.Forbidden, "%s has no account here, and is in no group that gives one. Ask an administrator to add you. %s", email, describeGroups(p.groups))
	}
	removed, err := tx.WasRemoved(ctx, email, p.issuer, p.subject)
	if err != nil {
		return org.User{}, err
	}
	if removed {
		return org.User{}, fault.New(fault.Forbidden, "Your access here was removed, and a group does not bring it back. Ask an administrator to add %s.", email)
	}
	user := admin.NewUser(email, cmp.Or(safetext.Line(p.name, limits.NameCharacters), email), org.Member)
	if err := tx.SaveUser(ctx, &user); err != nil {
		return org.User{}, err
	}
	return user, tx.Audit(ctx, inConsole(user).Did("user.create", "", email, "by single sign-on"))
}

// describeGroups shows how the provider spells groups, since a mapping must match exactly.
func describeGroups(groups []string) string {
	if len(groups) == 0 {
		return "The provider named no groups."
	}
	return "The provider named these groups: " + safetext.Line(strings.Join(groups, ", "), limits.ProviderWords)
}

// claimAfresh is for somebody whose groups are about to make them an Owner. If an
// Admin may have chosen the account's identity, it ends with all else, and the
// person gets in only as a newcomer would: by an address that is vouched for.
func claimAfresh(ctx context.Context, tx *store.Tx, p person, user *org.User) error {
	held, err := tx.AdminMayHold(ctx, user.ID)
	if err != nil || !held {
		return err
	}
	if p.address.check() != nil || p.address.email != user.Email {
		return fault.New(fault.Forbidden, "Your groups make you an Owner, but an Admin let you into this account and the provider does not vouch for its address. "+
			"Ask an Owner for a reset link, then connect single sign-on again.")
	}
	return admin.EndAccess(ctx, tx, user)
}

// tie makes the person the user's identity, and notes that it was used.
func tie(ctx context.Context, tx *store.Tx, p person, user org.User) error {
	former, err := tx.IdentityOf(ctx, user.ID)
	if err != nil {
		return err
	}
	if err := tx.SaveIdentity(ctx, store.Identity{UserID: user.ID, Issuer: p.issuer, Subject: p.subject, UsedAt: store.Now()}); err != nil {
		return err
	}
	if former.Issuer == p.issuer && former.Subject == p.subject {
		return nil
	}
	// An invitation that was never needed must not stay a way in.
	if err := tx.DeletePasses(ctx, user.ID, store.PasswordPass); err != nil {
		return err
	}
	return tx.Audit(ctx, inConsole(user).Did("user.connect", "", user.Email, p.issuer+" "+safetext.Line(p.subject, limits.GroupCharacters)))
}

// rolesFor returns the highest roles that the groups give.
func rolesFor(groups []string, mappings []GroupMapping) admin.GroupRoles {
	roles := admin.GroupRoles{Projects: map[string]org.ProjectRole{}}
	for _, m := range mappings {
		switch {
		case !slices.Contains(groups, m.Group):
		case m.ProjectID == "":
			roles.Organization = roles.Organization.OrHigher(org.Role(m.Role))
		default:
			roles.Projects[m.ProjectID] = roles.Projects[m.ProjectID].OrHigher(org.ProjectRole(m.Role))
		}
	}
	return roles
}
