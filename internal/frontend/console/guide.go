package console

import (
	"slices"
	"strconv"

	"flightroom/internal/accounts/admin"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/safetext"
)

// The guide's steps that have a test.
const (
	aiStep         = 1
	connectionStep = 2
)

// guide leads to the first step that is still to do, or that has failed and has not been passed over. The
// steps are the ordinary pages, which show the guide's progress while their address has ?guide.
func (c *Console) guide(v *visit) error {
	if err := v.Actor.May(org.Administer, ""); err != nil {
		return err
	}
	report, err := c.Admin.Health(v.ctx, v.Actor)
	if err != nil {
		return err
	}
	after, _ := strconv.Atoi(v.Query("after")) // with none, no step is passed over
	switch {
	case len(report.AIs) == 0:
		return v.redirect(inGuide("/admin/new-ai"))
	case after < aiStep && allFail(report.AIs):
		return v.redirect(inGuide(aiAddress(report.AIs[0].Name)))
	case len(report.Connections) == 0:
		return v.redirect(inGuide("/admin/new-connection"))
	case after < connectionStep && allFail(report.Connections):
		return v.redirect(inGuide(connectionAddress(report.Connections[0].Name)))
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

func allFail(all []admin.Health) bool {
	return len(all) > 0 && !slices.ContainsFunc(all, func(h admin.Health) bool { return h.State != admin.Failing })
}

type step struct {
	Label string
	// State is "current", "past", "failed", or empty for a step that is still to come.
	State string
	// Before counts the steps before it.
	Before int
}

// Steps returns the guide's steps as seen from the given one, which counts from 1.
func (v *visit) Steps(current int) ([]step, error) {
	failed := map[int]bool{}
	if v.Inspects() {
		report, err := v.console.Admin.Health(v.ctx, v.Actor)
		if err != nil {
			return nil, err
		}
		failed = map[int]bool{aiStep: allFail(report.AIs), connectionStep: allFail(report.Connections)}
	}
	steps := []step{{Label: "Add an AI"}, {Label: "Connect a host"}, {Label: "Pick repositories"}, {Label: "Ask"}}
	for i := range steps {
		steps[i].Before = i
		switch number := i + 1; {
		case number == current:
			steps[i].State = "current"
		case failed[number]:
			steps[i].State = "failed"
		case number < current:
			steps[i].State = "past"
		}
	}
	return steps, nil
}

const passed = "passed its test."

// testsFirst reports whether a form replaces a stored secret, which only one that passes its test may do unless the person insists.
func (v *visit) testsFirst(secrets ...*string) bool {
	isGiven := slices.ContainsFunc(secrets, func(secret *string) bool { return secret != nil && safetext.Trim(*secret) != "" })
	return v.param("name") != "" && isGiven && !v.ticked("save_anyway")
}

// FailedFirst reports whether the page is showing that such a secret has failed its test.
func (v *visit) FailedFirst() bool {
	return v.Problem != nil && v.Problem.Reason == admin.ReasonTestFailed
}

// warn has the next page say that something is wrong with what was saved.
func (v *visit) warn(lead string, failure error) {
	v.setCookie(failureCookie, safetext.CutBytes(lead+" "+fault.Public(v.console.Log, failure).Message, 1000), noticeLife)
}

// tested ends the form of something that is saved and then tested. If the test
// fails it stays saved, so that its secret need not be typed again, and its own page says what is wrong.
func (v *visit) tested(name, page, list, result string, failure error) error {
	if failure != nil {
		v.warn("Saved, but the test failed.", failure)
		return v.redirect(v.guided(page))
	}
	if v.Guided() {
		list = "/guide?after=" + strconv.Itoa(aiStep) // whoever has come this far has seen how that step went
	}
	return v.done(nil, list, name+" is saved, and "+result)
}
