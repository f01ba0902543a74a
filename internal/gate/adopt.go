package gate

import (
	"errors"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/policy"
)

// Unwritable returns the paths of those of other people's files that the agent could
// not have written with no question. The source's Work holds them, and its Base does not.
func Unwritable(rules policy.Effective, source Source, files change.Files) ([]string, error) {
	g, err := New([]Source{source}, &Ledger{}, Terms{Policy: rules})
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, f := range files {
		verdict, err := g.repositories[0].judge(policy.Edit, f.Path)
		if _, refused := errors.AsType[*Refusal](err); err != nil && !refused {
			return nil, err
		}
		_, marked := newMarker(rules, f)
		if err != nil || verdict.Action != policy.Allow || marked || f.New.Mode == change.Link || addsSecret(f) || refuseContent(rules, f) != nil {
			paths = append(paths, f.Path)
		}
	}
	return paths, nil
}
