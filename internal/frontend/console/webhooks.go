package console

import (
	"strings"

	"flightroom/internal/domain/org"
	"flightroom/internal/notify"
)

func (c *Console) webhookRoutes() {
	c.page("/admin/webhooks", c.webhookHostsPage, forms{"save": func(v *visit) error {
		_, err := c.Webhooks.SetHosts(v.ctx, v.Actor, strings.Split(v.posted("hosts"), "\n"), v.seen())
		return v.back(err, "The hosts are saved.")
	}})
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

func (c *Console) setWebhook(v *visit) error {
	_, err := c.Webhooks.Set(v.ctx, v.Actor, v.param("project"), v.posted("address"), v.seen())
	return v.back(err, "The webhook is saved.")
}

func (c *Console) testWebhook(v *visit) error {
	return v.back(c.Webhooks.Test(v.ctx, v.Actor, v.param("project")), "The test message has arrived.")
}

func (c *Console) removeWebhook(v *visit) error {
	return v.back(c.Webhooks.Delete(v.ctx, v.Actor, v.param("project"), v.seen()), "The webhook is removed.")
}
