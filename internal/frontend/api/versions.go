package api

import (
	"context"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"flightroom/internal/domain/org"
)

// setting is a body that has a version.
type setting interface{ VersionTag() string }

type tagged[T any] struct {
	ETag string `header:"ETag" doc:"The setting's version, for If-Match"`
	Body T
}

// handleSetting adds a route that answers with a setting and its ETag.
func handleSetting[I any, O setting](a *API, r route, handler func(context.Context, org.Actor, *I) (O, error)) {
	register(a, r, func(ctx context.Context, actor org.Actor, in *I) (*tagged[O], error) {
		body, err := handler(ctx, actor, in)
		return &tagged[O]{`"` + body.VersionTag() + `"`, body}, err
	})
}

// Conditional is the parameter of every write to a setting.
type Conditional struct {
	IfMatch string `header:"If-Match" doc:"The ETag that the write is based on. If the setting has changed since, the answer is 412."`

	seen org.Seen
}

// Resolve implements huma.Resolver. It reads the header itself, as an empty one
// is most likely a script's unset variable, and must not pass for none.
func (c *Conditional) Resolve(ctx huma.Context) []error {
	ctx.EachHeader(func(name, value string) {
		if !strings.EqualFold(name, "If-Match") || strings.TrimSpace(value) == "*" {
			return
		}
		for tag := range strings.SplitSeq(value, ",") {
			// A proxy that compresses the answer marks its ETag as weak.
			c.seen = append(c.seen, strings.Trim(strings.TrimPrefix(strings.TrimSpace(tag), "W/"), `"`))
		}
	})
	return nil
}
