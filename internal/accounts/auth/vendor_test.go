package auth_test

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

// The mocks in this file are written from each vendor's documentation and from
// public bug reports, not recorded. They answer in memory, under the vendors' own addresses.

type fields = map[string]any

// account is somebody in a vendor's directory.
type account struct {
	subject, email string
	verified       bool
	groups         []string
	// extra are claims that an administrator has added to the ID token.
	extra fields
}

// vendor is how one provider behaves with its stock settings.
type vendor struct {
	issuer, userinfo string
	// listed are the scopes in its description, and granted those that this client may ask for.
	listed, granted []string
	claims          func(a account, scopes []string) (token, info fields)
}

var basicScopes = []string{"openid", "email", "profile"}

// Okta's code flow gives a thin token, and leaves the rest to userinfo.
var okta = vendor{
	issuer: "https://acme.okta.test", userinfo: "https://acme.okta.test/userinfo",
	listed: append(slices.Clone(basicScopes), "groups"), granted: append(slices.Clone(basicScopes), "groups"),
	claims: func(a account, scopes []string) (token, info fields) {
		info = fields{"email": a.email, "email_verified": a.verified}
		if slices.Contains(scopes, "groups") {
			info["groups"] = a.groups
		}
		return fields{"email": a.email, "preferred_username": a.email}, info
	},
}

// Entra ID never sends email_verified, has userinfo on another host with no groups in it, and lists at most 200.
var entra = vendor{
	issuer: "https://login.microsoftonline.test/tenant/v2.0", userinfo: "https://graph.microsoft.test/oidc/userinfo",
	listed: basicScopes, granted: basicScopes,
	claims: func(a account, _ []string) (token, info fields) {
		token, info = fields{"preferred_username": a.subject + "@example.test"}, fields{}
		if a.email != "" {
			token["email"], info["email"] = a.email, a.email
		}
		if len(a.groups) > 200 {
			token["_claim_names"] = fields{"groups": "src1"}
			token["_claim_sources"] = fields{"src1": fields{"endpoint": "https://graph.microsoft.test/getMemberObjects"}}
		} else if a.groups != nil {
			token["groups"] = a.groups
		}
		return token, info
	},
}

// Google has no groups, calls any address verified, and sets hd only for a Workspace account.
var google = vendor{
	issuer: "https://accounts.google.com", userinfo: "https://openidconnect.googleapis.test/v1/userinfo",
	listed: basicScopes, granted: basicScopes,
	claims: func(a account, _ []string) (token, info fields) {
		return fields{"email": a.email, "email_verified": true}, fields{"email": a.email, "email_verified": true}
	},
}

// Keycloak lists the scopes of the whole realm, and its mapper sends each group's full path.
var keycloak = vendor{
	issuer: "https://id.example.test/realms/acme", userinfo: "https://id.example.test/realms/acme/userinfo",
	listed: append(slices.Clone(basicScopes), "groups"), granted: basicScopes,
	claims: func(a account, _ []string) (token, info fields) {
		paths := []string{}
		for _, group := range a.groups {
			paths = append(paths, "/"+group)
		}
		token = fields{"email": a.email, "email_verified": a.verified, "groups": paths}
		return token, maps.Clone(token)
	},
}

const clientID, clientSecret = "flightroom", "s3cret+of/the=client"

var signingKey = sync.OnceValue(func() *rsa.PrivateKey { return must(rsa.GenerateKey(rand.Reader, 2048)) })

// directory serves a vendor.
type directory struct {
	vendor
	// ownKey lists the signing key only for a request that names the app, as Entra ID does.
	ownKey, userinfoDown bool
	// calls counts requests by the last part of their path.
	calls map[string]int

	who   account
	asked url.Values
}

// authorize plays the browser's visit, and returns what it brings back.
func (d *directory) authorize(address string, who account) url.Values {
	d.who, d.asked = who, must(url.Parse(address)).Query()
	answer := url.Values{"state": {d.asked.Get("state")}}
	for scope := range strings.FieldsSeq(d.asked.Get("scope")) {
		if !slices.Contains(d.granted, scope) {
			answer.Set("error", "invalid_scope")
			answer.Set("error_description", "Invalid scopes: "+scope)
			return answer
		}
	}
	answer.Set("code", "once")
	return answer
}

func (d *directory) RoundTrip(r *http.Request) (*http.Response, error) {
	name := r.URL.Path[strings.LastIndex(r.URL.Path, "/")+1:]
	d.calls[name]++
	status, body := d.answer(name, r)
	w := httptest.NewRecorder()
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	err := json.NewEncoder(w).Encode(body)
	return w.Result(), err
}

func (d *directory) answer(name string, r *http.Request) (int, fields) {
	token, info := d.claims(d.who, strings.Fields(d.asked.Get("scope")))
	switch name {
	case "openid-configuration":
		return http.StatusOK, fields{
			"issuer": d.issuer, "authorization_endpoint": d.issuer + "/authorize", "token_endpoint": d.issuer + "/token", "jwks_uri": d.issuer + "/keys",
			"userinfo_endpoint": d.userinfo, "scopes_supported": d.listed, "token_endpoint_auth_methods_supported": []string{"client_secret_post", "client_secret_basic"},
		}
	case "keys":
		key := fields{"kty": "RSA", "kid": "1", "e": "AQAB", "n": base64.RawURLEncoding.EncodeToString(signingKey().N.Bytes())}
		if d.ownKey && r.URL.Query().Get("appid") != clientID {
			key["kid"] = "the tenant's"
		}
		return http.StatusOK, fields{"keys": []fields{key}}
	case "token":
		return d.exchange(r, token)
	}
	if d.userinfoDown {
		return http.StatusServiceUnavailable, nil
	}
	info["sub"] = d.who.subject
	return http.StatusOK, info
}

func (d *directory) exchange(r *http.Request, claims fields) (int, fields) {
	_, sent, _ := r.BasicAuth()
	if sent != url.QueryEscape(clientSecret) {
		return http.StatusUnauthorized, fields{"error": "invalid_client", "error_description": "AADSTS7000215: Invalid client secret provided: " + sent}
	}
	if r.PostFormValue("code") != "once" {
		return http.StatusBadRequest, fields{"error": "invalid_grant"}
	}
	maps.Copy(claims, d.who.extra)
	maps.Copy(claims, fields{"iss": d.issuer, "aud": clientID, "sub": d.who.subject, "nonce": d.asked.Get("nonce"), "exp": time.Now().Add(time.Hour).Unix()})
	token := jwt.NewWithClaims(jwt.SigningMethodRS256, jwt.MapClaims(claims))
	token.Header["kid"] = "1"
	return http.StatusOK, fields{"access_token": "access", "token_type": "Bearer", "id_token": must(token.SignedString(signingKey()))}
}
