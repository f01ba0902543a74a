package commands

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/spf13/cobra"

	"flightroom/internal/domain/safetext"
	"flightroom/internal/server"
	"flightroom/internal/server/config"
)

func (p process) rotateKey() *cobra.Command {
	return p.offline("rotate-key", "Seal the stored credentials with a new secret key", func(ctx context.Context, o *server.Offline) error {
		count, err := o.RotateKey(ctx)
		if err != nil {
			return err
		}
		fmt.Fprintf(p.Out, "The stored credentials (%d) are sealed with the new key.\n", count)
		if o.Config.SecretKey == "" {
			fmt.Fprintf(p.Out, "It is in %s. Copy it to where you keep the old one.\n", server.KeyPlace(o.Config))
		} else {
			fmt.Fprintln(p.Out, "Now make it FLIGHTROOM_SECRET_KEY on every server, remove FLIGHTROOM_NEW_SECRET_KEY, and restart them.")
		}
		fmt.Fprintln(p.Out, "Earlier backups still need the old key, so take a new one.")
		return nil
	})
}

func (p process) forgetSecrets() *cobra.Command {
	return &cobra.Command{
		Use: "forget-secrets", Short: "After a lost key, drop the stored credentials and keep everything else", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			c, err := config.Load(p.Environ)
			if err != nil {
				return err
			}
			forgotten, err := server.ForgetSecrets(cmd.Context(), c, p.logger(slog.LevelWarn))
			if err != nil {
				return err
			}
			fmt.Fprintf(p.Out, "The database now opens with the key in %s. Keep a copy of it.\n", server.KeyPlace(c))
			if len(forgotten) > 0 {
				fmt.Fprintln(p.Out, "Start the server, and enter these again:")
			}
			for _, credential := range forgotten {
				fmt.Fprintln(p.Out, "  "+safetext.Visible(credential))
			}
			return nil
		},
	}
}

func (p process) copyDatabase() *cobra.Command {
	return &cobra.Command{
		Use: "copy-database URL", Short: "Copy the SQLite database into an empty PostgreSQL, and check the copy", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			c, err := config.Load(p.Environ)
			if err != nil {
				return err
			}
			copied, err := server.CopyDatabase(cmd.Context(), c, safetext.Trim(args[0]), p.logger(slog.LevelWarn))
			if err != nil {
				return err
			}
			fmt.Fprintf(p.Out, "Copied %d rows in %d tables, and checked every one. Background tasks carried over: %d.\n", copied.Rows, copied.Tables, copied.Tasks)
			fmt.Fprintf(p.Out, "Start the server with DATABASE_URL set to that address, and FLIGHTROOM_SECRET_KEY set to the key in %s.\n", server.KeyPlace(c))
			fmt.Fprintln(p.Out, "Stop any server that still runs on SQLite: what it does from now on is not in the copy.")
			return nil
		},
	}
}
