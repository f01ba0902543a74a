package pathguard

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"flightroom/internal/domain/change"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/limits"
)

// Tree is a repository's files, with no link followed.
type Tree interface {
	Stat(path string) (change.Entry, error)
	Read(path string) ([]byte, error)
}

// OutsideError reports a path that leads to no place among the repository's own files.
type OutsideError struct{ Reason string }

func (e *OutsideError) Error() string { return e.Reason }

// Route is where a path leads.
type Route struct {
	// Entry is the end of the route. Its mode is Absent if nothing is there yet.
	change.Entry
	// Names holds the path as typed, as rewritten by each link, and as it ends.
	Names []string
}

// Resolve follows the links in a clean path; the last name's only if follow is
// set. A route that leaves the repository is an *OutsideError.
func Resolve(tree Tree, clean string, follow bool) (Route, error) {
	route := Route{Entry: change.Entry{Mode: change.Folder}, Names: []string{clean}}
	rest := strings.Split(clean, "/")
	for hops := 0; len(rest) > 0; {
		name := rest[0]
		rest = rest[1:]
		if name == "" || name == "." {
			continue
		}
		if name == ".." {
			if route.Path == "" || route.Mode != change.Folder {
				return Route{}, &OutsideError{"a link on the way leads out of the repository"}
			}
			route.Entry = change.Entry{Path: Parent(route.Path), Mode: change.Folder}
			continue
		}
		next := path.Join(route.Path, name)
		entry, err := tree.Stat(next)
		if err != nil {
			return Route{}, err
		}
		entry.Path = next
		switch {
		case entry.Mode == change.Submodule:
			return Route{}, &OutsideError{next + " is a submodule, which is another repository"}
		case entry.Mode != change.Link || len(rest) == 0 && !follow:
			route.Entry = entry
			continue
		}
		hops++
		if hops > limits.LinkHops {
			return Route{}, &OutsideError{"its links go round in a circle"}
		}
		target, err := linkTarget(tree, next)
		if err != nil {
			return Route{}, err
		}
		route.add(path.Join(next, strings.Join(rest, "/")))
		rest = append(strings.Split(target, "/"), rest...)
	}
	if _, err := Clean(route.Path); err != nil {
		return Route{}, &OutsideError{"after its links, " + err.Error()}
	}
	route.add(route.Path)
	return route, nil
}

func (r *Route) add(name string) {
	if !slices.Contains(r.Names, name) {
		r.Names = append(r.Names, name)
	}
}

func linkTarget(tree Tree, link string) (string, error) {
	content, err := tree.Read(link)
	if err != nil {
		return "", err
	}
	target := string(content)
	if target == "" || len(target) > limits.PathBytes || target[0] == '/' || drive.MatchString(target) || strings.Contains(target, `\`) {
		return "", &OutsideError{link + " is a link that leads out of the repository"}
	}
	return target, nil
}

// Aliases knows the other names that links give to a path, so that the target
// of a guarded link inherits its guard.
type Aliases struct {
	// linksTo is keyed by folded target, as a checkout may ignore letter case.
	linksTo map[string][]string
}

// Add learns where the links of a tree lead.
func (a *Aliases) Add(tree Tree, links []change.Entry) error {
	if a.linksTo == nil {
		a.linksTo = map[string][]string{}
	}
	for _, link := range links {
		route, err := Resolve(tree, link.Path, true)
		if _, outside := errors.AsType[*OutsideError](err); outside {
			continue
		} else if err != nil {
			return fmt.Errorf("follow link %s: %w", link.Path, err)
		}
		for _, target := range route.Names[1:] {
			if key := safetext.Fold(target); !slices.Contains(a.linksTo[key], link.Path) {
				a.linksTo[key] = append(a.linksTo[key], link.Path)
			}
		}
	}
	return nil
}

// None reports that no path has another name.
func (a *Aliases) None() bool { return len(a.linksTo) == 0 }

// Of returns names and every other name that they have through links. No link
// is used twice in one name, which keeps circles finite. Links to a folder above
// themselves count as one, or a dozen would combine into thousands of names.
func (a *Aliases) Of(names ...string) ([]string, error) {
	if a.None() {
		return names, nil
	}
	type alias struct {
		name string
		used []string
	}
	var queue []alias
	seen := map[string]bool{}
	for _, name := range names {
		queue = append(queue, alias{name: name})
		seen[name] = true
	}
	var all []string
	for i := 0; i < len(queue); i++ {
		from := queue[i]
		all = append(all, from.name)
		for target := from.name; ; target = Parent(target) {
			for _, link := range a.linksTo[safetext.Fold(target)] {
				name := path.Join(link, from.name[len(target):])
				if target == "" || strings.HasPrefix(link, target+"/") {
					link = ".."
				}
				if !seen[name] && !slices.Contains(from.used, link) && len(from.used) < limits.AliasDepth {
					queue = append(queue, alias{name, append(slices.Clip(from.used), link)})
					seen[name] = true
				}
			}
			if target == "" {
				break
			}
		}
		if len(queue) > limits.Aliases {
			return nil, &OutsideError{"links give it too many other names to check"}
		}
	}
	return all, nil
}
