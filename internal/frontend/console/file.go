package console

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"mime"
	"net/http"
	"net/url"
	"slices"

	"golang.org/x/sync/errgroup"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/patch"
	"flightroom/internal/frontend/console/diffview"
	"flightroom/internal/jobs"
	"flightroom/internal/limits"
)

// changedFile is one file of a change on a page.
type changedFile struct {
	*diffview.Diff
	diffview.Options
	// Job is the address of the job's page, and Address that of the file alone.
	Job, Address string
	// Table is nil for a file that is left to be loaded from Address.
	Table *diffview.Table

	// Repository is the job's own name for the repository, which forms send, and RepositoryName is today's.
	Repository, RepositoryName string
	// CommentPath is empty for a file that can be neither commented on nor dropped.
	CommentPath string
	// Mark is empty for a file that cannot be marked as viewed.
	Mark              string
	Viewed, Discarded bool
	// Alone marks the file of a page that shows no other.
	Alone bool
}

// Folded reports whether the file starts with only its name showing.
func (f *changedFile) Folded() bool { return (f.Viewed || f.Discarded) && !f.Alone }

// fileID goes by the path, so that a link to a line outlasts a follow-up.
func fileID(part jobs.Part, t change.Target, f change.File) string {
	letter := "f"
	if part == jobs.Asked {
		letter = "q" // it shares a page with the other parts
	}
	return fmt.Sprintf("%s%.6x", letter, sha256.Sum256([]byte(t.RepositoryID+"/"+f.Path)))
}

func (p review) file(part jobs.Part, subject string, r changedRepository, f change.File) *changedFile {
	comparison, known := p.reading.Comparison(f)
	if !known {
		comparison = patch.Comparison{Uncompared: true}
	}
	file := &changedFile{
		Diff:    &diffview.Diff{File: f, Comparison: comparison},
		Options: diffview.Options{ID: fileID(part, r.Target, f), Split: p.Split(), IgnoreSpace: p.IgnoresSpace()},
		Job:     p.Job.Link(""), Repository: r.Repository, RepositoryName: r.Name(), Discarded: r.Discarded,
	}
	query := p.layout()
	query.Set("part", string(part))
	query.Set("file", file.ID)
	query.Set("of", subject)
	file.Address = file.Job + "/file?" + query.Encode()
	file.Reveal = func(more diffview.Range) string { return file.Address + "&lines=" + file.Revealed.With(more).String() }
	if part == jobs.Asked {
		return file
	}
	file.Mark = jobs.Mark(r.Target, f)
	file.Viewed = p.reading.Viewed(file.Mark)
	if p.Continues() && !r.Decided() {
		file.CommentPath = jobs.CommentPath(p.Job, r.Target, f.Path)
	}
	return file
}

// draw loads those of the files that cannot be drawn from what is on record, and draws them all.
func (p review) draw(files ...*changedFile) error {
	var needed []*change.File
	for _, f := range files {
		if f.NeedsContents(f.Options) {
			needed = append(needed, &f.File)
		}
	}
	if err := p.reading.Load(p.ctx, needed...); err != nil {
		return err
	}
	drawLoaded(p.ctx, files...)
	return nil
}

// drawLoaded renders files side by side, within one allowance of time for their colours.
func drawLoaded(ctx context.Context, files ...*changedFile) {
	ctx, cancel := context.WithTimeout(ctx, limits.ColouringTime)
	defer cancel()
	var group errgroup.Group
	group.SetLimit(limits.ColouringsAtOnce)
	for _, f := range files {
		group.Go(func() error {
			f.Table = new(f.Diff.Table(ctx, f.Options))
			return nil
		})
	}
	_ = group.Wait() // none fails
}

type filePage struct {
	onJob
	File *changedFile
	// Back is the file's place on the job's page.
	Back string
}

// filePage shows one file, and only as it was on the page that links to it.
func (c *Console) filePage(v *visit) error {
	page, err := v.enterReview(v.param("id"))
	if err != nil {
		return err
	}
	if of := v.Query("of"); of == "" || of != subjectOf(page.Job) {
		return fault.New(fault.NotWhatWasReviewed, "The change has moved on since its page was loaded. Load the job again.")
	}
	files := page.list(jobs.Part(v.Query("part"))).files()
	i := slices.IndexFunc(files, func(f *changedFile) bool { return f.ID == v.Query("file") })
	if i < 0 {
		return fault.New(fault.NotFound, "The change has no such file.")
	}
	file := files[i]
	file.Alone = true
	file.Revealed = diffview.ParseRanges(v.Query("lines"))
	if err := page.draw(file); err != nil {
		return err
	}
	return v.render("file", filePage{page.onJob, file, v.placeOfFile(page.Job)})
}

func (v *visit) placeOfFile(job *change.Job) string {
	query := v.layout()
	query.Set("part", v.Query("part"))
	place := url.URL{Path: job.Link(""), RawQuery: query.Encode(), Fragment: v.Query("file")}
	return place.String()
}

func (c *Console) markViewed(v *visit) error {
	reading, err := c.Jobs.Read(v.ctx, v.Actor, v.param("id"))
	if err != nil {
		return err
	}
	if err := reading.SetViewed(v.ctx, jobs.Part(v.Query("part")), v.posted("mark"), v.ticked("viewed")); err != nil {
		return err
	}
	if v.ticked("stay") { // a script has sent it, and needs no page
		return v.echo.NoContent(http.StatusNoContent)
	}
	return v.redirect(v.placeOfFile(reading.Job))
}

func (c *Console) downloadPatch(v *visit) error {
	text, err := c.Jobs.Diff(v.ctx, v.Actor, v.param("id"), v.Query("repository"), jobs.Part(v.Query("part")))
	if err != nil {
		return err
	}
	v.attach(cmp.Or(v.Query("repository"), "change") + "-" + v.param("id") + ".patch")
	return send(v.echo, http.StatusOK, "text/x-diff; charset=utf-8", []byte(text))
}

// attach has the browser save the answer as a file.
func (v *visit) attach(name string) {
	v.echo.Response().Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
}
