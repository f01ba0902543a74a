package commands

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"flightroom/internal/accounts/admin"
	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/policy"
	"flightroom/internal/frontend/cli"
	"flightroom/internal/llm"
	"flightroom/internal/server"
	"flightroom/internal/server/config"
	"flightroom/internal/server/eval"
	"flightroom/internal/server/sandbox"
)

type evalFlags struct {
	ai, effort string
	tasks      []string
	json       bool
}

func (p process) eval() *cobra.Command {
	var flags evalFlags
	cmd := &cobra.Command{
		Use: "eval", Short: "Run small tasks through the agent, to compare models", Args: cobra.NoArgs,
		Long: "Runs small built-in tasks through the real agent, and prints passes, rounds, tokens and cost.\n" +
			"The model is the server's AI that --ai names, or the one in OPENAI_API_KEY, OPENAI_BASE_URL and OPENAI_MODEL.",
		RunE: func(cmd *cobra.Command, _ []string) error { return p.runEval(cmd.Context(), flags) },
	}
	cmd.Flags().StringVar(&flags.ai, "ai", "", "an AI in the server's database")
	cmd.Flags().StringVar(&flags.effort, "effort", "", "auto, low, medium or high")
	cmd.Flags().StringSliceVar(&flags.tasks, "task", nil, "only these tasks")
	cmd.Flags().BoolVar(&flags.json, "json", false, "print JSON")
	return cmd
}

// evalRow is one line of the report.
type evalRow struct {
	Task     string         `json:"task"`
	Passed   bool           `json:"passed"`
	Fault    string         `json:"fault,omitempty"`
	Usage    apitypes.Usage `json:"usage"`
	Warnings []string       `json:"warnings,omitempty"`
}

func (p process) runEval(ctx context.Context, flags evalFlags) (err error) {
	tasks, tasksErr := chooseTasks(flags.tasks)
	ai, err := p.evalAI(ctx, flags.ai)
	if err := cmp.Or(tasksErr, err); err != nil {
		return err
	}
	box, err := sandbox.Start(ctx, sandbox.Options{CAFile: p.Getenv("FLIGHTROOM_CA_FILE"), Log: p.logger(slog.LevelWarn)})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, box.Close()) }()
	if _, err := box.Admin.CreateAI(ctx, box.Owner, ai); err != nil {
		return err
	}
	// A key that does not work should not read as a score of zero.
	if err := box.Admin.TestAI(ctx, box.Owner, *ai.Name); err != nil {
		if failure, ok := errors.AsType[*llm.Error](err); ok {
			return failure
		}
		return err
	}
	const columns = "%-22s %-8s %6s %9s %9s %9s %8s  %s"
	show := func(s cli.Style, task, result string, u apitypes.Usage, warnings int, fault string) {
		if !flags.json {
			p.Say(p.Out, s, columns, task, result, strconv.Itoa(u.Rounds), orUnknown("%d", u.InputTokens), orUnknown("%d", u.OutputTokens), orUnknown("%.4f", u.CostUSD), strconv.Itoa(warnings), fault)
		}
	}
	if !flags.json {
		p.Say(p.Out, cli.Bold, columns, "TASK", "RESULT", "ROUNDS", "INPUT", "OUTPUT", "USD", "WARNINGS", "")
	}
	var (
		rows             []evalRow
		total            change.Usage
		passed, warnings int
	)
	for _, task := range tasks {
		result, err := eval.Run(ctx, box, task, policy.Effort(flags.effort))
		if err != nil {
			return err
		}
		row := evalRow{Task: task.Name, Passed: result.Fault == "", Fault: result.Fault, Usage: apitypes.NewUsage(result.Usage), Warnings: result.Warnings}
		total.Add(result.Usage)
		warnings += len(row.Warnings)
		rows = append(rows, row)
		if row.Passed {
			passed++
			show(cli.Green, row.Task, "pass", row.Usage, len(row.Warnings), "")
		} else {
			show(cli.Red, row.Task, "FAIL", row.Usage, len(row.Warnings), row.Fault)
		}
	}
	show(cli.Bold, *ai.Model, fmt.Sprintf("%d of %d", passed, len(rows)), apitypes.NewUsage(total), warnings, "")
	if flags.json {
		return p.PrintJSON(rows)
	}
	return nil
}

func orUnknown[T any](format string, value *T) string {
	if value == nil {
		return "unknown"
	}
	return fmt.Sprintf(format, *value)
}

func chooseTasks(names []string) ([]eval.Task, error) {
	tasks := eval.Tasks()
	known := make([]string, len(tasks))
	for i, task := range tasks {
		known[i] = task.Name
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("there is no task %q; there are %v", name, known)
		}
	}
	return slices.DeleteFunc(tasks, func(t eval.Task) bool { return len(names) > 0 && !slices.Contains(names, t.Name) }), nil
}

func (p process) evalAI(ctx context.Context, name string) (admin.AIFields, error) {
	if name == "" {
		ai, ok := sandbox.AIFromEnvironment(p.Getenv)
		if !ok {
			return ai, errors.New("name one of the server's AIs with --ai, or set OPENAI_API_KEY or OPENAI_BASE_URL, and OPENAI_MODEL")
		}
		return ai, nil
	}
	c, err := config.Load(p.Environ)
	if err != nil {
		return admin.AIFields{}, err
	}
	offline, err := server.OpenOffline(ctx, c, p.logger(slog.LevelWarn))
	if err != nil {
		return admin.AIFields{}, err
	}
	defer offline.DB.Close()
	ai, err := offline.Admin.AI(ctx, org.Operator(), name)
	return admin.AIFields{
		Name: &ai.Name, Provider: &ai.Provider, BaseURL: &ai.BaseURL, Key: new(string(ai.Key)), Model: &ai.Model, MaxEffort: &ai.MaxEffort,
		InputPrice: ai.InputPrice, CachedPrice: ai.CachedPrice, OutputPrice: ai.OutputPrice, ContextTokens: &ai.ContextTokens,
	}, err
}
