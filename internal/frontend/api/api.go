// Package api is the REST API. Each route decodes, calls one operation and
// renders; the operation checks permissions.
package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"path"
	"reflect"
	"strings"
	"unicode/utf8"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humaecho"
	"github.com/labstack/echo/v4"

	"flightroom/internal/accounts/admin"
	"flightroom/internal/accounts/auth"
	"flightroom/internal/apply"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/policy"
	"flightroom/internal/domain/version"
	"flightroom/internal/jobs"
	"flightroom/internal/jobs/campaign"
	"flightroom/internal/watch"
)

// Prefix is where the API is served.
const Prefix = "/api/v1"

// API holds the operations behind the routes.
type API struct {
	Jobs      *jobs.Service
	Apply     *apply.Service
	Campaigns *campaign.Service
	Admin     *admin.Service
	Watcher   *watch.Watcher
	Tokens    auth.Tokens
	SignIns   *auth.SignIns
	Log       *slog.Logger
	PublicURL string
	Assistants

	huma huma.API
}

// Mount adds the routes, and the OpenAPI document at openapi.json, which needs no token.
func (a *API) Mount(e *echo.Echo) {
	useProblems()
	config := huma.DefaultConfig("Flightroom", version.String())
	config.DocsPath = ""
	config.SchemasPath = ""
	config.CreateHooks = nil
	config.Servers = []*huma.Server{{URL: Prefix}}
	config.Formats = map[string]huma.Format{"application/json": jsonFormat, "json": jsonFormat}
	config.Components.Schemas = huma.NewMapRegistry("#/components/schemas/", schemaName)
	config.Components.Schemas.RegisterTypeAlias(reflect.TypeFor[policy.Lines](), reflect.TypeFor[linesSchema]())
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
	config.Security = []map[string][]string{{"token": {}}}
	group := e.Group(Prefix, a.authenticate)
	a.huma = humaecho.NewWithGroup(e, group, config)
	group.RouteNotFound("/*", func(c echo.Context) error {
		return WriteProblem(c, fault.New(fault.NotFound, "The API has no such route. %s/openapi.json lists them.", Prefix))
	})
	a.jobRoutes()
	a.decisionRoutes()
	a.campaignRoutes()
	a.streamRoutes()
	a.findRoutes()
	a.putRoutes()
	a.tokenRoutes()
	a.peopleRoutes()
	a.signInRoutes()
	a.projectRoutes()
	a.conventionRoutes()
	a.hostAccountRoutes()
	a.connectionRoutes()
	a.aiRoutes()
	a.policyRoutes()
	a.recordRoutes()
	a.assistantRoutes()
}

type actorKey struct{}

func actorIn(ctx context.Context) org.Actor {
	if actor, ok := ctx.Value(actorKey{}).(org.Actor); ok {
		return actor
	}
	return org.Actor{User: org.User{Disabled: true}}
}

// Bearer returns the token in a request's Authorization header, or "".
func Bearer(r *http.Request) string {
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return token
	}
	return ""
}

func (a *API) authenticate(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		r := c.Request()
		if strings.HasPrefix(c.Path(), Prefix+"/openapi") {
			return next(c)
		}
		// Every body is JSON, whatever curl -d calls it.
		r.Header.Set("Content-Type", "application/json")
		c.Response().Header().Set("Cache-Control", "no-store")
		if c.Path() == Prefix+loginPath {
			return next(c)
		}
		actor, err := a.Tokens.Authenticate(r.Context(), Bearer(r), org.ViaAPI)
		if err != nil {
			return WriteProblem(c, fault.Public(a.Log, err))
		}
		c.SetRequest(r.WithContext(context.WithValue(r.Context(), actorKey{}, actor)))
		return next(c)
	}
}

var jsonFormat = huma.Format{
	Marshal: huma.DefaultJSONFormat.Marshal,
	Unmarshal: func(data []byte, v any) error {
		if !utf8.Valid(data) {
			return errors.New("the body is not UTF-8")
		}
		return json.Unmarshal(bytes.TrimPrefix(data, []byte("\uFEFF")), v)
	},
}

// schemaName puts the package in front where a bare name would clash or say nothing.
func schemaName(t reflect.Type, hint string) string {
	name := huma.DefaultSchemaNamer(t, hint)
	if strings.Contains(t.String(), "providers.") {
		return "Host" + name
	}
	if path.Base(t.PkgPath()) == "jobs" {
		return "Job" + name
	}
	return name
}

type linesSchema struct{}

func (linesSchema) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{OneOf: []*huma.Schema{{Type: huma.TypeArray, Items: &huma.Schema{Type: huma.TypeString}}, {Type: huma.TypeString}}}
}
