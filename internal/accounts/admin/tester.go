package admin

import (
	"context"
	"strings"

	"flightroom/internal/access"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/policy"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/gate"
	"flightroom/internal/limits"
	"flightroom/internal/pathguard"
	"flightroom/internal/spend"
	"flightroom/internal/store"
)

// PathQuery asks what the agent may do with a path.
type PathQuery struct {
	Project    string `query:"project"`
	Repository string `query:"repository" doc:"Without it, the restrictions of every repository's own lines count"`
	Path       string `query:"path" required:"true" doc:"A file, or a folder if it ends in a slash"`
}

// PathVerdict is what a job would do with a file, or with the files in a folder.
type PathVerdict struct {
	Path       string           `json:"path"`
	Read       gate.Verdict     `json:"read"`
	Edit       gate.Verdict     `json:"edit"`
	Exceptions []gate.Exception `json:"exceptions,omitempty" doc:"Files in the folder that fare differently"`
	AsFolder   *PathVerdict     `json:"as_folder,omitempty" doc:"The verdict if the path is a folder, where that is another"`
	LookedInto string           `json:"looked_into,omitempty" doc:"The repository whose links and ignore rules counted. Without it, they can make the verdict stricter."`
}

// IsFolder reports whether the verdict is on the files in a folder.
func (v PathVerdict) IsFolder() bool { return strings.HasSuffix(v.Path, "/") }

// TestPath judges a path as a job of the actor's would, in their starting mode, in the named project or in none.
// In one repository it looks at the base branch, or goes by names alone if the host does not send that at once.
func (s *Service) TestPath(ctx context.Context, actor org.Actor, q PathQuery) (PathVerdict, error) {
	terms, repository, err := s.termsFor(ctx, actor, q)
	if err != nil {
		return PathVerdict{}, err
	}
	typed := safetext.Trim(q.Path)
	// Rules are written with a leading slash for the root, and so people test with one.
	path, err := pathguard.Clean(strings.TrimPrefix(typed, "/"))
	if err != nil {
		outside := gate.Verdict{Action: policy.Deny, Reason: err.Error()}
		return PathVerdict{Path: safetext.Line(typed, 200), Read: outside, Edit: outside}, nil
	}
	if path == "" {
		return PathVerdict{}, fault.New(fault.Invalid, "Give the path of a file, such as docs/intro.md, or of a folder, such as docs/.")
	}
	judge := fileVerdict
	if strings.HasSuffix(typed, "/") {
		judge = folderVerdict
	}
	byName := judge(gate.Foresight{Terms: terms, Home: repository.Folder}, path)
	// As with a search, only those who may ask are told of a repository's files.
	if _, err := access.Project(ctx, s.DB.Queries, actor, q.Project, org.Propose); err != nil || repository.ID == "" {
		return byName, nil
	}
	ctx, cancel := context.WithTimeout(ctx, limits.HostGlanceTime)
	defer cancel()
	base, err := s.Remotes.BaseOf(ctx, repository)
	if err != nil {
		return byName, nil
	}
	defer base.Close()
	g, err := gate.New([]gate.Source{{Name: repository.Name, Work: base, Base: base.Base(), Folder: repository.Folder}}, &gate.Ledger{}, terms)
	if err != nil {
		return PathVerdict{}, err
	}
	verdict := judge(g.Repositories()[0].Foresight(), path)
	verdict.LookedInto = repository.Name
	return verdict, nil
}

// termsFor returns a repository with no id if the query is about none in particular.
func (s *Service) termsFor(ctx context.Context, actor org.Actor, q PathQuery) (terms gate.Terms, repository org.Repository, err error) {
	project, err := s.projectOrNone(ctx, actor, q.Project)
	if err != nil {
		return terms, repository, err
	}
	rules, err := s.DB.Policy(ctx, project.ID, actor.ID)
	if err != nil {
		return terms, repository, err
	}
	terms = gate.Terms{Policy: rules, Mode: rules.StartMode}
	repositories, err := s.DB.Repositories(ctx, project.ID)
	if err != nil {
		return terms, repository, err
	}
	name := safetext.Trim(q.Repository)
	if name == "" && len(repositories) == 1 {
		name = repositories[0].Name
	}
	if name == "" {
		return terms, repository, nil
	}
	repository, err = s.DB.RepositoryByName(ctx, project.ID, name)
	terms.Policy = rules.In(repository.Name)
	return terms, repository, err
}

func fileVerdict(f gate.Foresight, path string) PathVerdict {
	file := PathVerdict{Path: path, Read: f.File(policy.Read, path), Edit: f.File(policy.Edit, path)}
	if folder := folderVerdict(f, path); folder.Read.Action != file.Read.Action || folder.Edit.Action != file.Edit.Action {
		file.AsFolder = &folder
	}
	return file
}

func folderVerdict(f gate.Foresight, path string) PathVerdict {
	read, readExceptions := f.Folder(policy.Read, path)
	edit, editExceptions := f.Folder(policy.Edit, path)
	return PathVerdict{Path: path + "/", Read: read, Edit: edit, Exceptions: append(readExceptions, editExceptions...)}
}

// projectOrNone returns a project with no id for no name.
func (s *Service) projectOrNone(ctx context.Context, actor org.Actor, name string) (org.Project, error) {
	if name == "" {
		return org.Project{}, nil
	}
	return s.Project(ctx, actor, name)
}

// PolicyInForce returns what holds for the actor in the named project or in none, and which level set it.
func (s *Service) PolicyInForce(ctx context.Context, actor org.Actor, projectName string) ([]policy.Setting, error) {
	project, err := s.projectOrNone(ctx, actor, projectName)
	if err != nil {
		return nil, err
	}
	levels, err := s.DB.Policies(ctx, project.ID, actor.ID)
	if err != nil {
		return nil, err
	}
	return levels.InForce()
}

// Ceiling is one level's monthly ceiling, with what has been spent against it.
type Ceiling = spend.Ceiling

// Ceilings lists those that bind the actor in the named project or in none. Who
// may not read the organization's usage is told of its ceiling only once that is near.
func (s *Service) Ceilings(ctx context.Context, actor org.Actor, projectName string) ([]Ceiling, error) {
	project, err := s.projectOrNone(ctx, actor, projectName)
	if err != nil {
		return nil, err
	}
	rules, err := s.DB.Policy(ctx, project.ID, actor.ID)
	if err != nil {
		return nil, err
	}
	ceilings, err := spend.Ceilings(ctx, s.DB.Queries, rules, store.Spender{ProjectID: project.ID, UserID: actor.ID})
	if len(ceilings) > 0 && ceilings[0].Level == policy.Organization && ceilings[0].State == spend.Roomy && !actor.Can(org.Inspect, "") {
		ceilings = ceilings[1:]
	}
	return ceilings, err
}
