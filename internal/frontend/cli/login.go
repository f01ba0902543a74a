package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"time"

	"github.com/spf13/cobra"

	"flightroom/internal/accounts/auth"
	"flightroom/internal/domain/fault"
	"flightroom/internal/frontend/api"
	"flightroom/internal/limits"
)

func (p Process) login() *cobra.Command {
	return p.local("login [ADDRESS]", "Sign in through the browser, and store a token", cobra.MaximumNArgs(1), func(ctx context.Context, s *session, args []string) error {
		if p.credentialsFile() == "" {
			return errors.New("there is no home folder to keep a token in; set XDG_CONFIG_HOME, or use FLIGHTROOM_TOKEN")
		}
		stored, err := s.chooseServer(args)
		if err != nil {
			return err
		}
		issued, err := s.awaitLogin(ctx)
		if err != nil {
			return err
		}
		// An earlier token is left to expire, as revoking it would end those that it has made.
		stored.Current = s.api.URL
		stored.Servers[s.api.URL] = credential{ID: issued.ID, User: issued.User, Token: issued.Secret}
		if err := p.saveCredentials(stored); err != nil {
			return fmt.Errorf("store the token: %w", err)
		}
		return s.printLogin(issued)
	})
}

// chooseServer connects, with no token, to the server that is named or meant.
func (s *session) chooseServer(args []string) (credentials, error) {
	stored, err := s.loadCredentials()
	if err != nil {
		return stored, err
	}
	s.api, err = s.clientOf(cmp.Or(cmp.Or(args...), s.server(stored)), "")
	return stored, err
}

// awaitLogin prints the address and leaves opening it to the user, so it works over SSH too.
func (s *session) awaitLogin(ctx context.Context) (auth.Issued, error) {
	secret, challenge := auth.NewLogin()
	// A wrong address should fail before anybody is sent there.
	if issued, err := s.api.CollectLogin(ctx, secret); !notAllowedYet(err) {
		return issued, err
	}
	machine, _ := os.Hostname() // it only labels the token
	query := url.Values{"name": {"Command line on " + cmp.Or(machine, "a computer")}}
	s.Say(s.Err, Normal, "Open this address in a browser, and check that the page shows %s:\n\n  %s?%s\n", challenge.Code(), s.api.URL+auth.LoginPath+string(challenge), query.Encode())
	for deadline := time.Now().Add(limits.LoginLife); time.Now().Before(deadline); {
		pause(ctx, time.Second)
		issued, err := s.api.CollectLogin(ctx, secret)
		_, refused := errors.AsType[*api.Problem](err)
		if err == nil || ctx.Err() != nil || refused && !notAllowedYet(err) {
			return issued, err
		}
	}
	return auth.Issued{}, fmt.Errorf("nobody allowed this within %.0f minutes; run flightroom login again", limits.LoginLife.Minutes())
}

func notAllowedYet(err error) bool {
	problem, refused := errors.AsType[*api.Problem](err)
	return refused && problem.Reason == auth.ReasonNotAllowedYet
}

func (s *session) printLogin(issued auth.Issued) error {
	if s.Getenv("FLIGHTROOM_TOKEN") != "" {
		s.Say(s.Err, Yellow, "FLIGHTROOM_TOKEN is set, and is used in place of the stored token until you unset it.")
	}
	if s.json {
		return s.PrintJSON(issued.Token)
	}
	life := "never expires"
	if !issued.ExpiresAt.IsZero() {
		life = "expires on " + issued.ExpiresAt.Local().Format(time.DateOnly)
	}
	s.Say(s.Out, Green, "Signed in to %s as %s.", s.api.URL, issued.User)
	s.Say(s.Out, Faint, "The token is in %s, and %s.", s.credentialsFile(), life)
	return nil
}

// revoke has a stored token end itself. One that has ended already is no failure.
func (s *session) revoke(ctx context.Context, stored credential) error {
	holder := *s.api
	holder.Token = stored.Token
	err := holder.RevokeToken(ctx, stored.ID)
	if problem, refused := errors.AsType[*api.Problem](err); refused && problem.Code == fault.Unauthenticated {
		return nil
	}
	return err
}

func (p Process) logout() *cobra.Command {
	return p.local("logout [ADDRESS]", "Revoke and forget the token that login stored", cobra.MaximumNArgs(1), func(ctx context.Context, s *session, args []string) error {
		stored, err := s.chooseServer(args)
		if err != nil {
			return err
		}
		ours, signedIn := stored.Servers[s.api.URL]
		if !signedIn {
			return fmt.Errorf("no token is stored for %s", s.api.URL)
		}
		delete(stored.Servers, s.api.URL)
		if err := p.saveCredentials(stored); err != nil {
			return err
		}
		if err := s.revoke(ctx, ours); err != nil {
			return fmt.Errorf("the token is forgotten here, but still valid; revoke it in the console: %w", err)
		}
		s.Say(s.Err, Normal, "Signed out of %s.", s.api.URL)
		return nil
	})
}
