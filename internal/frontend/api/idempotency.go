package api

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"flightroom/internal/domain/org"
	"flightroom/internal/domain/safetext"
)

// KeyHeader names a request that starts a job or a campaign, so that sending it again starts nothing more.
const KeyHeader = "Idempotency-Key"

// starts is a route that starts a job, another run of one, or a campaign.
func starts(pattern, summary string) route {
	return route{pattern: pattern, summary: summary, status: http.StatusAccepted, keyed: true}
}

type keyInContext struct{}

// takeKey documents the header, and hands it to once.
func takeKey(operation *huma.Operation) {
	operation.Parameters = append(operation.Parameters, &huma.Param{
		Name: KeyHeader, In: "header", Schema: &huma.Schema{Type: huma.TypeString},
		Description: "If the same user sends the same request with this key again within a day, the answer is what the first one started.",
	})
	operation.Middlewares = append(operation.Middlewares, func(ctx huma.Context, next func(huma.Context)) {
		next(huma.WithValue(ctx, keyInContext{}, safetext.Trim(ctx.Header(KeyHeader))))
	})
}

// once has an operation answer a repeated request with what the first one started, as get finds that now.
func once[I, O any](a *API, r route, start func(context.Context, org.Actor, *I) (O, error), get func(context.Context, org.Actor, string) (O, error)) func(context.Context, org.Actor, *I) (O, error) {
	return func(ctx context.Context, actor org.Actor, in *I) (out O, err error) {
		key, _ := ctx.Value(keyInContext{}).(string)
		if key == "" {
			return start(ctx, actor, in)
		}
		request, err := json.Marshal(in)
		if err != nil {
			return out, err
		}
		earlier, err := a.Jobs.Once(ctx, actor, key, append(request, r.pattern...), func(ctx context.Context) (err error) {
			out, err = start(ctx, actor, in)
			return err
		})
		if earlier == "" {
			return out, err
		}
		return get(ctx, actor, earlier)
	}
}
