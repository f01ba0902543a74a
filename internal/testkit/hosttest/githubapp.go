package hosttest

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

var appKey = sync.OnceValues(func() (*rsa.PrivateKey, error) { return rsa.GenerateKey(rand.Reader, 2048) })

type gitHubApp struct {
	key *rsa.PrivateKey
	// tokens maps each installation token to the one repository that it opens, or to "".
	tokens sync.Map
}

// GitHubApp starts the fake of GitHub with an App's account in place of a token.
func GitHubApp(tb testing.TB) Host {
	tb.Helper()
	key, err := appKey()
	if err != nil {
		tb.Fatal(err)
	}
	g := newGitHub(tb)
	g.app = &gitHubApp{key: key}
	g.account.Token = ""
	g.account.AppID = 4711
	g.account.AppKey = string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}))

	// The App serves other programs too, so it has more rights than Flightroom needs, and lacks one.
	granted := map[string]string{
		"metadata": "read", "contents": "write", "pull_requests": "write", "actions": "write", "statuses": "read", "workflows": "write", "administration": "write",
	}
	installation := object{"id": 42, "account": object{"login": owner}, "permissions": granted}
	g.route("GET /api/v3/app/installations", nil, func(c call) { c.ok([]object{installation}) })
	g.on("GET /installation", func(c call) { c.ok(installation) })
	g.route("POST /api/v3/app/installations/42/access_tokens", nil, func(c call) {
		var asked struct {
			Repositories []string
			Permissions  map[string]string
		}
		c.read(&asked)
		if asked.Permissions == nil {
			asked.Permissions = granted
		}
		for right, level := range asked.Permissions {
			if granted[right] == "" || level == "write" && granted[right] != level {
				c.reply(http.StatusUnprocessableEntity, object{"message": "The permissions requested are not granted to this installation."})
				return
			}
			if level == "write" && right != "contents" && right != "pull_requests" {
				tb.Errorf("a token may write %s", right)
			}
		}
		token := "ghs_4711_" + strings.Repeat(rand.Text()+".-", 18)
		g.app.tokens.Store(token, strings.Join(asked.Repositories, ","))
		c.reply(http.StatusCreated, object{"token": token, "expires_at": time.Now().Add(time.Hour).UTC().Format(time.RFC3339)})
	})
	g.route("GET /api/v3/installation/repositories", nil, func(c call) { c.ok(object{"repositories": g.repositories(c)}) })
	return g
}

// admits wants the App's own signature on the App's routes, and an installation token elsewhere.
func (a *gitHubApp) admits(token, path string) bool {
	if strings.HasPrefix(path, "/api/v3/app/") || strings.HasSuffix(path, "/installation") {
		var claims jwt.RegisteredClaims
		_, err := jwt.ParseWithClaims(token, &claims, func(*jwt.Token) (any, error) { return &a.key.PublicKey, nil },
			jwt.WithValidMethods([]string{"RS256"}), jwt.WithIssuer("4711"), jwt.WithIssuedAt(), jwt.WithExpirationRequired())
		return err == nil && time.Until(claims.ExpiresAt.Time) <= 10*time.Minute
	}
	stored, _ := a.tokens.Load(token)
	only, issued := stored.(string)
	_, inside, isRepo := strings.Cut(strings.Replace(path, ".git/", "/", 1), "/"+owner+"/")
	return issued && path != "/api/v3/user" && (!isRepo || strings.HasPrefix(inside+"/", only+"/"))
}
