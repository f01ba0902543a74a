package api

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/limits"
)

// route is a method and a path, as in "GET /jobs/{id}", with what it does.
type route struct {
	pattern, summary string
	status           int
	// keyed marks a route that takes an Idempotency-Key.
	keyed bool
}

func does(pattern, summary string) route {
	return route{pattern: pattern, summary: summary, status: http.StatusOK}
}

func creates(pattern, summary string) route {
	return route{pattern: pattern, summary: summary, status: http.StatusCreated}
}

func queues(pattern, summary string) route {
	return route{pattern: pattern, summary: summary, status: http.StatusAccepted}
}

var nameOf = strings.NewReplacer("/", "-", ".", "-", "{", "by-", "}", "")

// register adds a route whose handler returns huma's own kind of output.
func register[I, O any](a *API, r route, handler func(context.Context, org.Actor, *I) (*O, error)) {
	method, path, _ := strings.Cut(r.pattern, " ")
	operation := huma.Operation{
		OperationID: strings.ToLower(method) + nameOf.Replace(path), Method: method, Path: path, Summary: r.summary,
		DefaultStatus: r.status, MaxBodyBytes: limits.BodyBytes + 1, BodyReadTimeout: 30 * time.Second,
		Middlewares: huma.Middlewares{checkQuery},
	}
	if r.keyed {
		takeKey(&operation)
	}
	huma.Register(a.huma, operation, func(ctx context.Context, in *I) (*O, error) {
		out, err := handler(ctx, actorIn(ctx), in)
		if err != nil {
			return nil, newProblem(fault.Public(a.Log, err))
		}
		return out, nil
	})
}

// handle adds a route that answers with JSON.
func handle[I, O any](a *API, r route, handler func(context.Context, org.Actor, *I) (O, error)) {
	register(a, r, func(ctx context.Context, actor org.Actor, in *I) (*struct{ Body O }, error) {
		body, err := handler(ctx, actor, in)
		return &struct{ Body O }{body}, err
	})
}

// perform adds a route that answers with no content.
func perform[I any](a *API, pattern, summary string, handler func(context.Context, org.Actor, *I) error) {
	register(a, route{pattern: pattern, summary: summary, status: http.StatusNoContent}, func(ctx context.Context, actor org.Actor, in *I) (*struct{}, error) {
		return &struct{}{}, handler(ctx, actor, in)
	})
}

// List is a list, or one page of it.
type List[T any] struct {
	Items []T     `json:"items" nullable:"false"`
	Next  *string `json:"next" doc:"Pass it as cursor for the next page; null on the last"`
}

func whole[T any](items []T, err error) (List[T], error) { return paged(items, "", err) }

func paged[T any](items []T, next string, err error) (List[T], error) {
	list := List[T]{Items: append([]T{}, items...)}
	if next != "" {
		list.Next = &next
	}
	return list, err
}

// The parameters that many routes share. They are exported because huma reads only such fields.
type (
	// None is no parameter.
	None struct{}
	// Paging chooses a page.
	Paging struct {
		Cursor string `query:"cursor"`
		Limit  int    `query:"limit" minimum:"0" doc:"50 by default, 200 at most"`
	}
	// InProject names a project.
	InProject struct {
		Project string `path:"project"`
	}
	// Named names a connection, an AI or a repository.
	Named struct {
		Name string `path:"name"`
	}
	// WithID names a job or a token.
	WithID struct {
		ID string `path:"id"`
	}
	// WithEmail names a user.
	WithEmail struct {
		Email string `path:"email"`
	}
)

// Tested is the answer of a test that passed. One that fails is a problem.
type Tested struct {
	OK bool `json:"ok"`
}
