package cli

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"flightroom/internal/domain/safetext"
)

// completer returns what a word could be. A candidate may have a tab and a description after it.
type completer func(ctx context.Context, s *session, cmd *cobra.Command, args []string) ([]string, error)

// completing offers nothing if the server does not answer at once, as somebody is waiting at a prompt.
func (p Process) completing(list completer) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) (offers []string, _ cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(cmd.Context(), 3*time.Second)
		defer cancel()
		api, err := p.connect()
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		candidates, _ := list(ctx, &session{Process: p, api: api}, cmd, args)
		for _, candidate := range candidates {
			if strings.HasPrefix(candidate, typed) {
				offers = append(offers, candidate)
			}
		}
		return offers, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
	}
}

// completeFlags has every command below root complete the flags that name projects and repositories.
func (p Process) completeFlags(root *cobra.Command) {
	for _, cmd := range root.Commands() {
		// Each fails for a command that has no such flag.
		_ = cmd.RegisterFlagCompletionFunc("project", p.completing(completeProject))
		_ = cmd.RegisterFlagCompletionFunc("repository", p.completing(completeRepository))
		p.completeFlags(cmd)
	}
}

func completeJob(ctx context.Context, s *session, _ *cobra.Command, args []string) (candidates []string, err error) {
	if len(args) > 0 {
		return nil, nil
	}
	list, err := s.api.LatestJobs(ctx)
	for _, job := range list.Items {
		candidates = append(candidates, cobra.CompletionWithDesc(job.ID, string(job.State)+": "+safetext.Visible(safetext.Line(job.Title, 60))))
	}
	return candidates, err
}

func completeProject(ctx context.Context, s *session, _ *cobra.Command, _ []string) (names []string, err error) {
	projects, err := s.api.Projects(ctx)
	for _, project := range projects.Items {
		names = append(names, project.Name)
	}
	return names, err
}

func completeRepository(ctx context.Context, s *session, cmd *cobra.Command, args []string) (names []string, err error) {
	named, _ := cmd.Flags().GetString("project") // not every command has it
	projects := []string{s.namedProject(named)}
	if projects[0] == "" {
		projects, err = completeProject(ctx, s, cmd, args)
	}
	for _, project := range projects {
		repositories, err := s.api.Repositories(ctx, project)
		if err != nil {
			return names, err
		}
		for _, repository := range repositories.Items {
			names = append(names, cobra.CompletionWithDesc(repository.Name, "in "+project))
		}
	}
	return names, err
}

// choiceFlag adds a flag that takes one of a few words, and completes them.
func choiceFlag[T ~string](cmd *cobra.Command, value *T, name, usage string, choices ...T) {
	cmd.Flags().Func(name, usage, func(typed string) (err error) {
		*value = ""
		if safetext.Trim(typed) != "" {
			*value, err = safetext.OneOf("value", T(typed), choices...)
		}
		return err
	})
	words := make([]string, len(choices))
	for i, choice := range choices {
		words[i] = string(choice)
	}
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)) // it was just added
}
