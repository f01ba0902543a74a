package adapterkit

import (
	"net/http"
	"sync"
)

// Standing returns a test of whether a comment's author belongs to a repository.
// Anybody can comment on a public one, and their words must not steer the agent.
// The host is asked once about each author, and its refusal to say is a no.
func Standing[Author comparable](isPrivate func() (bool, error), isMember func(Author) (bool, error)) func(Author) (bool, error) {
	private := sync.OnceValues(isPrivate)
	members := map[Author]bool{}
	failed := func(err error) bool { return err != nil && !Refused(err, http.StatusForbidden, http.StatusNotFound) }
	return func(author Author) (bool, error) {
		if member, asked := members[author]; asked {
			return member, nil
		}
		member, err := private()
		if !member && !failed(err) {
			member, err = isMember(author)
		}
		if failed(err) {
			return false, err
		}
		members[author] = member
		return member, nil
	}
}
