package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"flightroom/internal/domain/apitypes"
	"flightroom/internal/domain/change"
	"flightroom/internal/domain/conventions"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/frontend/checkout"
	"flightroom/internal/jobs"
)

// here is the checkout that a command runs in, as the server knows it.
type here struct {
	checkout.Checkout
	// remote is the first that is a repository of the user's projects, and locations are where. Outside such a checkout there are none.
	remote    checkout.Remote
	locations []jobs.Location
}

func (s *session) here(ctx context.Context) (here, error) {
	if s.knownHere != nil {
		return *s.knownHere, nil
	}
	if s.Dir == "" {
		return here{}, nil
	}
	found, err := checkout.Read(s.Dir, s.home())
	if err != nil && !errors.Is(err, checkout.ErrNone) {
		return here{}, fmt.Errorf("this checkout cannot be read (%w); name the job, or give --project, --repository and --base", err)
	}
	h := here{Checkout: found}
	for _, remote := range found.Remotes {
		h.locations, err = s.api.Locate(ctx, remote.URL)
		if err != nil {
			return here{}, err
		}
		if len(h.locations) > 0 {
			h.remote = remote
			break
		}
	}
	s.knownHere = &h
	return h, nil
}

// narrow returns the locations with the given names, either of which may be empty.
// A repository can be in a project once for each folder, and the working folder then decides.
func (h here) narrow(project, repository string) []jobs.Location {
	fits := func(given, name string) bool { return given == "" || strings.EqualFold(safetext.Trim(given), name) }
	var named, around []jobs.Location
	for _, at := range h.locations {
		if !fits(project, at.Project) || !fits(repository, at.Repository) {
			continue
		}
		named = append(named, at)
		if at.Folder == "" || strings.HasPrefix(h.Folder+"/", at.Folder+"/") {
			around = append(around, at)
		}
	}
	if len(around) == 0 {
		return named
	}
	deepest := slices.MaxFunc(around, func(a, b jobs.Location) int { return len(a.Folder) - len(b.Folder) })
	return slices.DeleteFunc(around, func(at jobs.Location) bool { return at.Folder != deepest.Folder })
}

// aim completes a request from the checkout, says what it took from there, and returns the project.
func (s *session) aim(ctx context.Context, project string, r *jobs.Request) (string, error) {
	project = s.namedProject(project)
	if len(r.Repositories) > 1 || project != "" && len(r.Repositories) == 1 && r.BaseBranch != "" {
		return s.project(ctx, project)
	}
	h, err := s.here(ctx)
	if err != nil {
		return "", err
	}
	locations := h.narrow(project, cmp.Or(r.Repositories...))
	switch {
	case len(locations) > 1:
		return "", fmt.Errorf("this checkout is in several places; choose with --project and --repository: %s", describeLocations(locations))
	case len(locations) == 1:
		return locations[0].Project, s.takeFrom(h, locations[0], project == "", r)
	case len(h.Remotes) > 0 && len(r.Repositories) == 0:
		s.Say(s.Err, Yellow, "No remote of this checkout is a repository in %s, so nothing is taken from it.", cmp.Or(project, "your projects"))
	}
	return s.project(ctx, project)
}

func describeLocations(locations []jobs.Location) string {
	names := make([]string, len(locations))
	for i, at := range locations {
		names[i] = at.Repository + " in " + at.Project
	}
	return strings.Join(names, ", ")
}

func (s *session) takeFrom(h here, at jobs.Location, takesProject bool, r *jobs.Request) error {
	var taken, cautions []string
	if takesProject {
		taken = append(taken, "project "+at.Project)
	}
	if len(r.Repositories) == 0 {
		r.Repositories = []string{at.Repository}
		taken = append(taken, "repository "+at.Repository)
	}
	switch {
	case r.BaseBranch != "":
	case h.Branch == "":
		cautions = append(cautions, "No branch is checked out, so the job starts from the repository's base branch.")
	case h.remote.Branch == "":
		return fmt.Errorf("the branch %s is not on %s, and a job sees only what is pushed; run git push -u %[2]s %[1]s, or choose a branch with --base", shellWord(h.Branch), shellWord(h.remote.Name))
	case conventions.IsProposalBranch(h.remote.Branch):
		return fmt.Errorf("%s is a proposal's branch, which goes away once that is decided; add to it with flightroom follow-up, or choose a branch with --base", shellWord(h.Branch))
	default:
		r.BaseBranch = h.remote.Branch
		taken = append(taken, "branch "+r.BaseBranch)
		if h.remote.Differs {
			cautions = append(cautions, fmt.Sprintf("Your %s differs from %s/%s. The job sees only what is pushed.", h.Branch, h.remote.Name, h.remote.Branch))
		}
	}
	if len(taken) > 0 {
		s.Say(s.Err, Normal, "From this checkout: %s.", strings.Join(taken, ", "))
	}
	for _, caution := range cautions {
		s.Say(s.Err, Yellow, "%s", caution)
	}
	return nil
}

// printFetch prints the git command that brings a proposal here, since the agent has run none of it. The command only ever fast-forwards.
func (s *session) printFetch(ctx context.Context, job apitypes.Job, p apitypes.Proposal) {
	if s.noHints || p.State != change.Open && p.State != change.InReview {
		return
	}
	h, _ := s.here(ctx) // a hint can do without
	branch := shellWord(p.Branch)
	remote := shellWord(h.remote.Name)
	switch {
	case len(h.narrow(job.Project, p.Name())) == 0:
		s.Say(s.Out, Faint, "  To test it in a clone: git fetch origin %s:%[1]s && git switch %[1]s", branch)
	case h.Branch == p.Branch:
		s.Say(s.Out, Faint, "  To test it here: git pull --ff-only %s %s", remote, branch)
	default:
		s.Say(s.Out, Faint, "  To test it here: git fetch %s %s:%[2]s && git switch %[2]s", remote, branch)
	}
}

var plainWord = regexp.MustCompile(`^[\w./-]+$`)

// shellWord quotes a name in a command that somebody will paste. Git allows $ and ; in a branch's name.
func shellWord(name string) string {
	if plainWord.MatchString(name) {
		return name
	}
	return "'" + strings.ReplaceAll(name, "'", `'\''`) + "'"
}
