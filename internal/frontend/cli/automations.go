package cli

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"flightroom/internal/domain/safetext"
	"flightroom/internal/jobs/automation"
)

func (p Process) automations() *cobra.Command {
	var project string
	cmd := p.remote("automations [run|pause|resume NAME]", "List a project's automations, or act on one", cobra.MaximumNArgs(2), func(ctx context.Context, s *session, args []string) error {
		project, err := s.project(ctx, project)
		if err != nil {
			return err
		}
		if len(args) == 0 {
			list, err := s.api.Automations(ctx, project)
			return s.printAutomations(list, err, list.Items...)
		}
		action, err := safetext.OneOf("action", args[0], "run", "pause", "resume")
		if err != nil || len(args) < 2 {
			return errors.New("give run, pause or resume, and the automation's name")
		}
		if action == "run" {
			return s.watching(ctx, false)(s.api.RunAutomation(ctx, project, args[1]))
		}
		changed, err := s.api.PauseAutomation(ctx, project, args[1], action == "pause")
		return s.printAutomations(changed, err, changed)
	})
	projectFlag(cmd, &project)
	return cmd
}

func (s *session) printAutomations(answer any, err error, automations ...automation.Automation) error {
	switch {
	case err != nil:
		return err
	case s.json:
		return s.PrintJSON(answer)
	case len(automations) == 0:
		s.Say(s.Err, Normal, "No automations.")
	}
	for _, a := range automations {
		status := "next at " + a.NextAt.Local().Format(time.DateTime)
		if a.Paused {
			status = safetext.Trim("paused. " + a.PausedReason)
		}
		s.Say(s.Out, Normal, "%s: %s (%s), %s", a.Name, a.Schedule, a.TimeZone, status)
	}
	return nil
}
