package auth

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"flightroom/internal/domain/safetext"
	"flightroom/internal/limits"
)

// provider is what discovery has told us.
type provider struct {
	*oidc.Provider
	oauth   oauth2.Config
	keysURL string
	// appKeys checks the tokens of an Entra ID app that has a signing key of its
	// own, which is listed only on request: https://github.com/coreos/go-oidc/issues/215
	appKeys *oidc.Provider
}

// discover asks the provider on first use, so that its outage cannot keep the server from starting.
func (s *SSO) discover(ctx context.Context) (*provider, error) {
	if known := s.provider.Load(); known != nil {
		return known, nil
	}
	found, err := oidc.NewProvider(ctx, s.Issuer)
	if other, ok := errors.AsType[*oidc.IssuerMismatchError](err); ok {
		return nil, wrongIssuer(other.Discovered)
	}
	var offered struct {
		Scopes      []string `json:"scopes_supported"`
		AuthMethods []string `json:"token_endpoint_auth_methods_supported"`
		KeysURL     string   `json:"jwks_uri"`
	}
	if err == nil {
		err = found.Claims(&offered)
	}
	if err != nil {
		return nil, &trouble{"The sign-on provider's description could not be read. An administrator should check FLIGHTROOM_OIDC_ISSUER, and that this server can reach it.", err}
	}
	endpoint := found.Endpoint()
	endpoint.AuthStyle = s.authStyle(offered.AuthMethods)
	separator := "?"
	if strings.Contains(offered.KeysURL, "?") {
		separator = "&"
	}
	appKeys := oidc.ProviderConfig{IssuerURL: s.Issuer, JWKSURL: offered.KeysURL + separator + "appid=" + url.QueryEscape(s.ClientID)}
	p := &provider{Provider: found, keysURL: offered.KeysURL, appKeys: appKeys.NewProvider(ctx), oauth: oauth2.Config{
		ClientID: s.ClientID, ClientSecret: string(s.ClientSecret), Endpoint: endpoint,
		RedirectURL: s.SignIns.publicURL + CallbackPath, Scopes: s.scopes(offered.Scopes),
	}}
	s.provider.Store(p)
	return p, nil
}

func wrongIssuer(discovered string) error {
	advice := "The sign-on provider calls itself " + safetext.Line(discovered, limits.ProviderWords) + ". An administrator must set FLIGHTROOM_OIDC_ISSUER to exactly that."
	if strings.Contains(discovered, "{tenantid}") {
		advice = "FLIGHTROOM_OIDC_ISSUER names every Microsoft tenant at once. An administrator must put your own tenant's id in the place of common or organizations."
	}
	return &trouble{advice, errors.New("the issuer does not match its description")}
}

// authStyle is never left to the library, which would post the one-time code
// again after any failure and report only the second answer.
func (s *SSO) authStyle(offered []string) oauth2.AuthStyle {
	onlyInBody := slices.Contains(offered, "client_secret_post") && !slices.Contains(offered, "client_secret_basic")
	if s.ClientSecret == "" || s.SecretInBody || onlyInBody {
		return oauth2.AuthStyleInParams
	}
	return oauth2.AuthStyleInHeader
}

func (s *SSO) scopes(offered []string) []string {
	scopes := s.Scopes
	if len(scopes) == 0 {
		scopes = []string{"email", "profile"}
		// Some providers refuse a scope that they do not know.
		if slices.Contains(offered, "groups") {
			scopes = append(scopes, "groups")
		}
	}
	if !slices.Contains(scopes, oidc.ScopeOpenID) {
		scopes = append([]string{oidc.ScopeOpenID}, scopes...)
	}
	return scopes
}

func (p *provider) verify(ctx context.Context, raw string) (*oidc.IDToken, error) {
	config := &oidc.Config{ClientID: p.oauth.ClientID}
	id, err := p.Verifier(config).Verify(ctx, raw)
	if err == nil {
		return id, nil
	}
	if id, again := p.appKeys.Verifier(config).Verify(ctx, raw); again == nil {
		return id, nil
	}
	return nil, &trouble{"The sign-on provider's ID token is not valid. An administrator should check this server's clock, and that it can reach the provider's keys.", err}
}

// trouble is a failure between this server and the provider.
type trouble struct {
	// advice names the cause and the remedy, for anybody to read.
	advice string
	// cause is for the log and for doctor. It may hold the provider's own words.
	cause error
}

func (t *trouble) Error() string { return t.advice + " (" + t.cause.Error() + ")" }
func (t *trouble) Unwrap() error { return t.cause }

// remedy says what to do about one of OAuth's error codes.
func remedy(code string) string {
	switch code {
	case "invalid_scope":
		return "An administrator can list the scopes that this application may ask for in FLIGHTROOM_OIDC_SCOPES."
	case "invalid_client", "unauthorized_client":
		return "An administrator should check FLIGHTROOM_OIDC_CLIENT_ID and FLIGHTROOM_OIDC_CLIENT_SECRET, which may have expired, and whether the provider wants FLIGHTROOM_OIDC_SECRET_IN_BODY."
	case "access_denied":
		return "If you did not cancel, ask an administrator to assign you to this application at the provider."
	case "invalid_grant":
		return "Start the sign-in again."
	}
	return "An administrator should check how this application is registered at the provider."
}

func exchangeTrouble(err error) error {
	refusal, ok := errors.AsType[*oauth2.RetrieveError](err)
	if !ok {
		return &trouble{"The sign-on provider gave no usable answer. Try again; an administrator should check that this server can reach it.", err}
	}
	code := safetext.Line(refusal.ErrorCode, limits.NameCharacters)
	return &trouble{
		fmt.Sprintf("The sign-on provider refused this server, saying %q. %s", cmp.Or(code, refusal.Response.Status), remedy(code)),
		fmt.Errorf("%s: %s", refusal.Response.Status, refusal.ErrorDescription),
	}
}

// safeWords bounds text that may come from the provider, which can quote the client secret.
func (s *SSO) safeWords(text string) string {
	if secret := string(s.ClientSecret); secret != "" {
		inHeader := base64.StdEncoding.EncodeToString([]byte(url.QueryEscape(s.ClientID) + ":" + url.QueryEscape(secret)))
		text = strings.NewReplacer(secret, "[secret]", url.QueryEscape(secret), "[secret]", inHeader, "[secret]").Replace(text)
	}
	return safetext.Line(text, limits.ProviderWords)
}

// Check tries what can be tried with nobody signing in: the provider's
// description, its keys, and whether it knows this client.
func (s *SSO) Check(ctx context.Context) error {
	ctx, cancel := s.calling(ctx)
	defer cancel()
	if err := s.check(ctx); err != nil {
		return errors.New(s.safeWords(err.Error()))
	}
	return nil
}

func (s *SSO) check(ctx context.Context) error {
	p, err := s.discover(ctx)
	if err != nil {
		return err
	}
	if err := s.checkKeys(ctx, p.keysURL); err != nil {
		return &trouble{"The provider's signing keys could not be read from " + p.keysURL + ". This server must be able to reach that address.", err}
	}
	// A provider that knows the client goes on to refuse the made-up code.
	_, err = p.oauth.Exchange(ctx, "doctor", oauth2.VerifierOption(oauth2.GenerateVerifier()))
	refusal, answered := errors.AsType[*oauth2.RetrieveError](err)
	if err == nil || answered && refusal.Response.StatusCode < http.StatusInternalServerError && !strings.HasSuffix(refusal.ErrorCode, "_client") {
		return nil
	}
	return exchangeTrouble(err)
}

func (s *SSO) checkKeys(ctx context.Context, address string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	response, err := s.Client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	var set struct{ Keys []json.RawMessage }
	if json.NewDecoder(io.LimitReader(response.Body, limits.BodyBytes)).Decode(&set) != nil || len(set.Keys) == 0 {
		return fmt.Errorf("it answered %s, with no keys", response.Status)
	}
	return nil
}
