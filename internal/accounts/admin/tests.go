package admin

import (
	"context"
	"errors"

	"golang.org/x/sync/errgroup"

	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/limits"
	"flightroom/internal/llm/models"
	"flightroom/internal/providers"
	"flightroom/internal/spend"
)

// tryConnection asks the host whether it takes the credentials, and then whether they can read and
// push to each of the connection's repositories. A host with no API has only the latter.
// The connection need not be stored as it is given. Its calls count toward the health of countsFor.
func (s *Service) tryConnection(ctx context.Context, c org.Connection, countsFor string) error {
	if err := s.probeBorrowing(ctx, c); err != nil {
		return err
	}
	repositories, err := s.DB.RepositoriesOn(ctx, c.ID)
	if err != nil {
		return err
	}
	c.ID = countsFor
	host, err := s.Remotes.Host(c)
	if err != nil {
		return err
	}
	if err := promptly(ctx, c, host.Check); err != nil {
		return err
	}
	if len(repositories) == 0 && c.Provider != org.PlainGit {
		return promptly(ctx, c, func(ctx context.Context) error { return needRepositories(ctx, host, c) })
	}
	return s.tryRepositories(ctx, c, repositories)
}

// TestRepositories is a connection's test for some of its repositories alone.
func (s *Service) TestRepositories(ctx context.Context, actor org.Actor, connection string, repositories []org.Repository) error {
	c, err := s.connection(ctx, actor, connection, org.Administer)
	if err != nil {
		return err
	}
	return s.tryRepositories(ctx, c, repositories)
}

func (s *Service) tryRepositories(ctx context.Context, c org.Connection, repositories []org.Repository) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(reachAtOnce)
	for _, r := range repositories {
		group.Go(func() error {
			return promptly(ctx, c, func(ctx context.Context) error { return s.tryRepository(ctx, c, r) })
		})
	}
	return group.Wait()
}

func (s *Service) tryRepository(ctx context.Context, c org.Connection, r org.Repository) error {
	remote, err := s.Remotes.OpenWith(ctx, c, r)
	if err != nil {
		return err
	}
	if _, err := remote.Refs(ctx); err != nil {
		return asUnreachable(err)
	}
	return asUnreachable(remote.TestPush(ctx))
}

// asUnreachable gives a fault the code that answers a request, in place of one that explains a failed job.
func asUnreachable(err error) error {
	if f, ok := fault.As(err); ok {
		return &fault.Error{Code: fault.HostUnreachable, Reason: f.Reason, Message: f.Message, RetryAfter: f.RetryAfter}
	}
	return err
}

var errSlow = errors.New("the test ran out of time")

// promptly runs one step of a test, for which a person is waiting.
func promptly(ctx context.Context, c org.Connection, step func(context.Context) error) error {
	bounded, cancel := context.WithTimeoutCause(ctx, limits.HostTestTime, errSlow)
	defer cancel()
	err := step(bounded)
	if err != nil && errors.Is(context.Cause(bounded), errSlow) {
		return fault.New(fault.HostUnreachable, "%s sent no answer within %s. It may be overloaded, or a firewall or proxy may drop the connection.",
			c.URL, safetext.Duration(limits.HostTestTime)).Because(providers.ReasonUnreachable)
	}
	return err
}

// needRepositories catches the address of a page, whose path narrows a connection to nothing.
func needRepositories(ctx context.Context, host providers.Host, c org.Connection) error {
	address, err := providers.ParseAddress(c.URL)
	if err != nil || len(address.Path) == 0 {
		return err
	}
	page, next, err := host.Repositories(ctx, "")
	if err == nil && len(page) == 0 && next == "" {
		return fault.New(fault.Invalid, "The host accepts the credentials, but shows them no repository under %s. "+
			"The address should end at the host, or at an organization or group that has repositories.", c.URL)
	}
	return err
}

// tryAI makes one real tool call there and back. The AI need not be stored as it is given.
func (s *Service) tryAI(ctx context.Context, ai org.AI) error {
	model, err := s.Models.Open(ai)
	if err != nil {
		return err
	}
	return spend.Explain(s.Log, ai, models.Probe(ctx, model))
}

// unsaved is the id under which a change is tested before it is saved, so that its failure says nothing of what is stored.
const unsaved = "unsaved"

// noteTest returns a test's outcome, and has a failure show in the health even if each call by itself went well.
func (s *Service) noteTest(ctx context.Context, id string, outcome error) error {
	monitor := s.Models.Health
	if _, failed := fault.As(outcome); !failed || monitor == nil {
		return outcome
	}
	if latest, err := monitor.Latest(ctx); err == nil && latest[id].Failure == "" {
		monitor.Record(id, ReasonTestFailed)
	}
	return outcome
}

// ReasonTestFailed marks the refusal of a change that was to be saved only if it passes its test.
const ReasonTestFailed = "test_failed"

func notSaved(failure error) error {
	f, ok := fault.As(failure)
	if !ok {
		return failure
	}
	return fault.New(fault.Invalid, "The test failed, so nothing was saved and the stored credentials stay in use. %s", f.Message).Because(ReasonTestFailed)
}
