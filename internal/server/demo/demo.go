// Package demo holds the sample project and the scripted model of flightroom demo.
package demo

import (
	"context"
	"embed"
	"io/fs"
	"strings"

	"flightroom/internal/accounts/admin"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/org"
	"flightroom/internal/jobs/campaign"
	"flightroom/internal/server/sandbox"
)

// The sample project, and the repository that the scripts change.
const (
	Project    = "tea-shop"
	Repository = "storefront"
)

//go:embed samples
var samples embed.FS

// AddProject adds the sample project.
func AddProject(ctx context.Context, box *sandbox.Sandbox) error {
	// A file of this name is best not committed, even as a sample.
	repositories := map[string]sandbox.Files{Repository: {".env": "PAYMENT_PASSWORD=only-a-sample\n"}}
	if err := fs.WalkDir(samples, "samples", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := samples.ReadFile(path)
		repository, file, _ := strings.Cut(strings.TrimPrefix(path, "samples/"), "/")
		if repositories[repository] == nil {
			repositories[repository] = sandbox.Files{}
		}
		repositories[repository][file] = string(content)
		return err
	}); err != nil {
		return err
	}
	return box.AddProject(ctx, Project, repositories)
}

// StartCampaign starts a small campaign in a project of its own, which needs no model and pauses after its first jobs.
func StartCampaign(ctx context.Context, box *sandbox.Sandbox) error {
	const project = "services"
	repositories := map[string]sandbox.Files{"newsletter": {"README.md": "# Newsletter\n\nIt takes no payments.\n"}}
	for _, name := range []string{"checkout", "gift-cards", "invoices", "refunds", "subscriptions", "wholesale"} {
		repositories[name] = sandbox.Files{"payments.py": "# How " + name + " takes a payment.\nENDPOINT = \"https://pay.example.com/v1/charges\"\n"}
	}
	repositories["gift-cards"]["README.md"] = "# Gift cards\n\nA top-up is a call to /v1/charges.\n"
	if err := box.AddProject(ctx, project, repositories); err != nil {
		return err
	}
	_, err := box.Campaigns.Start(ctx, box.Owner, project, campaign.Request{
		Request: "Move to the payments API", Containing: "/v1/charges", Replace: &change.Replacement{Pattern: "/v1/charges", Replacement: "/v2/payments"},
	})
	return err
}

// ScriptedAI serves the scripted model, and returns it as an AI to add.
func ScriptedAI(ctx context.Context, box *sandbox.Sandbox) (admin.AIFields, error) {
	address, err := box.Serve(ctx, scriptedModel{})
	return admin.AIFields{Name: new("Scripted model"), Provider: new(org.OpenAICompatible), BaseURL: new(address + "/v1"), Model: new("scripted")}, err
}
