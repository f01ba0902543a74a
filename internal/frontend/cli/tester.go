package cli

import (
	"context"

	"flightroom/internal/accounts/admin"
	"flightroom/internal/frontend/api"
)

func (s *session) testPath(ctx context.Context, q admin.PathQuery) error {
	verdict, err := s.api.TestPath(ctx, q)
	if err != nil {
		return err
	}
	if s.json {
		return s.PrintJSON(verdict)
	}
	s.sayVerdict(verdict)
	if verdict.AsFolder != nil {
		s.Say(s.Out, Faint, "If it is a folder:")
		s.sayVerdict(*verdict.AsFolder)
	}
	if verdict.LookedInto == "" {
		s.Say(s.Err, Faint, "No repository was looked into. Its links and ignore rules can make this stricter.")
	}
	return nil
}

func (s *session) sayVerdict(verdict admin.PathVerdict) {
	s.Say(s.Out, Normal, "read: %s  %s", verdict.Read.Action, verdict.Read.Reason)
	s.Say(s.Out, Normal, "edit: %s  %s", verdict.Edit.Action, verdict.Edit.Reason)
	for _, e := range verdict.Exceptions {
		s.Say(s.Out, Normal, "but to %s %s: %s  %s", e.Access, e.Example, e.Action, e.Reason)
	}
}

func (p Process) tryRules(ctx context.Context, s *session, project, file string) error {
	rules, err := p.readInput(ctx, file)
	if err != nil {
		return err
	}
	all := api.List[admin.TrialHit]{Items: []admin.TrialHit{}}
	for cursor := new(""); cursor != nil; {
		page, err := s.api.TryRules(ctx, project, rules, *cursor)
		if err != nil {
			return err
		}
		all.Items = append(all.Items, page.Items...)
		cursor = page.Next
	}
	if s.json {
		return s.PrintJSON(all)
	}
	for _, hit := range all.Items {
		s.Say(s.Out, Normal, "%s  %s %s  %s: %s  (line %d)", hit.Job, hit.Verdict, hit.Access, hit.Repository, hit.Path, hit.Line)
	}
	if len(all.Items) == 0 {
		s.Say(s.Err, Faint, "These rules would have stopped no past job.")
	}
	return nil
}
