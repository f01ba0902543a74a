package console

import (
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/safetext"
)

// guide leads to the first step that is still to do. The steps are the ordinary
// pages, which show the guide's progress while their address has ?guide.
func (c *Console) guide(v *visit) error {
	if err := v.Actor.May(org.Administer, ""); err != nil {
		return err
	}
	if ais, err := c.Admin.AIs(v.ctx, v.Actor); err != nil || len(ais) == 0 {
		return v.done(err, inGuide("/admin/new-ai"), "")
	}
	if connections, err := c.Admin.Connections(v.ctx, v.Actor); err != nil || len(connections) == 0 {
		return v.done(err, inGuide("/admin/new-connection"), "")
	}
	projects, err := c.Admin.Projects(v.ctx, v.Actor)
	if err != nil || len(projects) == 0 {
		return v.done(err, inGuide("/new-project"), "")
	}
	first := projects[0].Name
	if repositories, err := c.Admin.Repositories(v.ctx, v.Actor, first); err != nil || len(repositories) == 0 {
		return v.done(err, inGuide(addRepositoriesAddress(first)), "")
	}
	return v.redirect(inGuide(projectAddress(first)))
}

// Guided reports whether the page is a step of the guide.
func (v *visit) Guided() bool { return v.Query("guide") != "" }

// guided keeps a path within the guide.
func (v *visit) guided(path string) string {
	if v.Guided() {
		return inGuide(path)
	}
	return path
}

type step struct {
	Label         string
	Done, Current bool
}

// Steps returns the guide's steps as seen from the given one, which counts from 1.
func (*visit) Steps(current int) (steps []step) {
	for i, label := range []string{"Add an AI", "Connect a host", "Pick repositories", "Ask"} {
		steps = append(steps, step{label, i+1 < current, i+1 == current})
	}
	return steps
}

const passed = "passed its test."

// tested ends the form of something that is saved and then tested. If the test
// fails it stays saved, so that its secret need not be typed again, and its own page says what is wrong.
func (v *visit) tested(name, page, list, result string, failure error) error {
	if failure != nil {
		v.setCookie(failureCookie, safetext.CutBytes("Saved, but the test failed. "+fault.Public(v.console.Log, failure).Message, 1000), noticeLife)
		return v.redirect(v.guided(page))
	}
	if v.Guided() {
		list = "/guide"
	}
	return v.done(nil, list, name+" is saved, and "+result)
}
