package access

import (
	"context"

	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/store"
)

// ProjectIDs lists the projects in which the actor may take the action.
func ProjectIDs(ctx context.Context, q store.Queries, actor org.Actor, action org.Action) ([]string, error) {
	projects, err := Projects(ctx, q, actor)
	if err != nil {
		return nil, err
	}
	var ids []string
	for _, project := range projects {
		err := check(ctx, q, actor, project.ID, action, store.NoProject(project.Name))
		if _, refused := fault.As(err); refused {
			continue
		}
		if err != nil {
			return nil, err
		}
		ids = append(ids, project.ID)
	}
	return ids, nil
}
