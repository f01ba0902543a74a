package hostrepo

import (
	"context"

	"flightroom/internal/providers"
)

// Budgets returns, by connection's name, what this process knows of the hosts' rate limits. It asks no host.
func (rs *Remotes) Budgets(ctx context.Context) (map[string][]providers.Budget, error) {
	connections, err := rs.db.Connections(ctx)
	budgets := map[string][]providers.Budget{}
	for _, c := range connections {
		if host, err := rs.Host(c); err == nil {
			budgets[c.Name] = host.Budgets()
		}
	}
	return budgets, err
}
