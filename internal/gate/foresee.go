package gate

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"flightroom/internal/domain/policy"
	"flightroom/internal/limits"
	"flightroom/internal/pathguard"
)

// Foresee returns what a job on these terms would do with a call on an existing
// file, going by its clean path. Home is the folder to which edits are confined,
// or "". A repository's links and ignore rules can only make the verdict stricter.
func (t Terms) Foresee(access policy.Access, name, home string) Verdict {
	verdict := Judge(t.Policy, access, name)
	if marker, marked := t.Policy.NewMarker("", name); marked {
		verdict.raise(Verdict{Action: t.Policy.ProductionAction, Reason: fmt.Sprintf("%s names production, as %q is a production marker", name, marker)})
	}
	if access == policy.Read {
		return verdict
	}
	// Whether an edit's text matches says something about the file.
	if reading := Judge(t.Policy, policy.Read, name); reading.Action == policy.Ask {
		verdict.raise(reading)
	}
	if !isIn(home, name) {
		verdict.raise(outside(home, name))
	}
	if t.Mode == policy.Plan {
		verdict.raise(Verdict{Action: policy.Deny, Reason: "a job in plan mode changes no file"})
	}
	if t.asksByMode(name) {
		verdict.raise(Verdict{Action: policy.Ask, Reason: "in manual mode every edit needs a yes"})
	}
	return verdict
}

// asksByMode reports whether the mode wants a yes to an edit of the path.
func (t Terms) asksByMode(name string) bool {
	isSpared := t.Policy.ModeFloor != policy.Manual && t.Policy.Rule(policy.Edit, name).Action == policy.Allow
	return t.Mode == policy.Manual && !isSpared
}

func isIn(home, name string) bool { return home == "" || strings.HasPrefix(name, home+"/") }

func outside(home, name string) Verdict {
	return Verdict{Action: policy.Deny, Reason: fmt.Sprintf("%s is outside %s/, the folder to which edits in this repository are confined", name, home)}
}

// anyName stands for a file that no line singles out.
const anyName = "…"

// Exception is a file in a folder that fares differently from the rest.
type Exception struct {
	Access  policy.Access `json:"access"`
	Example string        `json:"example" doc:"A path that the line matches"`
	Verdict
}

// ForeseeFolder is Foresee for the files in a folder, as a job judges each file for
// itself. The exceptions are the lines that give some of those files another verdict.
func (t Terms) ForeseeFolder(access policy.Access, folder, home string) (Verdict, []Exception) {
	usual := t.Foresee(access, path.Join(folder, anyName), home)
	var exceptions []Exception
	for _, example := range examplesIn(folder, append(t.Policy.Examples(), path.Join(home, anyName))) {
		verdict := t.Foresee(access, example, home)
		isListed := slices.ContainsFunc(exceptions, func(e Exception) bool { return e.Ruling == verdict.Ruling && e.Action == verdict.Action })
		if verdict.Action != usual.Action && !isListed && len(exceptions) < limits.FolderExceptions {
			exceptions = append(exceptions, Exception{access, example, verdict})
		}
	}
	return usual, exceptions
}

// examplesIn puts every ending of each path into the folder, since a pattern may match at any depth, or have wildcards for the folder.
func examplesIn(folder string, paths []string) []string {
	var examples []string
	for _, rest := range paths {
		for found := true; found; _, rest, found = strings.Cut(rest, "/") {
			if example, err := pathguard.Clean(folder + "/" + rest); err == nil && example != folder {
				examples = append(examples, example)
			}
		}
	}
	slices.SortStableFunc(examples, func(a, b string) int { return len(a) - len(b) })
	return examples
}
