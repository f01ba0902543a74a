package console

import (
	"cmp"
	"context"
	"fmt"
	"mime"
	"net/http"
	"net/url"
	"slices"

	"golang.org/x/sync/errgroup"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/frontend/console/diffview"
	"flightroom/internal/jobs"
	"flightroom/internal/limits"
)

// changes are one part of a job's change, in every repository.
type changes struct {
	Part                  jobs.Part
	Parts                 []option
	Repositories          []changedRepository
	Files, Added, Removed int
}

type changedRepository struct {
	Name, Patch string
	Files       []*changedFile
}

type changedFile struct {
	*diffview.Diff
	ID, Repository string
	// CommentPath is how a comment on this file names it to the agent.
	CommentPath string
	// Address shows the file alone. Table is nil for one that is left to be loaded from there.
	Address string
	Table   *diffview.Table
	// Editable offers to comment on the file and to drop it.
	Split, Editable bool
}

// Split reports whether diffs are shown side by side.
func (v *visit) Split() bool { return v.Query("view") == "split" }

// changes returns the part that the address asks for, and the edit that the question is about, if any.
func (p jobPage) changes() (shown, asked *changes) {
	has := func(holds func(change.Target) bool) bool { return slices.ContainsFunc(p.Job.Targets, holds) }
	parts := options(string(jobs.Whole), "Whole change")
	// A question about a push must never stand above an earlier commit, as if a yes were for that.
	if !p.Job.WaitsToPush() && has(func(t change.Target) bool { return len(jobs.Revision.Of(p.Job, t)) > 0 && len(t.Proposal.Turns) > 1 }) {
		parts = append(parts, option{string(jobs.Revision), "Last revision"})
	}
	if has(func(t change.Target) bool { return t.HasDraft() }) && p.Job.HasPending() {
		parts = append(parts, option{string(jobs.Draft), "Not pushed"})
	}
	part := jobs.Whole
	if slices.ContainsFunc(parts, func(o option) bool { return o.Value == p.Query("part") }) {
		part = jobs.Part(p.Query("part"))
	}
	shown, asked = p.compare(part, ""), p.compare(jobs.Asked, "")
	shown.Parts = parts
	var (
		eager []*changedFile
		room  = limits.PageDiffBytes
	)
	for _, r := range append(slices.Clone(asked.Repositories), shown.Repositories...) {
		for _, f := range r.Files {
			if !f.Large() && room > 0 || f.Lines == 0 && !f.Uncompared {
				eager, room = append(eager, f), room-f.Bytes
			}
		}
	}
	draw(p.ctx, eager...)
	return shown, asked
}

// draw renders files side by side, within one allowance of time for their colours.
func draw(ctx context.Context, files ...*changedFile) {
	ctx, cancel := context.WithTimeout(ctx, limits.ColouringTime)
	defer cancel()
	var group errgroup.Group
	group.SetLimit(limits.ColouringsAtOnce)
	for _, f := range files {
		group.Go(func() error {
			f.Table = new(f.Diff.Table(ctx, f.Split))
			return nil
		})
	}
	_ = group.Wait() // none fails
}

// compare compares a part of the change: all of it, or only the file with the given id.
func (p onJob) compare(part jobs.Part, only string) *changes {
	all, subject := &changes{Part: part}, subjectOf(p.Job)
	for i, t := range p.Job.Targets {
		r := changedRepository{Name: t.Repository, Patch: p.Job.Link("") + "/patch?" + url.Values{"repository": {t.Repository}, "part": {string(part)}}.Encode()}
		for j, f := range part.Of(p.Job, t).Joined() {
			id := fmt.Sprintf("%s-%d-%d", part, i, j)
			if only != "" && id != only {
				continue
			}
			file := &changedFile{
				Diff: diffview.Compare(f), ID: id, Repository: t.Repository, CommentPath: f.Path, Split: p.Split(),
				Editable: p.Continues() && only == "" && (t.Proposal == nil || t.Proposal.Pending()),
				Address:  p.Job.Link("") + "/file?" + url.Values{"part": {string(part)}, "file": {id}, "of": {subject}, "view": {p.Query("view")}}.Encode(),
			}
			if len(p.Job.Targets) > 1 {
				file.CommentPath = t.Repository + ": " + f.Path
			}
			r.Files = append(r.Files, file)
			all.Files, all.Added, all.Removed = all.Files+1, all.Added+file.Added, all.Removed+file.Removed
		}
		if len(r.Files) > 0 {
			all.Repositories = append(all.Repositories, r)
		}
	}
	return all
}

type filePage struct {
	onJob
	File *changedFile
}

// filePage shows one file, and only as it was on the page that links to it.
func (c *Console) filePage(v *visit) error {
	page, err := v.enterJob(true)
	if err != nil {
		return err
	}
	if of := v.Query("of"); of == "" || of != subjectOf(page.Job) {
		return fault.New(fault.NotWhatWasReviewed, "The change has moved on since its page was loaded. Load the job again.")
	}
	found := page.compare(jobs.Part(v.Query("part")), cmp.Or(v.Query("file"), "none"))
	if found.Files == 0 {
		return fault.New(fault.NotFound, "The change has no such file.")
	}
	file := found.Repositories[0].Files[0]
	draw(v.ctx, file)
	return v.render("file", filePage{page, file})
}

func (c *Console) downloadPatch(v *visit) error {
	patch, err := c.Jobs.Diff(v.ctx, v.Actor, v.param("id"), v.Query("repository"), jobs.Part(v.Query("part")))
	if err != nil {
		return err
	}
	v.attach(cmp.Or(v.Query("repository"), "change") + "-" + v.param("id") + ".patch")
	return send(v.echo, http.StatusOK, "text/x-diff; charset=utf-8", []byte(patch))
}

// attach has the browser save the answer as a file.
func (v *visit) attach(name string) {
	v.echo.Response().Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
}
