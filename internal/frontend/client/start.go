package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"time"

	"flightroom/internal/frontend/api"
)

// start sends a request that starts a job's run or a campaign. It carries a key,
// so it can be sent again when the answer is lost, as in a restart of the server.
func start[T any](ctx context.Context, c *Client, path string, body any) (T, error) {
	key := cmp.Or(c.IdempotencyKey, rand.Text())
	for pause := 250 * time.Millisecond; ; pause *= 2 {
		answer, _, err := exchange[T](ctx, c, http.MethodPost, path, body, http.Header{api.KeyHeader: {key}})
		_, refused := errors.AsType[*api.Problem](err)
		if err == nil || refused || pause > 2*time.Second {
			return answer, err
		}
		select {
		case <-ctx.Done():
			return answer, err
		case <-time.After(pause):
		}
	}
}
