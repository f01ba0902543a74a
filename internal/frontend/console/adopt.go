package console

import (
	"fmt"

	"flightroom/internal/apply"
	"flightroom/internal/frontend/console/diffview"
)

type commitsPage struct {
	onJob
	Branches []adoptableBranch
}

type adoptableBranch struct {
	apply.Adoptable
	Files []*changedFile
}

// commitsPage shows what other people have added to a job's branches, before anybody adopts it.
func (c *Console) commitsPage(v *visit) (err error) {
	var page commitsPage
	if page.onJob, err = v.enterJob(); err != nil {
		return err
	}
	found, err := c.Apply.Adoptable(v.ctx, v.Actor, page.Job.ID, "")
	if err != nil {
		return err
	}
	for i, one := range found {
		branch := adoptableBranch{Adoptable: one}
		for j, f := range one.Adoption.Revision.Joined() {
			branch.Files = append(branch.Files, &changedFile{Diff: diffview.Compare(f), Options: diffview.Options{ID: fmt.Sprintf("theirs-%d-%d", i, j)}})
		}
		drawLoaded(v.ctx, branch.Files...)
		page.Branches = append(page.Branches, branch)
	}
	return v.render("commits", page)
}

func (c *Console) adopt(v *visit) error {
	// Never nil, so that a form which showed no commit adopts none.
	tips := append([]string{}, v.form["tip"]...)
	return v.toJob(c.Apply.Adopt(v.ctx, v.Actor, v.param("id"), apply.Adopting{Tips: tips}))
}
