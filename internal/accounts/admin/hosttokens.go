package admin

import (
	"context"

	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/providers"
	"flightroom/internal/providers/hosts"
)

// A plain git connection cannot ask whether a branch is protected. Whoever
// pastes a token into one accepts that. An operator's FLIGHTROOM_HOST_TOKENS is
// different: administrators never see it, and must not turn its checks off.

// borrowsToken reports whether a plain git connection would use the operator's token.
func (s *Service) borrowsToken(c org.Connection) bool {
	return c.Provider == org.PlainGit && c.Token == "" && s.Remotes.Account(c).Token != ""
}

func refuseBorrowing(c org.Connection, kind org.HostKind) error {
	return fault.New(fault.Invalid, "%s is a %s host. Its token in FLIGHTROOM_HOST_TOKENS is not used through the provider git, which cannot check for a protected branch. "+
		"Connect it with the provider %[2]s, or give the connection a token of its own.", c.URL, kind)
}

// checkBorrowing refuses to lend the token of a host that another connection knows to have an API. It makes no network call.
func (s *Service) checkBorrowing(ctx context.Context, c org.Connection) error {
	if !s.borrowsToken(c) {
		return nil
	}
	others, err := s.DB.Connections(ctx)
	if err != nil {
		return err
	}
	for _, other := range others {
		if other.Provider != org.PlainGit && originOf(other) == originOf(c) {
			return refuseBorrowing(c, other.Provider)
		}
	}
	return nil
}

func originOf(c org.Connection) string {
	address, _ := providers.ParseAddress(c.URL) // it was cleaned before it was stored
	return address.Origin
}

// probeBorrowing is checkBorrowing, and then asks the host itself whether it has one of the APIs.
func (s *Service) probeBorrowing(ctx context.Context, c org.Connection) error {
	if err := s.checkBorrowing(ctx, c); err != nil || !s.borrowsToken(c) {
		return err
	}
	for _, kind := range providers.Kinds() {
		account := s.Remotes.Account(c)
		account.Kind = kind
		if s.listsRepositories(ctx, account) {
			return refuseBorrowing(c, kind)
		}
	}
	return ctx.Err()
}

func (s *Service) listsRepositories(ctx context.Context, account providers.Account) bool {
	var err error
	if account.URL, err = providers.CleanHostURL(account.Kind, account.URL); err != nil {
		return false
	}
	host, err := hosts.Open(account, s.Client)
	if err != nil {
		return false
	}
	found, _, err := host.Repositories(ctx, "")
	return err == nil && len(found) > 0
}
