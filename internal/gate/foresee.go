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

// Foresight tells what a job on its terms would do with a call, without making it.
type Foresight struct {
	Terms
	// Home is the folder to which edits are confined, or "".
	Home string
	// within knows the links and ignore rules. Without it, names alone decide.
	within *Repository
}

// Foresight goes by the repository's files too, which can only make a verdict stricter.
func (r *Repository) Foresight() Foresight { return Foresight{r.gate.Terms, r.Home(), r} }

// locate returns the verdict of the guards and rules, and the path that any links lead to.
// Like a job, it takes a path that cannot be resolved as refused.
func (f Foresight) locate(access policy.Access, name string) (Verdict, string) {
	verdict := Judge(f.Policy, access, name)
	if f.within == nil || verdict.Action == policy.Deny {
		return verdict, name
	}
	at, err := f.within.locate(name, access, true)
	if err != nil {
		return Verdict{Action: policy.Deny, Reason: err.Error()}, name
	}
	return at.verdict, at.Path
}

// File returns the verdict on an existing file with a clean path.
func (f Foresight) File(access policy.Access, name string) Verdict {
	verdict, resolved := f.locate(access, name)
	if marker, marked := f.Policy.NewMarker("", name); marked {
		verdict.raise(Verdict{Action: f.Policy.ProductionAction, Reason: fmt.Sprintf("%s names production, as %q is a production marker", name, marker)})
	}
	if access == policy.Read {
		return verdict
	}
	// Whether an edit's text matches says something about the file.
	if reading, _ := f.locate(policy.Read, name); reading.Action == policy.Ask {
		verdict.raise(reading)
	}
	if !isIn(f.Home, name) {
		verdict.raise(outside(f.Home, name))
	}
	if f.Mode == policy.Plan {
		verdict.raise(Verdict{Action: policy.Deny, Reason: "a job in plan mode changes no file"})
	}
	if f.asksByMode(resolved) {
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
	Example string        `json:"example" doc:"One such file"`
	Verdict
}

// Folder is File for the files in a folder, as a job judges each file for
// itself. The exceptions are the lines that give some of those files another verdict.
func (f Foresight) Folder(access policy.Access, folder string) (Verdict, []Exception) {
	usual := f.File(access, path.Join(folder, anyName))
	var exceptions []Exception
	examples := examplesIn(folder, append(f.Policy.Examples(), path.Join(f.Home, anyName)))
	for _, example := range append(examples, f.sample(folder)...) {
		verdict := f.File(access, example)
		isListed := slices.ContainsFunc(exceptions, func(e Exception) bool { return e.Ruling == verdict.Ruling && e.Action == verdict.Action })
		if verdict.Action != usual.Action && !isListed && len(exceptions) < limits.FolderExceptions {
			exceptions = append(exceptions, Exception{access, example, verdict})
		}
	}
	return usual, exceptions
}

// sample returns the first of a folder's files, among which a link or an ignore rule may single one out.
func (f Foresight) sample(folder string) (paths []string) {
	if f.within == nil {
		return nil
	}
	for entry, err := range f.within.source.Work.Walk(folder) {
		if err != nil || len(paths) == limits.FolderSample {
			break
		}
		if entry.Path != folder {
			paths = append(paths, entry.Path)
		}
	}
	return paths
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
