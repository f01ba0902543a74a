package hostrepo

import (
	"context"
	"errors"
	"strings"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/policy"
	"flightroom/internal/providers"
	"flightroom/internal/providers/hosts"
)

// AccountsPath is the console's page on which people link their accounts.
const AccountsPath = "/account/hosts"

var errNotLinked = errors.New("the user has linked no account")

func accountOf(c org.Connection, a org.HostAccount) providers.Account {
	return providers.Account{Kind: c.Provider, URL: c.URL, Token: string(a.Token), FromOAuth: a.Way == org.ByOAuth}
}

// Identify asks a connection's host whose token it is that somebody wants to link. The connection must have an API.
func (rs *Remotes) Identify(ctx context.Context, c org.Connection, a org.HostAccount) (providers.Identity, error) {
	host, err := hosts.Open(accountOf(c, a), rs.client)
	if err != nil {
		return providers.Identity{}, err
	}
	return host.(providers.Forge).Identify(ctx)
}

// as returns the repository under a person's own account, or errNotLinked.
func (r *Remote) as(ctx context.Context, person change.Person) (*Remote, error) {
	rs := r.remotes
	key := r.ConnectionID + " " + person.ID
	account, err := rs.db.HostAccount(ctx, person.ID, r.ConnectionID)
	if fault.Is(err, fault.NotFound) || err == nil && account.Origin != r.Origin() {
		rs.mu.Lock()
		defer rs.mu.Unlock()
		delete(rs.hosts, key)
		return nil, errNotLinked
	}
	if err != nil {
		return nil, err
	}
	account, err = rs.renewed(ctx, r.connection, account)
	if err != nil {
		return nil, r.forPerson(person, err)
	}
	own := *r
	own.login = account.Login
	own.health = nil // how one person's token fares says nothing of the connection
	own.Host, err = rs.open(key, accountOf(r.connection, account), rs.client)
	own.Forge, _ = own.Host.(providers.Forge)
	return &own, err
}

// Reword keeps a failure from blaming the connection if the repository is open under the person's own account.
func (r *Remote) Reword(person change.Person, err error) error {
	if r.login == "" {
		return err
	}
	return r.forPerson(person, err)
}

func (r *Remote) forPerson(person change.Person, err error) error {
	f, ok := fault.As(err)
	if !ok {
		return err
	}
	if f.Reason == providers.ReasonBadToken {
		return r.needsLink(fault.ReasonLinkLapsed, "The host of %s no longer accepts the account that %s has linked. It has to be linked again.", r.Name, person.Email)
	}
	reworded := *f
	reworded.Message = strings.ReplaceAll(f.Message, "connection's token", "linked account's token")
	return &reworded
}

func (r *Remote) needsLink(reason, format string, args ...any) *fault.Error {
	refusal := fault.New(fault.HostAccountNeeded, format, args...).Because(reason)
	refusal.URL = r.remotes.PublicURL + AccountsPath
	return refusal
}

// NeedWrite fails unless a person may ask and decide in the repositories as far as their hosts are concerned:
// a linked account must be able to write there, and policy may demand a link. It asks the hosts afresh.
func (rs *Remotes) NeedWrite(ctx context.Context, person change.Person, rules policy.Effective, targets []*change.Target) error {
	linked, err := rs.db.HostAccounts(ctx, person.ID)
	if err != nil || len(linked) == 0 && !rules.RequireHostAccount {
		return err
	}
	for _, t := range targets {
		repository, err := rs.Of(ctx, *t)
		if IsRemoved(err) {
			continue // nothing can be written there, and its proposal must still be discarded
		}
		if err != nil {
			return err
		}
		if err := repository.needWrite(ctx, person, rules); err != nil {
			return err
		}
	}
	return nil
}

func (r *Remote) needWrite(ctx context.Context, person change.Person, rules policy.Effective) error {
	_, err := r.asWriter(ctx, person)
	switch {
	case !errors.Is(err, errNotLinked):
		return err
	case !rules.RequireHostAccount:
		return nil
	case !r.HasAPI():
		return fault.New(fault.BlockedByPolicy, "Policy wants a linked host account, and %s is on a plain git host, where none can be linked.", r.Name).Because("require_host_account")
	}
	return r.needsLink(fault.ReasonNotLinked, "Policy wants people to use their own rights on the host. %s has to link an account for the connection %s first.", person.Email, r.connection.Name)
}

// asWriter is as, and fails with fault.Forbidden if the account may not write to the repository.
func (r *Remote) asWriter(ctx context.Context, person change.Person) (*Remote, error) {
	own, err := r.as(ctx, person)
	if err != nil {
		return nil, err
	}
	may, err := own.Forge.MayWrite(ctx, r.URL)
	if err != nil {
		return nil, r.forPerson(person, err)
	}
	if !may {
		return nil, fault.New(fault.Forbidden, "The host account %s, which %s has linked, may not write to %s. Get write access on the host, or link a token that reaches the repository.",
			own.login, person.Email, r.Name).Because(ReasonNoWrite)
	}
	return own, nil
}

// ReasonNoWrite narrows fault.Forbidden to a right that somebody lacks on the host.
const ReasonNoWrite = "no_write_access"
