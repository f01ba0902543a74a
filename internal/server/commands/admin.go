package commands

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strconv"

	"github.com/spf13/cobra"

	"flightroom/internal/accounts/admin"
	"flightroom/internal/accounts/auth"
	"flightroom/internal/domain/org"
	"flightroom/internal/server"
	"flightroom/internal/server/config"
)

func (p process) admin() *cobra.Command {
	cmd := &cobra.Command{Use: "admin", Short: "Work on the server's database, whether it runs or not", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	cmd.AddCommand(p.createUser(), p.createToken(), p.resetPassword(), p.signIn(), p.backup(), p.rotateKey(), p.forgetSecrets(), p.copyDatabase())
	return cmd
}

// offline makes a command that works on the server's database.
func (p process) offline(use, short string, run func(context.Context, *server.Offline) error) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error {
		c, err := config.Load(p.Environ)
		if err != nil {
			return err
		}
		o, err := server.OpenOffline(cmd.Context(), c, p.logger(slog.LevelWarn))
		if errors.Is(err, server.ErrNoDatabase) {
			return fmt.Errorf("%w. On a new installation, start the server first, or run admin create-user with --new-database", err)
		}
		if err != nil {
			return err
		}
		defer o.DB.Close()
		return run(cmd.Context(), o)
	}}
}

func required(cmd *cobra.Command, target *string, name, usage string) {
	cmd.Flags().StringVar(target, name, "", usage)
	_ = cmd.MarkFlagRequired(name) // it was just added
}

func (p process) createUser() *cobra.Command {
	var email, name, role string
	cmd := p.offline("create-user", "Add a user", func(ctx context.Context, o *server.Offline) error {
		user, err := o.Admin.CreateUser(ctx, org.Operator(), admin.UserFields{Email: &email, Name: &name, Role: new(org.Role(role))})
		if err == nil {
			fmt.Fprintf(p.Out, "Added %s as %s.\n", user.Email, user.Role)
		}
		return err
	})
	required(cmd, &email, "email", "their email address")
	required(cmd, &name, "name", "their name, as commits will show it")
	cmd.Flags().StringVar(&role, "role", string(org.Member), "owner, admin, auditor or member")
	newDatabase := cmd.Flags().Bool("new-database", false, "create the database if no server has run yet")
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		if !*newDatabase {
			return nil
		}
		return p.createDatabase(cmd.Context())
	}
	return cmd
}

func (p process) createDatabase(ctx context.Context) error {
	c, err := config.Load(p.Environ)
	if err != nil {
		return err
	}
	db, err := server.OpenDatabase(ctx, c, p.logger(slog.LevelWarn))
	if err != nil {
		return err
	}
	return db.Close()
}

func (p process) createToken() *cobra.Command {
	var email, name, scope string
	var mcpOnly bool
	var days *int
	cmd := p.offline("create-token", "Print a new API token, and nothing else", func(ctx context.Context, o *server.Offline) error {
		token, err := auth.Tokens{DB: o.DB}.CreateFor(ctx, email, auth.NewToken{Name: name, Scope: org.Scope(scope), MCPOnly: mcpOnly, ExpiresInDays: days})
		if err == nil {
			fmt.Fprintln(p.Out, token.Secret)
		}
		return err
	})
	required(cmd, &email, "email", "whose token it is")
	cmd.Flags().StringVar(&name, "name", "Command line", "what it is for")
	cmd.Flags().StringVar(&scope, "scope", string(org.ScopeFull), "read, propose or full")
	cmd.Flags().Func("expires-in-days", "90 by default, or the organization's longest life if that is less; 0 for never", func(typed string) error {
		parsed, err := strconv.Atoi(typed)
		days = &parsed
		return err
	})
	cmd.Flags().BoolVar(&mcpOnly, "mcp-only", false, "for an MCP client: the REST API refuses it")
	return cmd
}
