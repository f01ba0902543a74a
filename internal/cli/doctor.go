package cli

import (
	"log/slog"

	"github.com/spf13/cobra"

	"flightroom/internal/config"
	"flightroom/internal/server"
)

func (p Process) doctor() *cobra.Command {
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
					p.say(p.Out, green, "ok    %s", step)
					continue
				}
				failed = errShown
				p.say(p.Out, red, "FAIL  %s: %v", step, err)
			}
			return failed
		},
	}
	cmd.Flags().BoolVar(&verbose, "verbose", false, "also print the log, with what AI providers said")
	return cmd
}
