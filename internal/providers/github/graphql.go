package github

import (
	"context"
	"net/http"

	"flightroom/internal/providers/adapterkit"
)

// graphQuery is a query about the session's repository.
type graphQuery struct {
	Query     string `json:"query"`
	Variables struct {
		Owner  string `json:"owner"`
		Name   string `json:"name"`
		Number int    `json:"number,omitempty"`
		After  string `json:"after,omitempty"`
	} `json:"variables"`
}

// connection is one page of a GraphQL list.
type connection[Node any] struct {
	Nodes    []Node
	PageInfo struct {
		HasNextPage bool
		EndCursor   string
	}
}

// graphError is a failure, which GraphQL sends inside a 200.
type graphError struct{ Type, Message string }

// refusal gives the error the status that the REST API would have.
func (e graphError) refusal() error {
	status := http.StatusBadGateway
	switch e.Type {
	case "FORBIDDEN", "INSUFFICIENT_SCOPES":
		status = http.StatusForbidden
	case "RATE_LIMITED", "RATE_LIMIT":
		return adapterkit.RateLimited()
	case "NOT_FOUND":
		status = http.StatusNotFound
	}
	return adapterkit.NewRefusal(status, e.Message)
}

// graphList reads every page of the list that pick finds in the repository's data.
func graphList[Repository, Node any](ctx context.Context, s session, query string, number int, pick func(Repository) connection[Node]) ([]Node, error) {
	asked := graphQuery{Query: query}
	asked.Variables.Owner = s.owner
	asked.Variables.Name = s.name
	asked.Variables.Number = number
	return adapterkit.All(func(n int) ([]Node, int, error) {
		// This is /api/graphql beside /api/v3/, and /graphql on an API host.
		request, err := s.NewRequest(http.MethodPost, "../graphql", asked)
		if err != nil {
			return nil, 0, err
		}
		var reply struct {
			Data   struct{ Repository Repository }
			Errors []graphError
		}
		if _, err := s.Do(ctx, request, &reply); err != nil {
			return nil, 0, err
		}
		if len(reply.Errors) > 0 {
			return nil, 0, reply.Errors[0].refusal()
		}
		found := pick(reply.Data.Repository)
		if !found.PageInfo.HasNextPage {
			return found.Nodes, 0, nil
		}
		asked.Variables.After = found.PageInfo.EndCursor
		return found.Nodes, n + 1, nil
	})
}
