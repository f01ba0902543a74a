package commands

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"slices"

	"github.com/spf13/cobra"

	"flightroom/internal/accounts/auth"
	"flightroom/internal/domain/org"
	"flightroom/internal/frontend/cli"
	"flightroom/internal/jobs"
	"flightroom/internal/server"
	"flightroom/internal/server/demo"
	"flightroom/internal/server/sandbox"
)

func (p process) demo() *cobra.Command {
	var once bool
	cmd := &cobra.Command{
		Use: "demo", Short: "Try Flightroom on sample repositories, with no account, key or network", Args: cobra.NoArgs,
		Long: "Runs one job on sample repositories and then serves the console. Nothing is kept.\n" +
			"The model is scripted, unless OPENAI_API_KEY or OPENAI_BASE_URL is set (OPENAI_MODEL names it).",
		RunE: func(cmd *cobra.Command, _ []string) error { return p.runDemo(cmd.Context(), once) },
	}
	cmd.Flags().BoolVar(&once, "once", false, "apply the change and exit, without serving the console")
	return cmd
}

func (p process) runDemo(ctx context.Context, once bool) (err error) {
	ai, realModel := sandbox.AIFromEnvironment(p.Getenv)
	options := sandbox.Options{CAFile: p.Getenv("FLIGHTROOM_CA_FILE"), Log: p.logger(slog.LevelWarn)}
	if !once {
		options.Listen = cmp.Or(p.Getenv("FLIGHTROOM_LISTEN"), usualAddressIfFree(ctx))
		options.PublicURL = p.Getenv("FLIGHTROOM_PUBLIC_URL")
	}
	if !realModel {
		options.Prepare = func(s *server.Server) { s.Suggestions = demo.Suggestions() }
	}
	box, err := sandbox.Start(ctx, options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, box.Close()) }()
	intro := "Flightroom demo, with a scripted model. Set OPENAI_API_KEY or OPENAI_BASE_URL to use a real one."
	if realModel {
		intro = "Flightroom demo, with the model " + *ai.Model + "."
	} else if ai, err = demo.ScriptedAI(ctx, box); err != nil {
		return err
	}
	p.Say(p.Out, cli.Bold, "%s", intro)
	if _, err := box.Admin.CreateAI(ctx, box.Owner, ai); err != nil {
		return err
	}
	if err := demo.AddProject(ctx, box); err != nil {
		return err
	}
	if err := p.demoJob(ctx, box, once); once || err != nil && !errors.Is(err, cli.ErrShown) {
		return err
	}
	if err := demo.StartCampaign(ctx, box); err != nil {
		return err
	}
	link, err := box.SignInLink(ctx, box.Owner.Email, "/projects/"+demo.Project)
	if err != nil {
		return err
	}
	p.Say(p.Out, cli.Bold, "\nReview and apply it in the console, where the project services also has a small campaign. Ctrl+C ends the demo and deletes its data.")
	fmt.Fprintln(p.Out, link)
	<-ctx.Done()
	return nil
}

// usualAddressIfFree leaves the choice to the system when something else has the port.
func usualAddressIfFree(ctx context.Context) string {
	const usual = "127.0.0.1:8080"
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", usual)
	if err != nil || listener.Close() != nil {
		return ""
	}
	return usual
}

// demoJob asks through the API, just as flightroom ask does.
func (p process) demoJob(ctx context.Context, box *sandbox.Sandbox, thenApply bool) error {
	token, err := box.Tokens.Create(ctx, box.Owner, auth.NewToken{Name: "Demo", Scope: org.ScopeFull})
	if err != nil {
		return err
	}
	p.Err = p.Out
	p.Environ = append(slices.Clip(p.Environ), "FLIGHTROOM_URL=http://"+box.Address(), "FLIGHTROOM_TOKEN="+token.Secret)
	return p.Demonstrate(ctx, demo.Project, jobs.Request{Request: demo.FirstRequest, Repositories: []string{demo.Repository}}, thenApply)
}
