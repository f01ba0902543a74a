package console

import (
	"net/url"
	"slices"
	"time"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/patch"
	"flightroom/internal/jobs"
	"flightroom/internal/limits"
)

// review is a page that shows a job's change to one reader.
type review struct {
	onJob
	reading *jobs.Reading
}

func (v *visit) enterReview(id string) (review, error) {
	reading, err := v.console.Jobs.Read(v.ctx, v.Actor, id)
	if err != nil {
		return review{}, err
	}
	project, err := v.enterProject(reading.Job.Project, "Jobs")
	return review{onJob{project, reading.Job}, reading}, err
}

// changes are one part of a job's change, in every repository.
type changes struct {
	Part         jobs.Part
	Parts        []option
	Repositories []changedRepository
	// The counts leave out a repository whose change was discarded while another's was not.
	Files, Added, Removed, Viewed int
	// EarlierVisit is when the reader saw another version, and Newer counts the files that differ from that one.
	EarlierVisit time.Time
	Newer        int
}

type changedRepository struct {
	target
	// Patch is empty for a part that cannot be downloaded.
	Patch     string
	Files     []*changedFile
	Discarded bool
}

// Tree arranges the files by folder.
func (r changedRepository) Tree() []treeEntry { return treeOf(r.Files, 0) }

func (c *changes) files() (all []*changedFile) {
	for _, r := range c.Repositories {
		all = append(all, r.Files...)
	}
	return all
}

// Split reports whether diffs are shown side by side.
func (v *visit) Split() bool { return v.Query("view") == "split" }

// IgnoresSpace reports whether lines that differ only in white space are shown as unchanged.
func (v *visit) IgnoresSpace() bool { return v.Query("space") == "ignore" }

// layout returns the parameters that say how diffs are shown, to be carried to another page.
func (v *visit) layout() url.Values {
	query := url.Values{}
	if v.Split() {
		query.Set("view", "split")
	}
	if v.IgnoresSpace() {
		query.Set("space", "ignore")
	}
	return query
}

// parts lists the parts of the change that are worth choosing between.
func (p review) parts() []option {
	job := p.Job
	parts := options(string(jobs.Whole), "Whole change")
	if !p.reading.EarlierVisit().IsZero() {
		parts = append(parts, option{string(jobs.Since), "Since you last looked"})
	}
	revised := slices.ContainsFunc(job.Targets, func(t change.Target) bool {
		return len(job.LastRevision(t)) > 0 && slices.ContainsFunc(t.Proposal.Turns, func(number int) bool { return number > job.Offered })
	})
	// A question about a push must never stand above an earlier commit, as if a yes were for that.
	if revised && !job.WaitsToPush() {
		parts = append(parts, option{string(jobs.Revision), "Last revision"})
	}
	if job.HasDraft() && job.HasPending() {
		parts = append(parts, option{string(jobs.Draft), "Not pushed"})
	}
	return parts
}

// chosenChanges returns the part that the address asks for.
func (p review) chosenChanges() (*changes, error) {
	parts := p.parts()
	part := jobs.Whole
	if slices.ContainsFunc(parts, func(o option) bool { return o.Value == p.Query("part") }) {
		part = jobs.Part(p.Query("part"))
	}
	shown, err := p.show(part)
	if err != nil {
		return nil, err
	}
	shown.Parts = parts
	shown.EarlierVisit = p.reading.EarlierVisit()
	for _, t := range p.Job.Targets {
		shown.Newer += len(p.reading.Files(jobs.Since, t).Joined())
	}
	return shown, nil
}

// show lists a part of the change, and draws its first files. The others are left to be loaded as they are reached.
func (p review) show(part jobs.Part) (*changes, error) {
	shown := p.list(part)
	if err := p.compareUnknown(shown.files()); err != nil {
		return nil, err
	}
	shown.count()
	var first []*changedFile
	drawn := 0
	room := limits.PageDiffBytes
	for _, f := range shown.files() {
		switch {
		case !f.HasRows():
			first = append(first, f)
		case !f.Large() && !f.Folded() && room > 0 && drawn < limits.PageFiles:
			first = append(first, f)
			drawn++
			room -= f.Bytes
		}
	}
	return shown, unlessMovedOn(p.draw(first...))
}

// unlessMovedOn lets a page go out with files undrawn if the job has dropped them just now. The page's stream then says so.
func unlessMovedOn(err error) error {
	if fault.Is(err, fault.NotWhatWasReviewed) {
		return nil
	}
	return err
}

// list returns a part's files with what is on record about them. It loads none.
func (p review) list(part jobs.Part) *changes {
	all := &changes{Part: part}
	subject := subjectOf(p.Job)
	for _, t := range p.Job.Targets {
		r := changedRepository{target: p.target(t), Discarded: t.Proposal != nil && t.Proposal.State == change.Discarded}
		if part != jobs.Since {
			r.Patch = p.Job.Link("") + "/patch?" + url.Values{"repository": {t.Repository}, "part": {string(part)}}.Encode()
		}
		for _, f := range p.reading.Files(part, t).Joined() {
			r.Files = append(r.Files, p.file(part, subject, r, f))
		}
		if len(r.Files) > 0 {
			all.Repositories = append(all.Repositories, r)
		}
	}
	return all
}

// compareUnknown compares the files that have no comparison on record, as far as a page has room for that.
func (p review) compareUnknown(files []*changedFile) error {
	room := limits.ComparedBytesPerJob
	for _, f := range files {
		if _, known := p.reading.Comparison(f.File); known || room <= 0 {
			continue
		}
		if err := p.reading.Load(p.ctx, &f.File); err != nil {
			return unlessMovedOn(err)
		}
		f.Comparison, _ = patch.CompareFile(f.File, limits.ComparedBytes)
		room -= f.OldBytes + f.NewBytes
	}
	return nil
}

func (c *changes) count() {
	anyStands := slices.ContainsFunc(c.Repositories, func(r changedRepository) bool { return !r.Discarded })
	for _, r := range c.Repositories {
		if r.Discarded && anyStands {
			continue
		}
		for _, f := range r.Files {
			c.Files++
			c.Added += f.Added
			c.Removed += f.Removed
			if f.Viewed {
				c.Viewed++
			}
		}
	}
}
