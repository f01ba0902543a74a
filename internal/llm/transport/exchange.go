package transport

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"time"

	"flightroom/internal/limits"
)

// Exchange is the HTTP client that an SDK is given for one attempt. It bounds
// the reply, turns every kind of failure into a *Failure, and keeps the reply's
// bytes, since the SDKs' types drop fields that must be sent back.
type Exchange struct {
	// Fields are set in the request's JSON body, over what the SDK wrote.
	Fields Object
	// Stream puts the reply together if it comes as events. Servers may send it whole, whatever was asked.
	Stream Stream

	client  *http.Client
	quirks  Quirks
	reply   []byte
	failure *Failure
}

var errSilent = errors.New("the provider went silent")

// Do sends the request.
func (x *Exchange) Do(request *http.Request) (*http.Response, error) {
	if err := x.setFields(request); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancelCause(request.Context())
	defer cancel(nil)
	silence := time.AfterFunc(limits.ModelSilence, func() { cancel(errSilent) })
	defer silence.Stop()
	response, err := x.client.Do(request.WithContext(ctx))
	if err != nil {
		x.failure = unreachable(err)
		return nil, x.failure
	}
	defer response.Body.Close()
	x.reply, x.failure = x.read(response, bufio.NewReader(heard{response.Body, silence}))
	if x.failure != nil {
		return nil, x.failure
	}
	// The SDK has nothing left to do, and its types would refuse some servers' replies.
	response.Body = io.NopCloser(bytes.NewReader([]byte("{}")))
	response.Header.Set("Content-Type", "application/json")
	return response, nil
}

// heard starts the wait for silence anew with every read.
type heard struct {
	io.Reader
	silence *time.Timer
}

func (h heard) Read(p []byte) (int, error) {
	h.silence.Reset(limits.ModelSilence)
	return h.Reader.Read(p)
}

func (x *Exchange) read(response *http.Response, body *bufio.Reader) (reply []byte, failure *Failure) {
	if start, _ := body.Peek(len(byteOrderMark)); string(start) == byteOrderMark {
		_, _ = body.Discard(len(byteOrderMark)) // they have just been seen
	}
	succeeded := response.StatusCode/100 == 2
	if succeeded && isEvents(response.Header, body) {
		reply, failure = assemble(body, x.Stream)
	} else {
		reply, failure = readWhole(body)
	}
	if failure == nil && (!succeeded || holdsError(reply)) {
		failure = Classify(response.StatusCode, response.Header, reply)
	}
	return reply, failure
}

const byteOrderMark = "\uFEFF"

func readWhole(body io.Reader) ([]byte, *Failure) {
	reply, err := io.ReadAll(io.LimitReader(body, limits.ModelReplyBytes+1))
	switch {
	case err != nil:
		return nil, brokenOff(err)
	case len(reply) > limits.ModelReplyBytes:
		return nil, oversized()
	}
	return reply, nil
}

// Decode reads the reply into v, once the SDK's call has returned no error.
func (x *Exchange) Decode(v any) error {
	if err := json.Unmarshal(x.reply, v); err != nil {
		return fmt.Errorf("decode the reply: %w", err)
	}
	return nil
}

func (x *Exchange) setFields(request *http.Request) error {
	var fields Object
	if err := json.NewDecoder(request.Body).Decode(&fields); err != nil {
		return fmt.Errorf("read the request: %w", err)
	}
	maps.Copy(fields, x.Fields)
	if !x.quirks.Has(NoStream) {
		fields["stream"] = JSON(true)
		request.Header.Set("Accept", "application/json, text/event-stream")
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
		Error        json.RawMessage
		Object, Type string
	}
	list := make([]envelope, 1)
	if json.Unmarshal(body, &list[0]) != nil && (json.Unmarshal(body, &list) != nil || len(list) == 0) {
		return false
	}
	return !IsEmpty(list[0].Error) || list[0].Object == "error" || list[0].Type == "error"
}
