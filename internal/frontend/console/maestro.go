package console

import (
	"context"

	"flightroom/internal/assistant/maestro"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
)

// maestroRoutes adds Maestro's page. A script shows the same page as a panel beside the others.
func (c *Console) maestroRoutes() {
	c.page("/projects/:project/maestro", c.maestroPage, forms{
		"ask": func(v *visit) error {
			// The answer goes on if the person leaves the page, and is there when they come back.
			thread, err := c.Maestro.Ask(context.WithoutCancel(v.ctx), v.Actor, v.param("project"), maestro.Prompt{
				Question: v.posted("question"), AI: v.posted("ai"), Conversation: v.Query("conversation"), Job: v.Query("job"),
			})
			return v.done(err, v.With("conversation", thread.ID), "")
		},
		"confirm": pressingCard(c.Maestro.Confirm),
		"decline": pressingCard(c.Maestro.Decline),
		"delete": func(v *visit) error {
			return v.done(c.Maestro.Delete(v.ctx, v.Actor, v.Query("conversation")), v.With("conversation", ""), "")
		},
	})
}

// pressingCard sends only the card's id: what will happen is stored with the card, and no form can alter it.
func pressingCard(press func(context.Context, org.Actor, string) (maestro.Card, error)) handler {
	return func(v *visit) error {
		_, err := press(v.ctx, v.Actor, v.posted("card"))
		return v.back(err, "")
	}
}

type maestroPage struct {
	inProject
	Available maestro.Availability
	// Thread has no ID before its first question. Earlier is shown only then.
	Thread  maestro.Thread
	Earlier []maestro.Summary
	Next    string
}

// Waits reports whether a card cannot be confirmed until the pause is lifted.
func (p maestroPage) Waits(card maestro.Card) bool { return p.Paused() && !maestro.WorksInPause(card) }

// LastAI is the AI that the conversation goes on with.
func (p maestroPage) LastAI() string {
	if n := len(p.Thread.Exchanges); n > 0 {
		return p.Thread.Exchanges[n-1].AI
	}
	return ""
}

func (c *Console) maestroPage(v *visit) (err error) {
	var page maestroPage
	if page.inProject, err = v.enterProject(v.param("project"), ""); err != nil {
		return err
	}
	if page.Available, err = c.Maestro.Available(v.ctx, v.Actor, page.Project.Name); err != nil {
		return err
	}
	if id := v.Query("conversation"); id == "" {
		page.Earlier, page.Next, err = c.Maestro.List(v.ctx, v.Actor, page.Project.Name, maestro.Page{Cursor: v.Query("cursor"), Limit: 10})
	} else if page.Thread, err = c.Maestro.Get(v.ctx, v.Actor, id); err == nil && page.Thread.ProjectID != page.Project.ID {
		err = fault.New(fault.NotFound, "That conversation belongs to another project.")
	}
	if err != nil {
		return err
	}
	return v.render("maestro", page)
}
