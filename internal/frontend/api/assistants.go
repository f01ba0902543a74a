package api

import (
	"context"

	"flightroom/internal/assistant/maestro"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/org"
	"flightroom/internal/jobs/automation"
	"flightroom/internal/notify"
)

// Assistants are the operations of Maestro, automations and webhooks.
type Assistants struct {
	Maestro     *maestro.Service
	Automations *automation.Service
	Webhooks    *notify.Service
}

func (a *API) assistantRoutes() {
	a.maestroRoutes()
	a.automationRoutes()
	a.webhookRoutes()
}

func (a *API) maestroRoutes() {
	s := a.Maestro
	handle(a, does("GET /projects/{project}/maestro", "See whether Maestro can answer"), func(ctx context.Context, actor org.Actor, in *InProject) (maestro.Availability, error) {
		return s.Available(ctx, actor, in.Project)
	})
	handle(a, does("POST /projects/{project}/maestro", "Ask Maestro, and wait for the answer"), func(ctx context.Context, actor org.Actor, in *struct {
		InProject
		Body maestro.Prompt
	}) (maestro.Thread, error) {
		return s.Ask(ctx, actor, in.Project, in.Body)
	})
	handle(a, does("GET /projects/{project}/conversations", "List your conversations with Maestro, the latest first"), func(ctx context.Context, actor org.Actor, in *struct {
		InProject
		Paging
	}) (List[maestro.Summary], error) {
		return paged(s.List(ctx, actor, in.Project, maestro.Page(in.Paging)))
	})
	handle(a, does("GET /conversations/{id}", "Get one of your conversations"), func(ctx context.Context, actor org.Actor, in *WithID) (maestro.Thread, error) {
		return s.Get(ctx, actor, in.ID)
	})
	perform(a, "DELETE /conversations/{id}", "Delete one of your conversations", func(ctx context.Context, actor org.Actor, in *WithID) error {
		return s.Delete(ctx, actor, in.ID)
	})
	handle(a, does("POST /cards/{id}/confirm", "Do what a card says"), func(ctx context.Context, actor org.Actor, in *WithID) (maestro.Card, error) {
		return s.Confirm(ctx, actor, in.ID)
	})
	handle(a, does("POST /cards/{id}/decline", "Say no to a card"), func(ctx context.Context, actor org.Actor, in *WithID) (maestro.Card, error) {
		return s.Decline(ctx, actor, in.ID)
	})
}

// OnAutomation names an automation.
type OnAutomation struct {
	InProject
	ID string `path:"id" doc:"Its id or its name"`
}

func (a *API) automationRoutes() {
	const all, item = "/projects/{project}/automations", "/projects/{project}/automations/{id}"
	s := a.Automations
	on := func(r route, operation func(context.Context, org.Actor, string, string, org.Seen) (automation.Automation, error)) {
		handleSetting(a, r, func(ctx context.Context, actor org.Actor, in *struct {
			Conditional
			OnAutomation
		}) (automation.Automation, error) {
			return operation(ctx, actor, in.Project, in.ID, in.seen)
		})
	}
	handle(a, does("GET "+all, "List a project's automations"), func(ctx context.Context, actor org.Actor, in *InProject) (List[automation.Automation], error) {
		return whole(s.List(ctx, actor, in.Project))
	})
	handleSetting(a, creates("POST "+all, "Add an automation"), func(ctx context.Context, actor org.Actor, in *struct {
		InProject
		Body automation.Definition
	}) (automation.Automation, error) {
		return s.Create(ctx, actor, in.Project, in.Body)
	})
	handleSetting(a, does("GET "+item, "Get an automation"), func(ctx context.Context, actor org.Actor, in *OnAutomation) (automation.Automation, error) {
		return s.Get(ctx, actor, in.Project, in.ID)
	})
	handleSetting(a, does("PATCH "+item, "Change an automation, and become its creator"), func(ctx context.Context, actor org.Actor, in *struct {
		Conditional
		OnAutomation
		Body automation.Definition
	}) (automation.Automation, error) {
		return s.Update(ctx, actor, in.Project, in.ID, in.Body, in.seen)
	})
	perform(a, "DELETE "+item, "Remove an automation", func(ctx context.Context, actor org.Actor, in *struct {
		Conditional
		OnAutomation
	}) error {
		return s.Delete(ctx, actor, in.Project, in.ID, in.seen)
	})
	on(does("POST "+item+"/pause", "Pause an automation"), s.Pause)
	on(does("POST "+item+"/resume", "Resume an automation, and become its creator"), s.Resume)
	handleJob(a, starts("POST "+item+"/run", "Run an automation now"), func(ctx context.Context, actor org.Actor, in *OnAutomation) (*change.Job, error) {
		return s.RunNow(ctx, actor, in.Project, in.ID)
	})
}

// WebhookAddress is where a project's notices are to go.
type WebhookAddress struct {
	URL string `json:"url" doc:"Stored encrypted, and never returned"`
}

func (a *API) webhookRoutes() {
	const hook = "/projects/{project}/webhook"
	s := a.Webhooks
	handleSetting(a, does("GET /webhook-hosts", "List the hosts that webhooks may go to"), func(ctx context.Context, actor org.Actor, _ *None) (notify.Hosts, error) {
		return s.Hosts(ctx, actor)
	})
	handleSetting(a, does("PUT /webhook-hosts", "Say which hosts webhooks may go to"), func(ctx context.Context, actor org.Actor, in *struct {
		Conditional
		Body notify.Hosts
	}) (notify.Hosts, error) {
		return s.SetHosts(ctx, actor, in.Body.Hosts, in.seen)
	})
	handleSetting(a, does("GET "+hook, "Get a project's webhook"), func(ctx context.Context, actor org.Actor, in *InProject) (notify.Webhook, error) {
		return s.Get(ctx, actor, in.Project)
	})
	handleSetting(a, does("PUT "+hook, "Set a project's webhook, with no network call"), func(ctx context.Context, actor org.Actor, in *struct {
		Conditional
		InProject
		Body WebhookAddress
	}) (notify.Webhook, error) {
		return s.Set(ctx, actor, in.Project, in.Body.URL, in.seen)
	})
	perform(a, "DELETE "+hook, "Remove a project's webhook", func(ctx context.Context, actor org.Actor, in *struct {
		Conditional
		InProject
	}) error {
		return s.Delete(ctx, actor, in.Project, in.seen)
	})
	handleSetting(a, does("POST "+hook+"/secret", "Make a new signing secret, which only this answer shows"), func(ctx context.Context, actor org.Actor, in *struct {
		Conditional
		InProject
	}) (notify.Webhook, error) {
		return s.RenewSecret(ctx, actor, in.Project, in.seen)
	})
	handle(a, does("GET "+hook+"/deliveries", "List the latest deliveries with their results"), func(ctx context.Context, actor org.Actor, in *InProject) (List[notify.Delivery], error) {
		return whole(s.Deliveries(ctx, actor, in.Project))
	})
	handle(a, does("POST "+hook+"/test", "Send a test message"), func(ctx context.Context, actor org.Actor, in *InProject) (Tested, error) {
		return Tested{true}, s.Test(ctx, actor, in.Project)
	})
}
