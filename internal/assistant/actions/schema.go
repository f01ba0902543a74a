package actions

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/domain/secrets"
)

// define completes an action with the schema of its arguments.
func define[I, O any](a Action, run func(*call, context.Context, I) (O, error)) Action {
	a.input = input{schema: schemaOf[I]()}
	_, a.input.findsProject = any(*new(I)).(askArguments)
	for _, property := range a.input.schema.Properties {
		property.Nullable = false // some providers refuse a list of types
	}
	a.run = func(ctx context.Context, k *call, arguments json.RawMessage) (any, error) {
		in, err := decode[I](arguments)
		if err != nil {
			return nil, err
		}
		return run(k, ctx, in)
	}
	return a
}

// defineWrite is define for a write. Describe fills in the arguments that were left open.
func defineWrite[I, O any](a Action, run func(*call, context.Context, I) (O, error), describe func(*call, context.Context, *I) (facts, error)) Action {
	a = define(a, run)
	a.describe = func(ctx context.Context, k *call, arguments json.RawMessage) (Pending, error) {
		in, err := decode[I](arguments)
		if err != nil {
			return Pending{}, err
		}
		said, err := describe(k, ctx, &in)
		return Pending{Facts: said, Arguments: encode(in)}, err
	}
	return a
}

// schemaOf returns a schema with no references, which not every client follows.
func schemaOf[T any]() *huma.Schema {
	registry := huma.NewMapRegistry("#/", huma.DefaultSchemaNamer)
	var inline func(*huma.Schema) *huma.Schema
	inline = func(s *huma.Schema) *huma.Schema {
		if s.Ref != "" {
			s = registry.SchemaFromRef(s.Ref)
		}
		s.Format = "" // "int64" tells a model nothing
		if s.Items != nil {
			s.Items = inline(s.Items)
		}
		if values, isMap := s.AdditionalProperties.(*huma.Schema); isMap {
			s.AdditionalProperties = inline(values)
		}
		for name, property := range s.Properties {
			s.Properties[name] = inline(property)
		}
		return s
	}
	return inline(huma.SchemaFromType(registry, reflect.TypeFor[T]()))
}

// input is the schema of an action's arguments.
type input struct {
	schema *huma.Schema
	// findsProject marks arguments from which the project can be told without its name.
	findsProject bool
}

const projectArgument = "project"

func (in input) document(within bool) json.RawMessage {
	shown := *in.schema
	_, named := shown.Properties[projectArgument]
	shown.Properties = maps.Clone(shown.Properties)
	if within {
		delete(shown.Properties, projectArgument)
	} else if named && !in.findsProject {
		shown.Required = append([]string{projectArgument}, shown.Required...)
	}
	// Some providers refuse an object with no such key, which huma leaves out when it is empty.
	return encode(struct {
		Type       string                  `json:"type"`
		Properties map[string]*huma.Schema `json:"properties"`
		Required   []string                `json:"required,omitempty"`
		Additional bool                    `json:"additionalProperties"`
	}{Type: huma.TypeObject, Properties: shown.Properties, Required: shown.Required})
}

// check returns arguments that fit the schema, or says which do not.
func (in input) check(arguments json.RawMessage) (json.RawMessage, error) {
	arguments = bytes.TrimSpace(arguments)
	if len(arguments) == 0 || string(arguments) == "null" {
		arguments = json.RawMessage("{}")
	}
	var value any
	if json.Unmarshal(arguments, &value) != nil {
		return nil, badArguments("they are not JSON")
	}
	var result huma.ValidateResult
	huma.Validate(nil, in.schema, huma.NewPathBuffer(nil, 0), huma.ModeWriteToServer, value, &result)
	var reasons []string
	for _, cause := range result.Errors[:min(len(result.Errors), 5)] {
		if detail, ok := errors.AsType[*huma.ErrorDetail](cause); ok {
			reasons = append(reasons, strings.TrimPrefix(detail.Location+": "+detail.Message, ": "))
		}
	}
	slices.Sort(reasons)
	if len(result.Errors) > 0 {
		return nil, badArguments(strings.Join(reasons, "; "))
	}
	return arguments, nil
}

func decode[I any](arguments json.RawMessage) (in I, err error) {
	if json.Unmarshal(arguments, &in) != nil {
		return in, badArguments("a value has the wrong type or is out of range")
	}
	return in, nil
}

func badArguments(cause string) error {
	return fault.New(fault.Invalid, "The arguments are not valid: %s.", safetext.Line(secrets.Mask(cause), 1000))
}

// encode is for our own plain types, which always have a JSON form.
func encode(v any) json.RawMessage {
	data, err := json.Marshal(v)
	if err != nil {
		panic("actions: " + err.Error())
	}
	return data
}
