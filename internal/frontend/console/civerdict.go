package console

import (
	"context"
	"slices"
	"strings"
	"sync"

	"flightroom/internal/accounts/admin"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/limits"
)

// ciVerdict is what a page says of the secrets in one repository's CI.
type ciVerdict struct {
	admin.CIVerdict
	Repository string
	// Address is that of the repository's page, which takes the form to vouch.
	Address string
	// Version is the repository's, so that nobody vouches for one that has changed since.
	Version string
	// Unread says why there is no verdict.
	Unread   string
	MayVouch bool
}

// CIVerdict waits only briefly for the host, so that a stalled one does not keep its repository from being edited.
func (p inProject) CIVerdict(repository string) ciVerdict {
	ctx, cancel := context.WithTimeout(p.ctx, limits.HostGlanceTime)
	defer cancel()
	shown := ciVerdict{Repository: repository, MayVouch: p.Administers(), Address: p.guided(repositoryAddress(p.Project.Name, repository))}
	if i := slices.IndexFunc(p.Repositories, func(r org.Repository) bool { return strings.EqualFold(r.Name, repository) }); i >= 0 {
		shown.Version = p.Repositories[i].VersionTag()
	}
	verdict, err := p.console.Admin.JudgeCI(ctx, p.Actor, p.Project.Name, repository)
	switch {
	case err == nil:
		shown.CIVerdict = verdict
	case ctx.Err() != nil:
		shown.Unread = "It is still being downloaded. Load this page again in a moment."
	default:
		shown.Unread = fault.Public(p.console.Log, err).Message
	}
	return shown
}

// CIVerdicts returns those of as many repositories as one job can have.
func (p inProject) CIVerdicts() []ciVerdict {
	verdicts := make([]ciVerdict, min(len(p.Repositories), limits.RepositoriesPerJob))
	var reading sync.WaitGroup
	for i := range verdicts {
		reading.Go(func() { verdicts[i] = p.CIVerdict(p.Repositories[i].Name) })
	}
	reading.Wait()
	return verdicts
}

func (c *Console) vouch(v *visit) error {
	_, err := c.Admin.UpdateRepository(v.ctx, v.Actor, v.param("project"), v.param("name"), admin.RepositoryFields{CISecrets: new(org.CISecretsNone)}, v.seen())
	next := v.Here()
	if v.Guided() {
		next = v.guided(projectAddress(v.param("project")))
	}
	return v.done(err, next, "You have vouched that unprotected branches of "+v.param("name")+" get no secrets.")
}
