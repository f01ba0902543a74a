package demo

import (
	"log/slog"
	"strings"
	"testing"

	"flightroom/internal/domain/change"
	"flightroom/internal/jobs"
	"flightroom/internal/server/sandbox"
)

func TestEverySuggestionWorksAndAnyOtherRequestGetsAnAnswer(t *testing.T) {
	ctx := t.Context()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	box, err := sandbox.Start(ctx, sandbox.Options{Log: slog.New(slog.DiscardHandler)})
	must(err)
	defer box.Close()
	ai, err := ScriptedAI(ctx, box)
	must(err)
	_, err = box.Admin.CreateAI(ctx, box.Owner, ai)
	must(err)
	must(AddProject(ctx, box))
	must(box.Admin.TestAI(ctx, box.Owner, *ai.Name))

	for _, request := range append(Suggestions(), "Rewrite it in Rust") {
		job, err := box.Jobs.Ask(ctx, box.Owner, Project, jobs.Request{Request: request, Repositories: []string{Repository}})
		must(err)
		for _, err := range box.Jobs.Follow(ctx, box.Owner, job.ID, 0) {
			must(err)
		}
		job, err = box.Jobs.Get(ctx, box.Owner, job.ID)
		must(err)
		scripted := request != "Rewrite it in Rust"
		if !strings.Contains(job.Summary, Label) || strings.Contains(job.Summary, "refused") ||
			scripted != (job.Fingerprint() != "") || !scripted && (job.State != change.NoChanges || !strings.Contains(job.Summary, "OPENAI_API_KEY")) {
			t.Errorf("%q is %s: %s", request, job.State, job.Summary)
		}
	}
}
