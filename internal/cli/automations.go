package cli

import (
	"context"
	"errors"
	"net/url"
	"time"

	"github.com/spf13/cobra"

	"flightroom/internal/api"
	"flightroom/internal/automation"
	"flightroom/internal/client"
	"flightroom/internal/plain"
)

func (p Process) automations() *cobra.Command {
	var project string
	cmd := p.remote("automations [run|pause|resume NAME]", "List a project's automations, or act on one", cobra.MaximumNArgs(2), func(ctx context.Context, s *session, args []string) error {
		path, err := s.projectPath(ctx, project)
		if err != nil {
			return err
		}
		if path += "/automations"; len(args) == 0 {
			list, err := client.Call[api.List[automation.Automation]](ctx, s.api, "GET "+path, nil)
			return s.printAutomations(list, err, list.Items...)
		}
		action, err := plain.OneOf("action", args[0], "run", "pause", "resume")
		if err != nil || len(args) < 2 {
			return errors.New("give run, pause or resume, and the automation's name")
		}
		route := "POST " + path + "/" + url.PathEscape(args[1]) + "/" + action
		if action == "run" {
			return s.start(ctx, route, nil, false)
		}
		changed, err := client.Call[automation.Automation](ctx, s.api, route, nil)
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
		return s.printJSON(answer)
	case len(automations) == 0:
		s.say(s.Err, normal, "No automations.")
	}
	for _, a := range automations {
		status := "next at " + a.NextAt.Local().Format(time.DateTime)
		if a.Paused {
			status = plain.Trim("paused. " + a.PausedReason)
		}
		s.say(s.Out, normal, "%s: %s (%s), %s", a.Name, a.Schedule, a.TimeZone, status)
	}
	return nil
}
