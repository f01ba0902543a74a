package commands

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/spf13/cobra"

	"flightroom/internal/accounts/auth"
	"flightroom/internal/domain/org"
	"flightroom/internal/frontend/cli"
	"flightroom/internal/server"
)

// announceFirstRun gives out the link that creates the Owner, if there is none.
// It ignores the log level, since nobody can get in without the link.
func (p process) announceFirstRun(ctx context.Context, s *server.Server) {
	switch link, err := s.SignIns.FirstRunLink(ctx); {
	case err != nil:
		p.logger(slog.LevelInfo).Error("first_run_link_failed", "error", err)
	case link == "":
	case cli.IsTerminal(p.Err):
		fmt.Fprintf(p.Err, "\nOpen this link to create the Owner. It works once, within a day.\n\n  %s\n\n", link)
	default:
		p.logger(slog.LevelInfo).Info("first_run", "link", link)
	}
}

func (p process) resetPassword() *cobra.Command {
	var email string
	cmd := p.offline("reset-password", "Print a one-time link with which a user sets their password", func(ctx context.Context, o *server.Offline) error {
		link, err := auth.NewSignIns(o.DB, o.Config.URL(o.Config.Listen)).PasswordLink(ctx, org.Operator(), email)
		if err == nil {
			fmt.Fprintln(p.Out, link.URL)
		}
		return err
	})
	required(cmd, &email, "email", "whose password it is")
	return cmd
}

func (p process) signIn() *cobra.Command {
	var email string
	cmd := p.offline("sign-in", "Print a one-time link that signs a user in, even with passwords turned off", func(ctx context.Context, o *server.Offline) error {
		link, err := auth.NewSignIns(o.DB, o.Config.URL(o.Config.Listen)).SignInLink(ctx, email, "/")
		if err == nil {
			fmt.Fprintln(p.Out, link)
		}
		return err
	})
	required(cmd, &email, "email", "whom it signs in")
	return cmd
}
