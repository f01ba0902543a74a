package commands

import (
	"log/slog"

	"github.com/spf13/cobra"

	"flightroom/internal/frontend/cli"
	"flightroom/internal/server"
	"flightroom/internal/server/config"
)

func (p process) doctor() *cobra.Command {
	var verbose bool
	cmd := &cobra.Command{
		Use: "doctor", Short: "Try the database, the clone folder, every connection and every AI", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (failed error) {
			c, err := config.Load(p.Environ)
			if err != nil {
				return err
			}
			log := slog.New(slog.DiscardHandler)
			if verbose {
				log = p.logger(slog.LevelInfo)
			}
			for step, err := range server.Diagnose(cmd.Context(), c, log) {
				if err == nil {
					p.Say(p.Out, cli.Green, "ok    %s", step)
					continue
				}
				failed = cli.ErrShown
				p.Say(p.Out, cli.Red, "FAIL  %s: %v", step, err)
			}
			return failed
		},
	}
	cmd.Flags().BoolVar(&verbose, "verbose", false, "also print the log, with what AI providers said")
	return cmd
}
