package gate

import (
	"errors"
	"fmt"
	"slices"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/policy"
	"flightroom/internal/pathguard"
)

// Repository is the agent's only way into one work copy.
type Repository struct {
	source  Source
	gate    *Gate
	aliases pathguard.Aliases
	// origins holds where each moved file came from.
	origins map[string]string
	// guardedIn holds, by folder, a file that searches were last found to leave out.
	guardedIn map[string]string
	checked   checked
}

// Name is the repository's name in its project.
func (r *Repository) Name() string { return r.source.Name }

// rules returns the policy as it holds in this repository.
func (r *Repository) rules() policy.Effective { return r.gate.Terms.Policy.In(r.Name()) }

// Label names a path, with its repository when the job has several.
func (r *Repository) Label(name string) string {
	if len(r.gate.repositories) == 1 {
		return name
	}
	return r.Name() + ": " + name
}

// Draft returns what this run has changed.
func (r *Repository) Draft() change.Files {
	files := slices.Clone(r.source.Work.Changes())
	for i, f := range files {
		if names, err := r.aliases.Of(f.Path); err == nil { // with an error the edit was refused
			files[i].Aliases = names[1:]
		}
	}
	return files
}

// Whole returns what all runs together have changed.
func (r *Repository) Whole() change.Files { return r.source.Pushed.Then(r.Draft()) }

// changeTo returns what all runs have done to the file that is now at a path.
func (r *Repository) changeTo(path string) (change.File, bool) {
	return change.Files(r.Whole().Joined()).Find(path)
}

// key names a path among all of the job's repositories.
func (r *Repository) key(path string) string { return r.Name() + "/" + path }

// Verdict is what may be done with a path, and why.
type Verdict struct {
	Action policy.Action `json:"action"`
	Reason string        `json:"reason,omitempty"`
	// Ruling is the line that decided, if a line did.
	Ruling policy.Ruling `json:"ruling,omitzero"`
}

func (v *Verdict) raise(to Verdict) {
	if to.Action.Stricter(v.Action) {
		*v = to
	}
}

// Judge returns the verdict on a clean path by its name alone, without regard
// to links, ignore rules or the job's mode.
func Judge(rules policy.Effective, access policy.Access, path string) Verdict {
	guard := pathguard.Check(path)
	isOpened := guard.Guard == pathguard.Sealed && pathguard.IsTemplate(path) && rules.OrganizationNames(path)
	if guard.Guard == pathguard.Sealed && !isOpened {
		return Verdict{Action: policy.Deny, Reason: fmt.Sprintf("%s is %s, so it is never read or changed", path, guard.What)}
	}
	if guard.Guard == pathguard.ReadOnly && access == policy.Edit {
		return neverChanged(path, guard)
	}
	verdict := ruled(path, rules.Rule(access, path))
	if access == policy.Read {
		return verdict
	}
	if guard.Guard == pathguard.AsksFirst && verdict.Ruling.Action == "" {
		verdict = Verdict{Action: policy.Ask, Reason: fmt.Sprintf("%s is %s", path, guard.What)}
	}
	// An edit reveals content, and a move would carry it out from under the rule.
	if reading := ruled(path, rules.Rule(policy.Read, path)); reading.Action.Stricter(policy.Ask) {
		reading.Action = policy.Deny
		verdict.raise(reading)
	}
	return verdict
}

func neverChanged(path string, guard pathguard.Verdict) Verdict {
	return Verdict{Action: policy.Deny, Reason: fmt.Sprintf("%s is %s, so it is never changed", path, guard.What)}
}

func ruled(path string, ruling policy.Ruling) Verdict {
	if ruling.Action == "" {
		return Verdict{Action: policy.Allow}
	}
	return Verdict{Action: ruling.Action, Reason: fmt.Sprintf("for %s, %s", path, ruling), Ruling: ruling}
}

// judge returns the strictest verdict over names and all that links add to them.
func (r *Repository) judge(access policy.Access, names ...string) (Verdict, error) {
	every, err := r.aliases.Of(names...)
	if err != nil {
		return Verdict{}, guarded("%s is refused: %v", names[0], err)
	}
	var verdict Verdict
	for _, name := range every {
		one := Judge(r.rules(), access, name)
		if name != names[0] && one.Reason != "" {
			one.Reason = fmt.Sprintf("a link makes %s the same file as %s, and %s", names[0], name, one.Reason)
		}
		verdict.raise(one)
		// A rule may have come since the move.
		if origin, moved := r.origins[name]; moved && Judge(r.rules(), policy.Read, origin).Action.Stricter(policy.Ask) {
			verdict.raise(Verdict{Action: policy.Deny, Reason: fmt.Sprintf("%s was moved from a path that policy keeps from the AI", name)})
		}
	}
	if access == policy.Read {
		return verdict, nil
	}
	for _, name := range names {
		guard, err := pathguard.CheckInTree(untouched(r.source), name)
		if err != nil {
			return Verdict{}, err
		}
		switch {
		case !r.isInFolder(name):
			verdict.raise(outside(r.source.Folder, name))
		case guard.Guard == pathguard.ReadOnly:
			verdict.raise(neverChanged(name, guard))
		case guard.Guard == pathguard.AsksFirst && r.rules().Rule(policy.Edit, name).Action == "":
			verdict.raise(Verdict{Action: policy.Ask, Reason: fmt.Sprintf("%s is %s", name, guard.What)})
		}
	}
	return verdict, nil
}

// Home is the folder to which edits are confined. It is "" for the whole repository.
func (r *Repository) Home() string { return r.source.Folder }

func (r *Repository) isInFolder(path string) bool { return isIn(r.source.Folder, path) }

// location is a typed path, resolved and judged.
type location struct {
	pathguard.Route
	verdict Verdict
}

// locate refuses a denied path before it says whether anything is there.
func (r *Repository) locate(typed string, access policy.Access, follow bool) (location, error) {
	clean, err := pathguard.Clean(typed)
	if err != nil {
		return location{}, guarded("%v", err)
	}
	route, err := pathguard.Resolve(r.source.Work, clean, follow)
	if _, outside := errors.AsType[*pathguard.OutsideError](err); outside {
		return location{}, guarded("%s is refused: %v", clean, err)
	} else if err != nil {
		return location{}, err
	}
	if slices.ContainsFunc(route.Names, r.isCopy) {
		return location{}, guarded("%s is withheld, because an earlier edit of it may quote a file that policy now keeps from the AI", clean)
	}
	verdict, err := r.judge(access, route.Names...)
	if err == nil && verdict.Action == policy.Deny {
		err = guarded("%s", verdict.Reason)
	}
	return location{route, verdict}, err
}

// allows reports whether reading a path is no stricter than the given action.
func (r *Repository) allows(most policy.Action, path string) bool {
	verdict, err := r.judge(policy.Read, path)
	return err == nil && !verdict.Action.Stricter(most) && !r.isCopy(path)
}

// Withholds reports whether the rules now keep an excerpt from the model.
func (g *Gate) Withholds(e change.Excerpt) bool {
	r, err := g.Repository(e.Repository)
	if err != nil { // it is from another of the project's repositories, which the same rules cover
		return Judge(g.Terms.Policy.In(e.Repository), policy.Read, e.Path).Action != policy.Allow
	}
	verdict, err := r.judge(policy.Read, e.Path)
	return err != nil || verdict.Action.Stricter(policy.Ask)
}
