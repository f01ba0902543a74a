package commands

import (
	"github.com/spf13/cobra"

	"flightroom/internal/memory"
	"flightroom/internal/server"
	"flightroom/internal/server/config"
)

func (p process) serve() *cobra.Command {
	return &cobra.Command{
		Use: "serve", Short: "Run the console, the API and the job workers", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			c, err := config.Load(p.Environ)
			if err != nil {
				return err
			}
			s, err := server.New(cmd.Context(), c, p.logger(c.LogLevel))
			if err != nil {
				return err
			}
			go memory.Collect(cmd.Context())
			p.announceFirstRun(cmd.Context(), s)
			return s.Run(cmd.Context())
		},
	}
}
