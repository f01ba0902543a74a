package servertest

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/frontend/api"
)

// Body is a JSON object to send.
type Body = map[string]any

// Client calls the API as one user. Any failure ends the test.
type Client struct {
	User  org.User
	Token string
	URL   string
	tb    testing.TB
}

// Response is an answer of the API.
type Response struct {
	Status int
	Header http.Header
	Text   string
	tb     testing.TB
}

// Do sends a request such as "GET /jobs/ID". A body that is a string goes as it is; nil is none.
func (c *Client) Do(route string, body any, header ...string) Response {
	c.tb.Helper()
	var sent []byte
	if text, ok := body.(string); ok {
		sent = []byte(text)
	} else if body != nil {
		sent, _ = json.Marshal(body) // tests pass plain data
	}
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(c.tb.Context(), method, c.URL+api.Prefix+path, bytes.NewReader(sent))
	if err != nil {
		c.tb.Fatal(err)
	}
	request.Header.Set("Authorization", "Bearer "+c.Token)
	for i := 0; i < len(header); i += 2 {
		request.Header.Set(header[i], header[i+1])
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		c.tb.Fatal(err)
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		c.tb.Fatal(err)
	}
	return Response{response.StatusCode, response.Header, string(text), c.tb}
}

// OK is Do for a request that must succeed.
func (c *Client) OK(route string, body any) Response {
	c.tb.Helper()
	r := c.Do(route, body)
	if r.Status/100 != 2 {
		c.tb.Fatalf("%s: %d %s", route, r.Status, r.Text)
	}
	return r
}

// Refused is Do for a request that must be refused with the code.
func (c *Client) Refused(code fault.Code, route string, body any) api.Problem {
	c.tb.Helper()
	r := c.Do(route, body)
	var problem api.Problem
	_ = json.Unmarshal([]byte(r.Text), &problem)
	if problem.Code != code || r.Status != code.Status() {
		c.tb.Fatalf("%s: got %d %s, want %s", route, r.Status, r.Text, code)
	}
	return problem
}

// Decode returns the JSON of a response.
func Decode[T any](r Response) (v T) {
	r.tb.Helper()
	if err := json.Unmarshal([]byte(r.Text), &v); err != nil {
		r.tb.Fatalf("%v in %s", err, r.Text)
	}
	return v
}

// Submit asks for a change in the project. The body may override the request, and name repositories.
func (c *Client) Submit(body Body) apitypes.Job {
	c.tb.Helper()
	asked := Body{"request": "Make the change"}
	for name, value := range body {
		asked[name] = value
	}
	return Decode[apitypes.Job](c.OK("POST /projects/"+Project+"/jobs", asked))
}

// Act posts one of a job's actions, such as "apply", which must succeed.
func (c *Client) Act(job apitypes.Job, action string, body any) apitypes.Job {
	c.tb.Helper()
	return Decode[apitypes.Job](c.OK("POST /jobs/"+job.ID+"/"+action, body))
}

// Job reads a job again.
func (c *Client) Job(job apitypes.Job) apitypes.Job {
	c.tb.Helper()
	return Decode[apitypes.Job](c.OK("GET /jobs/"+job.ID, nil))
}

// Settle waits until the job is no longer queued or running, and requires the state.
func (c *Client) Settle(job apitypes.Job, want change.State) apitypes.Job {
	c.tb.Helper()
	c.OK("GET /jobs/"+job.ID+"/events", nil)
	job = c.Job(job)
	if job.State != want {
		c.tb.Fatalf("the job is %s (error %v, question %+v), want %s", job.State, job.Error, job.Question, want)
	}
	return job
}

// Until reads the job until done accepts it. It is for what polling a host brings about.
func (c *Client) Until(job apitypes.Job, done func(apitypes.Job) bool) apitypes.Job {
	c.tb.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(job); job = c.Job(job) {
		if time.Now().After(deadline) {
			c.tb.Fatalf("the job never got there: %+v", job)
		}
		time.Sleep(20 * time.Millisecond)
	}
	return job
}
