package api

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humaecho"

	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/safetext"
)

// checkQuery refuses a query of which a route would ignore a part, since the answer
// would then pass for that of another question. Huma's own check does not say what is known.
func checkQuery(ctx huma.Context, next func(huma.Context)) {
	if refusal := ignoredIn(ctx.URL().RawQuery, ctx.Operation().Parameters); refusal != nil {
		_ = WriteProblem(humaecho.Unwrap(ctx), refusal) // the client has gone
		return
	}
	next(ctx)
}

func ignoredIn(rawQuery string, parameters []*huma.Param) *fault.Error {
	query, err := url.ParseQuery(rawQuery)
	if err != nil {
		return fault.New(fault.Invalid, "The query cannot be read: %v. Separate parameters with &, and percent-encode their values.", err)
	}
	var known []string
	for _, parameter := range parameters {
		if parameter.In == "query" {
			known = append(known, parameter.Name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(query)) {
		shown := safetext.Line(name, 40)
		switch {
		case len(known) == 0:
			return fault.New(fault.Invalid, "This call takes no query parameter, but was given %q.", shown)
		case !slices.Contains(known, name):
			return fault.New(fault.Invalid, "This call has no query parameter %q. It takes: %s.", shown, strings.Join(known, ", "))
		case len(query[name]) > 1:
			return fault.New(fault.Invalid, "The query parameter %q is given more than once. Where it takes several values, separate them with commas.", shown)
		}
	}
	return nil
}
