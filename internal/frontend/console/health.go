package console

import "flightroom/internal/accounts/admin"

// healthByName serves the template health, on the lists of connections and of AIs.
type healthByName struct{ Connections, AIs map[string]admin.Health }

// Health tells how the latest call to each connection and AI went.
func (v *visit) Health() (healthByName, error) {
	report, err := v.console.Admin.Health(v.ctx, v.Actor)
	byName := func(all []admin.Health) map[string]admin.Health {
		named := map[string]admin.Health{}
		for _, h := range all {
			named[h.Name] = h
		}
		return named
	}
	return healthByName{byName(report.Connections), byName(report.AIs)}, err
}
