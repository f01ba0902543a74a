package github

import (
	"cmp"
	"context"
	"crypto/rsa"
	"fmt"
	"maps"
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

	"flightroom/internal/fault"
	"flightroom/internal/providers"
	"flightroom/internal/providers/hostapi"
)

// renewBefore leaves a token enough life for a slow clone.
const renewBefore = 15 * time.Minute

// app holds an App's key and the installation tokens made with it.
type app struct {
	id  int64
	key *rsa.PrivateKey

	mu     sync.Mutex
	tokens map[string]*gh.InstallationToken
}

var pemArmor = regexp.MustCompile(`(-----[A-Z ]+-----)\s*`)

func newApp(account providers.Account) (*app, error) {
	// A key pasted into a one-line field has lost its line breaks, or spells them \n.
	pem := pemArmor.ReplaceAllString(strings.ReplaceAll(account.AppKey, `\n`, "\n"), "\n$1\n")
	key, err := jwt.ParseRSAPrivateKeyFromPEM([]byte(pem))
	if err != nil || account.AppID <= 0 {
		return nil, fault.New(fault.Invalid, "A GitHub App needs its App ID and its private key, the whole .pem file that GitHub generated.")
	}
	return &app{id: account.AppID, key: key, tokens: map[string]*gh.InstallationToken{}}, nil
}

func (p *app) forget(token string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	maps.DeleteFunc(p.tokens, func(_ string, t *gh.InstallationToken) bool { return t.GetToken() == token })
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
	return a.as(signed), err
}

// cachedToken returns the token kept under a name, minting one if it is about to expire.
func (a *Adapter) cachedToken(name string, mint func(*gh.AppsService) (*gh.InstallationToken, *gh.Response, error)) (string, error) {
	a.app.mu.Lock()
	token := a.app.tokens[name]
	a.app.mu.Unlock()
	if time.Until(token.GetExpiresAt().Time) > renewBefore {
		return token.GetToken(), nil
	}
	client, err := a.asApp()
	if err != nil {
		return "", err
	}
	if token, _, err = mint(client.Apps); err != nil {
		return "", err
	}
	if token.GetToken() == "" {
		return "", hostapi.ErrUnreadable
	}
	a.app.mu.Lock()
	defer a.app.mu.Unlock()
	a.app.tokens[name] = token
	return token.GetToken(), nil
}

func (a *Adapter) repositoryToken(ctx context.Context, repo hostapi.Repo) (string, error) {
	return a.cachedToken(repo.String(), func(apps *gh.AppsService) (*gh.InstallationToken, *gh.Response, error) {
		installation, _, err := apps.FindRepositoryInstallation(ctx, url.PathEscape(repo.Owner()), url.PathEscape(repo.Name))
		if hostapi.Refused(err, http.StatusNotFound) {
			err = notInstalled(repo.Address)
		}
		if err != nil {
			return nil, nil, err
		}
		return apps.CreateInstallationToken(ctx, installation.GetID(), &gh.InstallationTokenOptions{Repositories: []string{repo.Name}})
	})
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
	position, outerErr := hostapi.Page(outer)
	n, innerErr := hostapi.Page(inner)
	if err := cmp.Or(outerErr, innerErr); err != nil {
		return nil, "", err
	}
	installations, err := a.installations(ctx)
	if err != nil || position > len(installations) {
		return nil, "", err
	}
	id := installations[position-1].GetID()
	token, err := a.cachedToken(strconv.FormatInt(id, 10), func(apps *gh.AppsService) (*gh.InstallationToken, *gh.Response, error) {
		return apps.CreateInstallationToken(ctx, id, &gh.InstallationTokenOptions{Permissions: &gh.InstallationPermissions{Metadata: new("read")}})
	})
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
