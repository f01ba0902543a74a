package apply

import (
	"context"

	"flightroom/internal/change"
)

// TakesPullRequests reports whether a target's host has pull requests, without
// asking it. In doubt it says yes, and OpenPullRequest then gives the reason.
func (s *Service) TakesPullRequests(ctx context.Context, t change.Target) bool {
	repository, err := s.Remotes.Of(ctx, t)
	return err != nil || repository.HasAPI()
}
