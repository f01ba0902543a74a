package wire

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"

	"flightroom/internal/limits"
	"flightroom/internal/llm"
)

// Exchange is the HTTP client that an SDK is given for one attempt. It bounds
// the reply, turns every kind of failure into a *Failure, and keeps the reply's
// bytes, since the SDKs' types drop fields that must be sent back.
type Exchange struct {
	// Fields are set in the request's JSON body, over what the SDK wrote.
	Fields Object

	client  *http.Client
	reply   []byte
	failure *Failure
}

// Do sends the request.
func (x *Exchange) Do(request *http.Request) (*http.Response, error) {
	if err := x.setFields(request); err != nil {
		return nil, err
	}
	response, err := x.client.Do(request)
	if err != nil {
		return nil, x.fail(unreachable(err))
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, limits.ModelReplyBytes+1))
	body = bytes.TrimPrefix(body, []byte("\uFEFF"))
	switch {
	case err != nil:
		return nil, x.fail(unreachable(err))
	case len(body) > limits.ModelReplyBytes:
		return nil, x.fail(&Failure{Class: llm.BadReply, text: fmt.Sprintf("the reply is over %d bytes", limits.ModelReplyBytes)})
	case response.StatusCode/100 != 2 || holdsError(body):
		return nil, x.fail(Classify(response.StatusCode, response.Header, body))
	}
	x.reply = body
	// The SDK has nothing left to do, and its types would refuse some servers' replies.
	response.Body = io.NopCloser(bytes.NewReader([]byte("{}")))
	response.Header.Set("Content-Type", "application/json")
	return response, nil
}

// Decode reads the reply into v, once the SDK's call has returned no error.
func (x *Exchange) Decode(v any) error {
	if err := json.Unmarshal(x.reply, v); err != nil {
		return fmt.Errorf("decode the reply: %w", err)
	}
	return nil
}

func (x *Exchange) fail(failure *Failure) error {
	x.failure = failure
	return failure
}

func (x *Exchange) setFields(request *http.Request) error {
	if len(x.Fields) == 0 {
		return nil
	}
	var fields Object
	if err := json.NewDecoder(request.Body).Decode(&fields); err != nil {
		return fmt.Errorf("read the request: %w", err)
	}
	for name, value := range x.Fields {
		fields[name] = value
	}
	body := JSON(fields)
	request.ContentLength = int64(len(body))
	request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	request.Body, _ = request.GetBody()
	return nil
}

// holdsError reports whether a body that came as a success is an error after all.
func holdsError(body []byte) bool {
	type envelope struct {
		Error  json.RawMessage
		Object string
	}
	list := make([]envelope, 1)
	if json.Unmarshal(body, &list[0]) != nil && (json.Unmarshal(body, &list) != nil || len(list) == 0) {
		return false
	}
	return !IsEmpty(list[0].Error) || list[0].Object == "error"
}
