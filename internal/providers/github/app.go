package github

import (
	"cmp"
	"context"
	"crypto/rsa"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/golang-jwt/jwt/v5"
	gh "github.com/google/go-github/v62/github"

	"flightroom/internal/domain/fault"
	"flightroom/internal/limits"
	"flightroom/internal/providers"
	"flightroom/internal/providers/adapterkit"
)

// renewBefore leaves a token enough life for a slow clone.
const renewBefore = 15 * time.Minute

// app holds an App's key and the installation tokens made with it.
type app struct {
	id  int64
	key *rsa.PrivateKey

	mu     sync.Mutex
	tokens map[string]installationToken
	// dropped holds when each was last dropped for lack of a right.
	dropped map[string]time.Time
}

type installationToken struct {
	credential
	expires time.Time
}

var pemArmor = regexp.MustCompile(`(-----[A-Z ]+-----)\s*`)

func newApp(account providers.Account) (*app, error) {
	// A key pasted into a one-line field has lost its line breaks, or spells them \n.
	pem := pemArmor.ReplaceAllString(strings.ReplaceAll(account.AppKey, `\n`, "\n"), "\n$1\n")
	key, err := jwt.ParseRSAPrivateKeyFromPEM([]byte(pem))
	if err != nil || account.AppID <= 0 {
		return nil, fault.New(fault.Invalid, "A GitHub App needs its App ID and its private key, the whole .pem file that GitHub generated.")
	}
	return &app{id: account.AppID, key: key, tokens: map[string]installationToken{}, dropped: map[string]time.Time{}}, nil
}

// refused drops a token that has stopped working. A token keeps the rights that
// it was made with, so one that lacks a right goes too, in case an administrator
// has granted that since. The right may be missing for good, hence the pause.
func (p *app) refused(token string, refusal *adapterkit.Refusal) {
	lacksRight := refusal.Status == http.StatusForbidden && refusal.Header.Get("X-Accepted-GitHub-Permissions") != ""
	p.mu.Lock()
	defer p.mu.Unlock()
	for name, kept := range p.tokens {
		switch {
		case kept.token != token:
		case refusal.Status == http.StatusUnauthorized:
			delete(p.tokens, name)
		case lacksRight && time.Since(p.dropped[name]) > time.Minute:
			delete(p.tokens, name)
			p.dropped[name] = time.Now()
		}
	}
}

// asApp returns a client that speaks as the App itself.
func (a *Adapter) asApp() (*gh.Client, error) {
	// GitHub refuses a time ahead of its own, and a life above ten minutes.
	issued := time.Now().Add(-time.Minute)
	signed, err := jwt.NewWithClaims(jwt.SigningMethodRS256, jwt.RegisteredClaims{
		Issuer:    strconv.FormatInt(a.app.id, 10),
		IssuedAt:  jwt.NewNumericDate(issued),
		ExpiresAt: jwt.NewNumericDate(issued.Add(9 * time.Minute)),
	}).SignedString(a.app.key)
	return a.as(credential{signed, "app"}), err
}

// grant is what a token is to be made for.
type grant struct {
	installation int64
	options      gh.InstallationTokenOptions
}

// cachedToken returns the token kept under a name, making one if it is about to expire.
func (a *Adapter) cachedToken(ctx context.Context, name string, wanted func(*gh.AppsService) (grant, error)) (credential, error) {
	a.app.mu.Lock()
	kept := a.app.tokens[name]
	a.app.mu.Unlock()
	if time.Until(kept.expires) > renewBefore {
		return kept.credential, nil
	}
	client, err := a.asApp()
	if err != nil {
		return credential{}, err
	}
	g, err := wanted(client.Apps)
	if err != nil {
		return credential{}, err
	}
	made, _, err := client.Apps.CreateInstallationToken(ctx, g.installation, &g.options)
	if err != nil {
		return credential{}, err
	}
	if made.GetToken() == "" {
		return credential{}, adapterkit.ErrUnreadable
	}
	kept = installationToken{credential{made.GetToken(), strconv.FormatInt(g.installation, 10)}, made.GetExpiresAt().Time}
	a.app.mu.Lock()
	defer a.app.mu.Unlock()
	a.app.tokens[name] = kept
	return kept.credential, nil
}

func (a *Adapter) repositoryToken(ctx context.Context, repo adapterkit.Repo) (credential, error) {
	return a.cachedToken(ctx, repo.String(), func(apps *gh.AppsService) (grant, error) {
		installation, _, err := apps.FindRepositoryInstallation(providers.Fresh(ctx), url.PathEscape(repo.Owner()), url.PathEscape(repo.Name))
		if adapterkit.Refused(err, http.StatusNotFound) {
			err = notInstalled(repo.Address)
		}
		if err != nil {
			return grant{}, err
		}
		return grant{installation.GetID(), gh.InstallationTokenOptions{Repositories: []string{repo.Name}, Permissions: leastRights(installation.Permissions)}}, nil
	})
}

// leastRights returns those that Flightroom needs, as far as they are granted:
// GitHub refuses to make a token with more. Asking for none would give it all of the App's.
func leastRights(granted *gh.InstallationPermissions) *gh.InstallationPermissions {
	if granted == nil {
		granted = &gh.InstallationPermissions{Contents: new("write"), PullRequests: new("write")}
	}
	read := func(level *string) *string {
		if level == nil {
			return nil
		}
		return new("read")
	}
	return &gh.InstallationPermissions{
		Metadata: new("read"), Contents: granted.Contents, PullRequests: granted.PullRequests, Issues: granted.Issues,
		Actions: read(granted.Actions), Checks: read(granted.Checks), Statuses: read(granted.Statuses),
	}
}

// listingToken opens nothing but the names of an installation's repositories.
func (a *Adapter) listingToken(ctx context.Context, installation int64) (credential, error) {
	return a.cachedToken(ctx, strconv.FormatInt(installation, 10), func(*gh.AppsService) (grant, error) {
		return grant{installation, gh.InstallationTokenOptions{Permissions: &gh.InstallationPermissions{Metadata: new("read")}}}, nil
	})
}

// checkInstallations also makes one request as each, which tells its budget.
func (a *Adapter) checkInstallations(ctx context.Context) error {
	installations, err := a.installations(ctx)
	if err != nil {
		return err
	}
	for _, installation := range installations[:min(len(installations), limits.HostPages)] {
		token, err := a.listingToken(ctx, installation.GetID())
		if err != nil {
			return err
		}
		if _, _, err := a.as(token).Apps.ListRepos(ctx, &gh.ListOptions{PerPage: 1}); err != nil {
			return err
		}
	}
	return nil
}

func notInstalled(where providers.Address) error {
	return fault.New(fault.HostUnreachable, "The GitHub App is not installed on %s. Install it there, or check the address.", where).Because(providers.ReasonNoAccess)
}

// installations returns those under the account's address, at least one, oldest first.
func (a *Adapter) installations(ctx context.Context) ([]*gh.Installation, error) {
	client, err := a.asApp()
	if err != nil {
		return nil, err
	}
	found, err := all(func(p gh.ListOptions) ([]*gh.Installation, *gh.Response, error) {
		return client.Apps.ListInstallations(ctx, &p)
	})
	if err != nil {
		return nil, err
	}
	found = slices.DeleteFunc(found, func(i *gh.Installation) bool {
		return i.SuspendedAt != nil || len(a.home.Path) > 0 && !strings.EqualFold(i.GetAccount().GetLogin(), a.home.Path[0])
	})
	if len(found) == 0 {
		return nil, notInstalled(a.home)
	}
	slices.SortFunc(found, func(x, y *gh.Installation) int { return cmp.Compare(x.GetID(), y.GetID()) })
	return found, nil
}

// installedRepositories walks the installations. Its cursor is "INSTALLATION.PAGE", both counted from 1.
func (a *Adapter) installedRepositories(ctx context.Context, cursor string) ([]string, string, error) {
	outer, inner, _ := strings.Cut(cursor, ".")
	position, outerErr := adapterkit.Page(outer)
	n, innerErr := adapterkit.Page(inner)
	if err := cmp.Or(outerErr, innerErr); err != nil {
		return nil, "", err
	}
	installations, err := a.installations(ctx)
	if err != nil || position > len(installations) {
		return nil, "", err
	}
	token, err := a.listingToken(ctx, installations[position-1].GetID())
	if err != nil {
		return nil, "", err
	}
	found, response, err := a.as(token).Apps.ListRepos(ctx, new(page(n)))
	if err != nil {
		return nil, "", err
	}
	next := ""
	if response.NextPage != 0 {
		next = fmt.Sprintf("%d.%d", position, response.NextPage)
	} else if position < len(installations) {
		next = fmt.Sprintf("%d.1", position+1)
	}
	return a.addresses(found.Repositories), next, nil
}
