package admin

import (
	"regexp"

	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/safetext"
)

// PeopleFields are the settings of a connection that bear on people's own accounts, and on work that starts on the host.
type PeopleFields struct {
	SharedPullRequests *bool   `json:"shared_pull_requests,omitempty" doc:"Open pull requests under the connection's account for people with no link, even where approvals count"`
	HookSecret         *string `json:"hook_secret,omitempty" doc:"The secret of the host's webhook to /hooks/NAME"`
	OAuthClientID      *string `json:"oauth_client_id,omitempty" doc:"Lets people link their accounts by signing in to the host"`
	OAuthClientSecret  *string `json:"oauth_client_secret,omitempty"`
	OAuthTenant        *string `json:"oauth_tenant,omitempty" doc:"For Azure DevOps: the Microsoft Entra tenant of the client"`
}

// oauthName fits a client's id and a tenant, both of which go into addresses.
var oauthName = regexp.MustCompile(`^(?:\w[\w.-]{0,254})?$`)

// onto sets the fields on c, which is was with its other fields changed.
func (f PeopleFields) onto(was, c org.Connection) (org.Connection, error) {
	set(&c.SharedPullRequests, f.SharedPullRequests)
	set((*string)(&c.HookSecret), f.HookSecret)
	set(&c.OAuthClientID, f.OAuthClientID)
	set((*string)(&c.OAuthClientSecret), f.OAuthClientSecret)
	set(&c.OAuthTenant, f.OAuthTenant)
	c.OAuthClientID = safetext.Trim(c.OAuthClientID)
	c.OAuthTenant = safetext.Trim(c.OAuthTenant)

	var err error
	c.HookSecret, err = cleanKey("hook secret", string(c.HookSecret))
	if err != nil {
		return c, err
	}
	c.OAuthClientSecret, err = cleanToken("OAuth client's secret", string(c.OAuthClientSecret))
	if c.OAuthClientID == "" && f.OAuthClientSecret == nil {
		c.OAuthClientSecret = ""
	}
	switch {
	case err != nil:
		return c, err
	case c.Provider == org.PlainGit && (c.HookSecret != "" || c.OAuthClientID != ""):
		return c, fault.New(fault.Invalid, "A plain git host has neither webhooks nor OAuth that Flightroom knows. Leave those fields out.")
	case !oauthName.MatchString(c.OAuthClientID) || !oauthName.MatchString(c.OAuthTenant):
		return c, fault.New(fault.Invalid, "An OAuth client's id and its tenant hold only letters, digits and . _ -. Paste them again.")
	case (c.OAuthClientID == "") != (c.OAuthClientSecret == ""):
		return c, fault.New(fault.Invalid, "An OAuth client needs both its id and its secret.")
	case c.URL != was.URL && c.OAuthClientSecret != "" && f.OAuthClientSecret == nil:
		return c, fault.New(fault.Invalid, "A stored secret is never sent to a new address. Give the OAuth client's secret again along with the address.")
	}
	return c, nil
}
