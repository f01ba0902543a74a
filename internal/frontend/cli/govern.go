package cli

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"flightroom/internal/accounts/admin"
	"flightroom/internal/domain/policy"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/frontend/api"
)

func (p Process) pause(paused bool) *cobra.Command {
	use, short, done := "resume", "Lift the pause", "AI work may go on."
	if paused {
		use = "pause"
		short = "Stop all running jobs and refuse new ones"
		done = "All AI work is paused."
	}
	return p.remote(use, short, cobra.NoArgs, func(ctx context.Context, s *session, _ []string) error {
		state, err := s.api.SetPaused(ctx, paused)
		if err != nil {
			return err
		}
		if s.json {
			return s.PrintJSON(state)
		}
		s.Say(s.Out, Normal, "%s", done)
		return nil
	})
}

func (p Process) policy() *cobra.Command {
	var (
		project, rules, test string
		repository, trial    string
		mine, organization   bool
	)
	cmd := p.remote("policy", "Show a policy, replace or try its rules, or test a path", cobra.NoArgs, func(ctx context.Context, s *session, _ []string) error {
		level := policy.Organization
		whose := "The organization's policy"
		if !organization {
			project = s.namedProject(project)
		}
		if mine {
			level = policy.Member
			whose = "Your own policy"
		} else if project != "" {
			level = policy.Project
			whose = "The policy of the project " + project
		}
		if trial != "" {
			return p.tryRules(ctx, s, project, trial)
		}
		current, err := p.policyAt(ctx, s, level, project, rules)
		if err != nil {
			return err
		}
		if test != "" {
			return s.testPath(ctx, admin.PathQuery{Project: project, Repository: repository, Path: test})
		}
		s.Say(s.Err, Faint, "%s:", whose)
		return s.PrintJSON(current)
	})
	cmd.Flags().StringVarP(&project, "project", "p", "", "this project's policy; by default FLIGHTROOM_PROJECT's, or else the organization's")
	cmd.Flags().BoolVar(&organization, "organization", false, "the organization's policy")
	cmd.Flags().BoolVar(&mine, "mine", false, "your own policy")
	cmd.MarkFlagsMutuallyExclusive("organization", "project")
	cmd.MarkFlagsMutuallyExclusive("organization", "mine")
	cmd.Flags().StringVar(&rules, "rules", "", "replace the rules with those in a file, and keep the other fields")
	cmd.Flags().StringVar(&test, "test", "", "show what the agent may do with a path, and which line decides")
	cmd.Flags().StringVar(&repository, "repository", "", "the repository that the tested path is in")
	cmd.Flags().StringVar(&trial, "try", "", "list what the rules in a file would have stopped in past jobs, and save nothing")
	for _, other := range []string{"rules", "test", "mine"} {
		cmd.MarkFlagsMutuallyExclusive("try", other)
	}
	return cmd
}

// policyAt returns a policy. If a file is named, its text first replaces the rules.
func (p Process) policyAt(ctx context.Context, s *session, level policy.Level, project, rulesFile string) (policy.Policy, error) {
	if rulesFile == "" {
		return s.api.Policy(ctx, level, project)
	}
	rules, err := p.readInput(ctx, rulesFile)
	if err != nil {
		return policy.Policy{}, err
	}
	if safetext.Trim(rules) == "" {
		return policy.Policy{}, errors.New(rulesFile + " is empty; to remove every rule, give a file with only a # comment")
	}
	return s.api.SetRules(ctx, level, project, rules)
}

// call reaches every route that has no command of its own.
func (p Process) call() *cobra.Command {
	var file string
	cmd := p.remote("api METHOD PATH [FIELD=TEXT | FIELD:=JSON]...", "Call any route of the API", cobra.MinimumNArgs(2), func(ctx context.Context, s *session, args []string) error {
		body, err := p.body(ctx, file, args[2:])
		if err != nil {
			return err
		}
		path := "/" + strings.TrimPrefix(strings.TrimPrefix(args[1], api.Prefix), "/")
		answer, err := s.api.Raw(ctx, strings.ToUpper(args[0]), path, body)
		switch {
		case err != nil || len(answer) == 0:
			return err
		case json.Valid(answer):
			return s.PrintJSON(json.RawMessage(answer))
		case s.json:
			return s.PrintJSON(string(answer))
		case IsTerminal(s.Out):
			s.Say(s.Out, Normal, "%s", answer)
			return nil
		}
		_, err = s.Out.Write(answer)
		return err
	})
	cmd.Example = "  flightroom api POST /projects name=shop\n  flightroom api PUT /projects/shop/ais ais:=null\n  flightroom api GET /audit.csv"
	cmd.Flags().StringVarP(&file, "file", "f", "", "read the body from a JSON file; - is standard input")
	return cmd
}

func (p Process) body(ctx context.Context, file string, fields []string) ([]byte, error) {
	switch {
	case file != "" && len(fields) > 0:
		return nil, exitWith(exitWrongFlag, "give the body as fields or with --file, not both")
	case file != "":
		text, err := p.readInput(ctx, file)
		return []byte(text), err
	case len(fields) == 0:
		return nil, nil
	}
	object := map[string]json.RawMessage{}
	for _, field := range fields {
		name, value, ok := strings.Cut(field, "=")
		name, raw := strings.CutSuffix(name, ":")
		if !ok || raw && !json.Valid([]byte(value)) {
			return nil, errors.New("write each field as NAME=TEXT, or as NAME:=JSON for a number, a list, true or null")
		}
		object[name] = []byte(value)
		if !raw {
			object[name], _ = json.Marshal(value) // a string always encodes
		}
	}
	return json.Marshal(object)
}
