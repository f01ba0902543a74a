package redact

import (
	"context"

	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/change"
	"flightroom/internal/gate"
)

// log returns a proposal's CI log as the agent would see it. That takes the
// commit which CI ran on, and without that commit nothing of the log is shown.
func (s Screen) log(ctx context.Context, j *change.Job, p apitypes.Proposal, log string) string {
	target, err := j.Target(p.Repository)
	if err != nil {
		return gate.WithheldLog
	}
	repository, err := s.Remotes.Of(ctx, *target)
	if err != nil {
		return gate.WithheldLog
	}
	work, err := repository.At(ctx, p.Commit)
	if err != nil {
		return gate.WithheldLog
	}
	defer work.Close()
	source := gate.Source{Name: p.Repository, Work: work, Base: work.Base(), Pushed: target.Beneath()}
	g, err := gate.New([]gate.Source{source}, &gate.Ledger{}, gate.Terms{Policy: s.rules})
	if err != nil {
		return gate.WithheldLog
	}
	return g.Repositories()[0].ScreenLog(log)
}
