package console

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"flightroom/internal/accounts/admin"
	"flightroom/internal/domain/fault"
	"flightroom/internal/domain/org"
	"flightroom/internal/domain/safetext"
	"flightroom/internal/limits"
)

func (c *Console) repositoryRoutes() {
	c.page("/projects/:project/repositories", func(v *visit) error {
		page, err := v.enterProject(v.param("project"), "Repositories")
		if err != nil {
			return err
		}
		return v.render("repositories", page)
	}, nil)
	c.page("/projects/:project/add-repositories", c.pickPage, forms{"add": c.addRepositories, "import": c.importRepositories})
	c.page("/projects/:project/repositories/:name", c.repositoryPage, forms{
		"save":  c.saveRepository,
		"vouch": c.vouch,
		"remove": func(v *visit) error {
			return v.toRepositories(c.Admin.RemoveRepository(v.ctx, v.Actor, v.param("project"), v.param("name"), v.seen()), "The repository is removed from the project.")
		},
	})
}

func (v *visit) toRepositories(err error, notice string) error {
	return v.done(err, repositoriesAddress(v.param("project")), notice)
}

func (c *Console) importRepositories(v *visit) error {
	imported, err := c.Admin.ImportRepositories(v.ctx, v.Actor, v.param("project"), admin.Import{Connection: v.posted("connection"), Owner: v.posted("owner")})
	notice := fmt.Sprintf("Added %s. The project had %d already.", safetext.Count(len(imported.Added), "repository", "repositories"), imported.Present)
	if len(imported.Refused) > 0 {
		notice += fmt.Sprintf(" %d could not be added. The first: %s", len(imported.Refused), imported.Refused[0])
	}
	return v.toRepositories(err, notice)
}

// withConnections enters a project's page that takes a right in the organization.
func (c *Console) withConnections(v *visit, action org.Action) (page inProject, connections []org.Connection, err error) {
	if page, err = v.enterProject(v.param("project"), "Repositories"); err != nil {
		return page, nil, err
	}
	if err := v.Actor.May(action, ""); err != nil {
		return page, nil, err
	}
	connections, err = c.Admin.Connections(v.ctx, v.Actor)
	return page, connections, err
}

type pickPage struct {
	inProject
	Connections []org.Connection
	Connection  org.Connection
	Offers      []offer
	// Cursor is where the list starts, and Next where it goes on.
	Cursor, Next string
	Addresses    string
	// Unlisted is why the host gave no list.
	Unlisted *fault.Error
}

type offer struct {
	URL, Path     string
	Added, Ticked bool
}

func (c *Console) pickPage(v *visit) (err error) {
	page := pickPage{Cursor: cmp.Or(v.posted("more"), v.posted("cursor")), Addresses: v.posted("addresses")}
	if page.inProject, page.Connections, err = c.withConnections(v, org.Administer); err != nil {
		return err
	}
	if len(page.Connections) > 0 {
		page.Connection = page.Connections[max(slices.IndexFunc(page.Connections, func(c org.Connection) bool { return c.Name == v.Query("connection") }), 0)]
	}
	// What was ticked on earlier pages comes first, so that all of it is added in one step.
	for _, address := range v.form["url"] {
		page.offer(address, true)
	}
	if page.Connection.ID != "" && page.Connection.Provider != org.PlainGit {
		page.discover()
	}
	return v.render("add-repositories", page)
}

// discover joins the host's pages, which may be short, into one that is worth searching.
func (p *pickPage) discover() {
	p.Next = p.Cursor
	for asked, listed := 0, 0; asked == 0 || p.Next != "" && asked < 5 && listed < limits.RepositoriesAtOnce/2; asked++ {
		found, next, err := p.console.Admin.Discover(p.ctx, p.Actor, p.Connection.Name, p.Next)
		if err != nil {
			p.Unlisted = fault.Public(p.console.Log, err)
			return
		}
		for _, r := range found {
			p.offer(r.CloneURL, false)
		}
		p.Next = next
		listed += len(found)
	}
}

func (p *pickPage) offer(address string, ticked bool) {
	if slices.ContainsFunc(p.Offers, func(o offer) bool { return o.URL == address }) {
		return
	}
	p.Offers = append(p.Offers, offer{
		URL: address, Path: strings.TrimSuffix(strings.TrimPrefix(address, p.Connection.URL+"/"), ".git"), Ticked: ticked,
		Added: slices.ContainsFunc(p.Repositories, func(r org.Repository) bool { return r.URL == address }),
	})
}

func (c *Console) addRepositories(v *visit) error {
	if v.ticked("more") {
		return c.pickPage(v)
	}
	var fields []admin.RepositoryFields
	for _, address := range append(slices.Clone(v.form["url"]), strings.Split(v.posted("addresses"), "\n")...) {
		if safetext.Trim(address) != "" {
			fields = append(fields, admin.RepositoryFields{Connection: v.given("connection"), URL: &address})
		}
	}
	batch, err := c.Admin.AddRepositories(v.ctx, v.Actor, v.param("project"), fields...)
	if err != nil {
		return err
	}
	outcome := "Added " + safetext.Count(len(batch.Added), "repository", "repositories") + "."
	// One that was both ticked and pasted is present only by the time of its second mention.
	had := slices.DeleteFunc(batch.Present, func(name string) bool {
		return slices.ContainsFunc(batch.Added, func(r org.Repository) bool { return r.Name == name })
	})
	if len(had) > 0 {
		outcome += " The project had " + safetext.Number(len(had)) + " already."
	}
	if len(batch.Refused) == 0 {
		if failure := c.Admin.TestRepositories(v.ctx, v.Actor, v.posted("connection"), batch.Added); failure != nil {
			v.warn("Jobs cannot propose changes yet.", failure)
		}
		return v.done(nil, v.guided(projectAddress(v.param("project"))), outcome)
	}
	first := batch.Refused[0].Error
	if len(fields) == 1 {
		return first
	}
	return fault.New(first.Code, "%s Left out %d, the first of them because: %s", outcome, len(batch.Refused), first.Message)
}

type repositoryPage struct {
	inProject
	Repository  org.Repository
	Connections []string
}

func (c *Console) repositoryPage(v *visit) error {
	project, connections, err := c.withConnections(v, org.Inspect)
	if err != nil {
		return err
	}
	page := repositoryPage{inProject: project}
	for _, connection := range connections {
		page.Connections = append(page.Connections, connection.Name)
	}
	if page.Repository, err = c.Admin.Repository(v.ctx, v.Actor, v.param("project"), v.param("name")); err != nil {
		return err
	}
	return v.render("repository", page)
}

func (c *Console) saveRepository(v *visit) error {
	saved, err := c.Admin.UpdateRepository(v.ctx, v.Actor, v.param("project"), v.param("name"), admin.RepositoryFields{
		Connection: v.given("connection"), URL: v.given("url"), Name: v.given("name"), BaseBranch: v.given("base_branch"),
		ApplyBranches: new(strings.Fields(strings.ReplaceAll(v.posted("apply_branches"), ",", " "))),
		Folder:        v.given("folder"), CISecrets: (*org.CISecrets)(v.given("ci_secrets")),
	}, v.seen())
	if err != nil {
		return err
	}
	return v.toRepositories(nil, strings.Join(append([]string{"The repository is saved."}, c.Admin.Doubts(v.ctx, saved)...), " "))
}
