package console

import (
	"strings"

	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/notify"
)

func (c *Console) webhookRoutes() {
	c.page("/admin/webhooks", c.webhookHostsPage, forms{"save": func(v *visit) error {
		_, err := c.Webhooks.SetHosts(v.ctx, v.Actor, strings.Split(v.posted("hosts"), "\n"), v.seen())
		return v.back(err, "The hosts are saved.")
	}})
	c.page("/projects/:project/webhook", func(v *visit) error { return c.webhookPage(v, "") }, forms{
		"save": c.setWebhook, "secret": c.renewWebhookSecret,
		"test": func(v *visit) error {
			return v.back(c.Webhooks.Test(v.ctx, v.Actor, v.param("project")), "The test message has arrived.")
		},
		"remove": func(v *visit) error {
			return v.back(c.Webhooks.Delete(v.ctx, v.Actor, v.param("project"), v.seen()), "The webhook is removed.")
		},
	})
}

type webhookHostsPage struct {
	*visit
	Allowed notify.Hosts
}

func (c *Console) webhookHostsPage(v *visit) error {
	if err := v.Actor.May(org.Inspect, ""); err != nil {
		return err
	}
	hosts, err := c.Webhooks.Hosts(v.ctx, v.Actor)
	if err != nil {
		return err
	}
	v.enterAdministration("Webhooks")
	return v.render("webhooks", webhookHostsPage{v, hosts})
}

type webhookPage struct {
	inProject
	// Webhook has no Host if the project has none.
	Webhook    notify.Webhook
	Allowed    notify.Hosts
	Deliveries []notify.Delivery
	// NewSecret is set only in the answer to the form that made it.
	NewSecret string
}

func (c *Console) webhookPage(v *visit, newSecret string) (err error) {
	page := webhookPage{NewSecret: newSecret}
	if page.inProject, err = v.enterProject(v.param("project"), "Settings"); err != nil {
		return err
	}
	if page.Webhook, err = c.Webhooks.Get(v.ctx, v.Actor, page.Project.Name); err != nil && !fault.Is(err, fault.NotFound) {
		return err
	}
	if page.Allowed, err = c.Webhooks.Hosts(v.ctx, v.Actor); err != nil {
		return err
	}
	if page.Deliveries, err = c.Webhooks.Deliveries(v.ctx, v.Actor, page.Project.Name); err != nil {
		return err
	}
	return v.render("webhook", page)
}

func (c *Console) setWebhook(v *visit) error {
	hook, err := c.Webhooks.Set(v.ctx, v.Actor, v.param("project"), v.posted("address"), v.seen())
	if err != nil || hook.NewSecret == "" {
		return v.back(err, "The webhook is saved. Its signing secret stays the same.")
	}
	return c.webhookPage(v, hook.NewSecret)
}

func (c *Console) renewWebhookSecret(v *visit) error {
	hook, err := c.Webhooks.RenewSecret(v.ctx, v.Actor, v.param("project"), v.seen())
	if err != nil {
		return err
	}
	return c.webhookPage(v, hook.NewSecret)
}
