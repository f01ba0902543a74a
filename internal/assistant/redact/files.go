package redact

import (
	"context"
	"slices"

	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/change"
	"flightroom/internal/gate"
	"flightroom/internal/workcopy"
)

// log returns a proposal's CI log as the agent would see it. That takes the
// commit which CI ran on, and without that commit nothing of the log is shown.
func (s Screen) log(ctx context.Context, j *change.Job, p apitypes.Proposal, log string) string {
	screened := gate.WithheldLog
	_ = s.within(ctx, j, p.Repository, func(g *gate.Gate) { screened = g.Repositories()[0].ScreenLog(log) })
	return screened
}

// seenAndHidden lists the files that the job's agent has seen, and that are kept from this reader.
func (s Screen) seenAndHidden(ctx context.Context, j *change.Job) (places []change.Place, err error) {
	sent, err := s.DB.Sent(ctx, j.ID)
	for _, e := range sent {
		if place := (change.Place{Repository: e.Repository, Path: e.Path}); s.hides(e.Repository, e.Path) && !slices.Contains(places, place) {
			places = append(places, place)
		}
	}
	return places, err
}

// copying returns the paths of those files that may quote one of the originals: all of them, if these cannot be looked at.
func (s Screen) copying(ctx context.Context, j *change.Job, originals []change.Place, files change.Files) (paths []string) {
	for _, t := range j.Targets {
		here := slices.DeleteFunc(slices.Clone(originals), func(place change.Place) bool { return place.Repository != t.Repository })
		if len(here) == 0 {
			continue
		}
		if err := s.within(ctx, j, t.Repository, func(g *gate.Gate) { paths = append(paths, g.Copying(here, files)...) }); err != nil {
			return files.Paths()
		}
	}
	return paths
}

// within puts a gate in front of the commit that the job pushed to a repository, or else the one that it worked on.
func (s Screen) within(ctx context.Context, j *change.Job, repository string, look func(*gate.Gate)) error {
	t, err := j.Target(repository)
	if err != nil {
		return err
	}
	remote, err := s.Remotes.Of(ctx, *t)
	if err != nil {
		return err
	}
	var work *workcopy.Copy
	switch {
	case t.Proposal != nil:
		work, err = remote.At(ctx, t.Proposal.Commit)
	case t.HasDraft():
		work, err = remote.At(ctx, t.Draft.Parent)
	default:
		work, err = remote.FetchBase(ctx, *t)
	}
	if err != nil {
		return err
	}
	defer work.Close()
	g, err := gate.New([]gate.Source{{Name: t.Repository, Work: work, Base: work.Base(), Pushed: t.Beneath()}}, &gate.Ledger{}, gate.Terms{Policy: s.rules})
	if err == nil {
		look(g)
	}
	return err
}
