package hostrepo

import (
	"context"
	"errors"

	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/providers"
	"flightroom/internal/workcopy"
)

// pushRights name what a token needs to push, in each host's own words.
var pushRights = map[org.HostKind]string{
	org.GitHub:      `the permission "Contents: Read and write" (a classic token, the scope repo), and an account that may write to the repository`,
	org.GitLab:      "the scope write_repository or api, and at least the Developer role",
	org.AzureDevOps: `the scope "Code (Read & write)", and the permissions Contribute and Create branch`,
	org.Gitea:       "the scope write:repository, and an account that may write to the repository",
	org.PlainGit:    "write access to the repository",
}

// pushKey names a repository under one state of its connection, so that a new token is asked about afresh.
type pushKey struct {
	connection string
	version    org.Version
	url        string
}

func (r *Remote) pushKey() pushKey { return pushKey{r.connection.ID, r.connection.Version, r.URL} }

// TestPush asks the host, as git does before a push, whether the token may push. It sends nothing.
// Call it once the token is known to read the repository. A no is a fault.PushRefused.
func (r *Remote) TestPush(ctx context.Context) error {
	refused, err := git(ctx, r, func(at workcopy.Remote) (bool, error) {
		err := r.cache.OfferPush(ctx, at)
		_, isForbidden := errors.AsType[*workcopy.Refusal](err)
		// Some hosts answer a token that may only read as they answer a stranger.
		f, isFault := fault.As(err)
		if isForbidden || isFault && (f.Reason == providers.ReasonBadToken || f.Reason == providers.ReasonNotFound) {
			return true, nil
		}
		return false, err
	})
	if !refused {
		return err
	}
	r.pushable.Delete(r.pushKey())
	return fault.New(fault.PushRefused, "The token of the connection %s can read %s, but may not push to it. It needs %s. A repository that is archived or a mirror takes no push either.",
		r.connection.Name, r.Name, pushRights[r.connection.Provider]).Because(providers.ReasonNoAccess)
}

// NeedPush is TestPush for a job. A yes is remembered until the connection changes
// or a push is refused. If the host does not say, the push itself will tell.
func (r *Remote) NeedPush(ctx context.Context) error {
	if _, isKnown := r.pushable.Load(r.pushKey()); isKnown {
		return nil
	}
	err := r.TestPush(ctx)
	if err == nil {
		r.pushable.Store(r.pushKey(), true)
	}
	if fault.Is(err, fault.PushRefused) {
		return err
	}
	return nil
}
