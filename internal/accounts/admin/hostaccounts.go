package admin

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"net/url"
	"slices"

	"golang.org/x/oauth2"

	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/hostrepo"
	"flightroom/internal/providers"
	"flightroom/internal/store"
)

// The console's pages for linking, to which refusals and hosts send people.
const (
	HostAccountsPath = hostrepo.AccountsPath
	HostCallbackPath = hostrepo.CallbackPath
)

// HostAccounts lists the accounts that the actor has linked.
func (s *Service) HostAccounts(ctx context.Context, actor org.Actor) ([]org.HostAccount, error) {
	return s.DB.HostAccounts(ctx, actor.ID)
}

// Linkable is a connection on which somebody can link an account.
type Linkable struct {
	Name, URL string
	Provider  org.HostKind
	HasOAuth  bool
	// Account is nil while they have linked none.
	Account *org.HostAccount
}

// Linkables lists the connections that the actor's projects use, and any other on which they have an account.
func (s *Service) Linkables(ctx context.Context, actor org.Actor) (found []Linkable, err error) {
	connections, err := s.DB.Connections(ctx)
	if err != nil {
		return nil, err
	}
	used, err := s.DB.ConnectionIDsOf(ctx, actor.ID)
	if err != nil {
		return nil, err
	}
	accounts, err := s.HostAccounts(ctx, actor)
	for _, c := range connections {
		one := Linkable{Name: c.Name, URL: c.URL, Provider: c.Provider, HasOAuth: c.OAuthClientID != ""}
		if i := slices.IndexFunc(accounts, func(a org.HostAccount) bool { return a.ConnectionID == c.ID }); i >= 0 {
			one.Account = &accounts[i]
		}
		if c.Provider != org.PlainGit && (one.Account != nil || actor.Can(org.Inspect, "") || slices.Contains(used, c.ID)) {
			found = append(found, one)
		}
	}
	return found, err
}

// LinkHostAccount asks the host whose token it is, and links that account to the
// actor. With an email, an administrator links one to that service account instead.
func (s *Service) LinkHostAccount(ctx context.Context, actor org.Actor, email, connection, pasted string) (org.HostAccount, error) {
	user, c, err := s.mayLink(ctx, actor, email, connection)
	if err != nil {
		return org.HostAccount{}, err
	}
	token, err := cleanToken("token", pasted)
	if err != nil {
		return org.HostAccount{}, err
	}
	if token == "" {
		return org.HostAccount{}, fault.New(fault.Invalid, "The token is empty. Make one of your own on %s, and paste it.", c.URL)
	}
	return s.link(ctx, actor, user, c, org.HostAccount{Way: org.ByToken, Token: token})
}

// UnlinkHostAccount undoes LinkHostAccount. It is safe to repeat.
func (s *Service) UnlinkHostAccount(ctx context.Context, actor org.Actor, email, connection string) error {
	user, c, err := s.mayLink(ctx, actor, email, connection)
	if err != nil {
		return err
	}
	return s.DB.Audited(ctx, actor.Did("host_account.unlink", "", user.Email, c.Name), func(ctx context.Context, tx *store.Tx) error {
		return tx.DeleteHostAccount(ctx, user.ID, c.ID)
	})
}

// StartHostSignIn returns where the actor signs in to the host, and a secret that only their browser may keep for FinishHostSignIn.
func (s *Service) StartHostSignIn(ctx context.Context, actor org.Actor, connection string) (address, secret string, err error) {
	_, c, err := s.mayLink(ctx, actor, "", connection)
	if err != nil {
		return "", "", err
	}
	secret = oauth2.GenerateVerifier()
	address, err = s.Remotes.SignInAddress(ctx, c, signInState(actor, c, secret), secret)
	return address, secret, err
}

// FinishHostSignIn links the account with which the actor has signed in. The answer is the query that the host sent them back with.
func (s *Service) FinishHostSignIn(ctx context.Context, actor org.Actor, connection, secret string, answer url.Values) (org.HostAccount, error) {
	stray := fault.New(fault.Invalid, "This sign-in was not started in this browser, or took too long. Start it again.")
	if secret == "" {
		return org.HostAccount{}, stray
	}
	user, c, err := s.mayLink(ctx, actor, "", connection)
	if err != nil {
		return org.HostAccount{}, err
	}
	if subtle.ConstantTimeCompare([]byte(answer.Get("state")), []byte(signInState(actor, c, secret))) != 1 {
		return org.HostAccount{}, stray
	}
	if answer.Get("code") == "" {
		return org.HostAccount{}, fault.New(fault.Invalid, "The host did not allow the link (%s). Nothing was changed.", safetext.Line(answer.Get("error"), 60))
	}
	account, err := s.Remotes.Redeem(ctx, c, answer.Get("code"), secret)
	if err != nil {
		return org.HostAccount{}, err
	}
	return s.link(ctx, actor, user, c, account)
}

// signInState ties a sign-in to the browser, the user and the host that it was started for.
func signInState(actor org.Actor, c org.Connection, secret string) string {
	sum := sha256.Sum256([]byte(actor.ID + "\n" + c.ID + "\n" + c.URL + "\n" + secret))
	return hex.EncodeToString(sum[:])
}

// mayLink returns the user whose link it is, and the connection.
func (s *Service) mayLink(ctx context.Context, actor org.Actor, email, connection string) (org.User, org.Connection, error) {
	user, err := s.linker(ctx, actor, email)
	if err != nil {
		return user, org.Connection{}, err
	}
	c, err := s.DB.ConnectionByName(ctx, safetext.Trim(connection))
	if err == nil && c.Provider == org.PlainGit {
		err = fault.New(fault.Invalid, "%s is a plain git host, which cannot say whose a token is. No account can be linked there.", c.Name)
	}
	return user, c, err
}

func (s *Service) linker(ctx context.Context, actor org.Actor, email string) (org.User, error) {
	if email == "" {
		return actor.User, actor.May(org.OwnAccount, "")
	}
	if err := MayManage(actor); err != nil {
		return org.User{}, err
	}
	user, err := s.DB.UserByEmail(ctx, safetext.Word(email))
	if err != nil {
		return user, err
	}
	if !user.Service {
		return user, fault.New(fault.Forbidden, "Only a service account can be given a host account. People link their own.")
	}
	return user, MayManage(actor, user.Role)
}

func (s *Service) link(ctx context.Context, actor org.Actor, user org.User, c org.Connection, a org.HostAccount) (org.HostAccount, error) {
	who, err := s.Remotes.Identify(ctx, c, a)
	if f, refused := fault.As(err); refused && (f.Reason == providers.ReasonBadToken || f.Reason == providers.ReasonNoAccess) {
		err = fault.New(fault.Invalid, "%s does not accept that token, or does not let it read its own user. Check its scopes, and paste it again.", c.URL).Because(f.Reason)
	}
	if err != nil {
		return org.HostAccount{}, err
	}
	if who.ID == "" || who.Login == "" {
		return org.HostAccount{}, fault.New(fault.Invalid, "%s does not say whose token that is. Use a personal token.", c.URL)
	}
	a.ID = org.NewID()
	a.UserID = user.ID
	a.ConnectionID = c.ID
	a.Connection = c.Name
	a.Origin = originOf(c)
	a.HostID = who.ID
	a.Login = who.Login
	a.CreatedAt = store.Now()
	return a, s.DB.WriteUsers(ctx, func(ctx context.Context, tx *store.Tx) error {
		// They may have been disabled while the host was asked.
		now, err := tx.User(ctx, user.ID)
		if err != nil {
			return err
		}
		if now.Disabled {
			return fault.New(fault.Forbidden, "The account %s is disabled.", now.Email)
		}
		if err := tx.SaveHostAccount(ctx, a); err != nil {
			return err
		}
		return tx.Audit(ctx, actor.Did("host_account.link", "", user.Email, a.Login+" on "+c.Name+", by "+string(a.Way)))
	})
}
