package models

import (
	"context"
	"errors"

	"flightroom/internal/domain/policy"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/limits"
	"flightroom/internal/llm"
)

// Probe has the model call a tool and take its result, which is two short
// rounds. It fails with an *llm.Error, or with the context's error once that is done.
func Probe(ctx context.Context, model llm.Model) error {
	return thereAndBack(ctx, impatient{model})
}

// impatient bounds each round, as a person is waiting for the test.
type impatient struct{ llm.Model }

func (m impatient) Complete(ctx context.Context, request llm.Request) (llm.Reply, error) {
	bounded, cancel := context.WithTimeout(ctx, limits.ModelProbeTime)
	defer cancel()
	reply, err := m.Model.Complete(bounded, request)
	if errors.Is(err, context.DeadlineExceeded) && !errors.Is(ctx.Err(), context.Canceled) {
		advice := "The AI provider sent no whole answer within " + safetext.Duration(limits.ModelProbeTime) +
			". If it is still loading the model, test again in a minute. Otherwise check the address, and any firewall or proxy."
		return reply, &llm.Error{Class: llm.Unreachable, Advice: advice, Detail: "the test ran out of time"}
	}
	return reply, err
}

func thereAndBack(ctx context.Context, model llm.Model) error {
	request := llm.Request{
		System: "This is a test of the connection. Do as asked, briefly.",
		Tools: []llm.Tool{{
			Name:        "ping",
			Description: "Checks the connection.",
			Parameters:  []byte(`{"type":"object","properties":{"word":{"type":"string"}},"required":["word"]}`),
		}},
		Messages: []llm.Message{{Role: llm.User, Text: `Call the ping tool once with the word "hello". Then say what it returned.`}},
		Effort:   policy.EffortLow,
	}
	reply, err := model.Complete(ctx, request)
	if err != nil {
		return err
	}
	if len(reply.Message.Calls) == 0 {
		return &llm.Error{Class: llm.NoTools, Detail: "the model answered without calling the tool"}
	}
	request.Messages = append(request.Messages, reply.Message)
	for _, call := range reply.Message.Calls {
		request.Messages = append(request.Messages, llm.Message{Role: llm.Result, CallID: call.ID, Text: "pong"})
	}
	_, err = model.Complete(ctx, request)
	return err
}
