// Package client calls Flightroom's API.
package client

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/change"
	"flightroom/internal/frontend/api"
	"flightroom/internal/limits"
)

// Client acts with one token on one server. A refusal is an *api.Problem.
type Client struct {
	// URL is the server's origin.
	URL   string
	Token string
	HTTP  *http.Client
	// IdempotencyKey names the request that starts a run. If it is empty, each such request gets a name of its own.
	IdempotencyKey string
}

// path joins names into one of the API's paths.
func path(names ...string) (joined string) {
	for _, name := range names {
		joined += "/" + url.PathEscape(name)
	}
	return joined
}

func (c *Client) send(ctx context.Context, method, path string, body []byte, header http.Header) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.URL+api.Prefix+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = header
	request.Header.Set("Authorization", "Bearer "+c.Token)
	request.Header.Set("Content-Type", "application/json")
	response, err := c.HTTP.Do(request)
	if err != nil && errors.Is(ctx.Err(), context.Canceled) {
		return nil, errors.New("interrupted before the server had answered")
	}
	if err != nil {
		return nil, fmt.Errorf("no answer from Flightroom at %s (FLIGHTROOM_URL): %w", c.URL, errors.Unwrap(err))
	}
	if response.StatusCode/100 == 2 {
		return response, nil
	}
	defer response.Body.Close()
	var problem api.Problem
	if json.NewDecoder(io.LimitReader(response.Body, limits.BodyBytes)).Decode(&problem) != nil || problem.Code == "" {
		return nil, fmt.Errorf("%s answered %s, and not as Flightroom does; check FLIGHTROOM_URL", c.URL, response.Status)
	}
	return nil, &problem
}

// Raw returns the body of a successful answer as it is.
func (c *Client) Raw(ctx context.Context, method, path string, body []byte) ([]byte, error) {
	received, _, err := c.read(ctx, method, path, body, http.Header{})
	return received, err
}

func (c *Client) read(ctx context.Context, method, path string, body []byte, header http.Header) ([]byte, http.Header, error) {
	ctx, cancel := context.WithTimeout(ctx, limits.RequestTime+time.Minute)
	defer cancel()
	response, err := c.send(ctx, method, path, body, header)
	if err != nil {
		return nil, nil, err
	}
	defer response.Body.Close()
	received, err := io.ReadAll(response.Body)
	return received, response.Header, err
}

// call sends body, unless it is nil, as JSON, and decodes the answer.
func call[T any](ctx context.Context, c *Client, method, path string, body any) (T, error) {
	answer, _, err := exchange[T](ctx, c, method, path, body, http.Header{})
	return answer, err
}

// exchange is call with the headers of the request and of the answer.
func exchange[T any](ctx context.Context, c *Client, method, path string, body any, header http.Header) (answer T, _ http.Header, err error) {
	var sent []byte
	if body != nil {
		if sent, err = json.Marshal(body); err != nil {
			return answer, nil, err
		}
	}
	received, header, err := c.read(ctx, method, path, sent, header)
	if err == nil && json.Unmarshal(received, &answer) != nil {
		err = fmt.Errorf("%s did not answer as Flightroom does; check FLIGHTROOM_URL", c.URL)
	}
	return answer, header, err
}

// Follow passes each event after the given number to see, and returns the job
// once it is no longer queued or running. It rides out a restart of the server.
func (c *Client) Follow(ctx context.Context, id string, after int, see func(change.Event)) (apitypes.Job, error) {
	const patience = time.Minute
	for lastHeard := time.Now(); ; {
		err := c.events(ctx, id, after, func(event change.Event) {
			after = event.Number
			see(event)
		})
		if err == nil {
			var job apitypes.Job
			job, err = c.Job(ctx, id)
			if err == nil && !job.State.Busy() {
				return job, nil
			}
		}
		if problem, refused := errors.AsType[*api.Problem](err); refused && problem.Status < http.StatusInternalServerError {
			return apitypes.Job{}, err
		} else if err == nil {
			lastHeard = time.Now()
		} else if time.Since(lastHeard) > patience {
			return apitypes.Job{}, err
		}
		select {
		case <-ctx.Done():
			return apitypes.Job{}, fmt.Errorf("stopped watching; the job %s goes on", id)
		case <-time.After(time.Second):
		}
	}
}

// events reads one stream until it ends, for whatever reason.
func (c *Client) events(ctx context.Context, id string, after int, see func(change.Event)) error {
	response, err := c.send(ctx, http.MethodGet, path("jobs", id, "events"), nil, http.Header{"Last-Event-Id": {strconv.Itoa(after)}})
	if err != nil {
		return err
	}
	defer response.Body.Close()
	lines := bufio.NewScanner(response.Body)
	lines.Buffer(nil, limits.BodyBytes)
	for lines.Scan() {
		var event change.Event
		if data, ok := bytes.CutPrefix(lines.Bytes(), []byte("data: ")); ok && json.Unmarshal(data, &event) == nil {
			see(event)
		}
	}
	return nil
}
