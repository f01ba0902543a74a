package hosttest

import (
	"html"
	"net/http"
	"strconv"
	"strings"
)

// The fakes' routes for people, reviews and issues.

func (c call) number() int {
	n, _ := strconv.Atoi(c.PathValue("number"))
	return n
}

// withIssue serves a route whose {number} names an issue.
func withIssue(missing object, serve func(call, *issue)) func(call) {
	return func(c call) {
		found := c.repo.issue(c.number())
		if found == nil {
			c.reply(http.StatusNotFound, missing)
			return
		}
		serve(c, found)
	}
}

// addReply takes a comment as GitHub and GitLab do.
func addReply(c call) {
	var comment struct{ Body string }
	c.read(&comment)
	replies := c.repo.thread(c.number())
	if replies == nil {
		c.reply(http.StatusNotFound, object{"message": "Not Found"})
		return
	}
	*replies = append(*replies, comment.Body)
	c.reply(http.StatusCreated, object{"id": len(*replies)})
}

// member returns the login that matches, among those who may read a repository.
func (r *fakeRepo) member(matches func(login string) bool) (string, bool) {
	for login := range r.rights {
		if matches(login) {
			return login, true
		}
	}
	return "", false
}

func (g *gitHub) routeTeam() {
	g.route("GET /api/v3/user", nil, func(c call) { c.ok(object{"id": idOf(c.login()), "login": c.login()}) })
	g.route("GET /api/v3/repos/"+owner+"/{repo}", gitHubMissing, func(c call) {
		c.ok(object{"private": false, "permissions": object{"pull": true, "push": c.mayWrite()}})
	})
	g.on("POST /issues/{pull}/labels", func(c call) {
		var labels []string
		c.read(&labels)
		c.pull.labels = append(c.pull.labels, labels...)
		c.ok([]object{})
	})
	g.on("POST /pulls/{pull}/requested_reviewers", func(c call) {
		var asked struct{ Reviewers []string }
		c.read(&asked)
		for _, login := range asked.Reviewers {
			if _, known := c.repo.rights[login]; !known || login == c.pull.author {
				c.reply(http.StatusUnprocessableEntity, object{"message": "Reviews may only be requested from collaborators."})
				return
			}
		}
		c.pull.reviewers = append(c.pull.reviewers, asked.Reviewers...)
		c.reply(http.StatusCreated, g.pull(c.repo, c.pull))
	})
	g.on("GET /issues/{number}", withIssue(gitHubMissing, func(c call, i *issue) {
		c.ok(object{"number": c.number(), "title": i.title, "body": i.text, "html_url": c.repo.issuePage(c.number())})
	}))
	g.on("POST /issues/{number}/comments", addReply)
}

func gitHubVote(v vote) object {
	state := map[bool]string{true: "APPROVED", false: "CHANGES_REQUESTED"}[v.approves]
	return object{"state": state, "user": object{"login": v.login}, "author_association": "COLLABORATOR"}
}

func gitLabUser(login string) object { return object{"id": idOf(login), "username": login} }

func (g *gitLab) routeTeam() {
	g.route("GET /api/v4/user", nil, func(c call) { c.ok(gitLabUser(c.login())) })
	g.route("GET /api/v4/projects/{repo}", gitLabMissing, func(c call) {
		level := map[bool]int{true: 30, false: 20}[c.mayWrite()]
		c.ok(object{"id": c.repo.id, "visibility": "public", "permissions": object{"project_access": nil, "group_access": object{"access_level": level}}})
	})
	// Everybody exists, whether or not they can see the project.
	g.route("GET /api/v4/users", nil, func(c call) { c.ok([]object{gitLabUser(c.query("username"))}) })
	g.on("GET /approval_rules", func(c call) {
		c.ok(c.paged(objects(c.repo.approving, func(branch string) object {
			return object{"approvals_required": 1, "protected_branches": []object{{"name": branch}}}
		})))
	})
	g.on("GET /merge_requests/{pull}/approvals", func(c call) {
		c.ok(object{"approved_by": objects(c.pull.standing(), func(v vote) object {
			if !v.approves {
				return nil
			}
			return object{"user": gitLabUser(v.login)}
		})})
	})
	g.on("GET /merge_requests/{pull}/reviewers", func(c call) {
		c.ok(c.paged(objects(c.pull.standing(), func(v vote) object {
			return object{"user": gitLabUser(v.login), "state": map[bool]string{true: "approved", false: "requested_changes"}[v.approves]}
		})))
	})
	g.on("GET /issues/{number}", withIssue(gitLabMissing, func(c call, i *issue) {
		c.ok(object{"id": 9000 + c.number(), "iid": c.number(), "title": i.title, "description": i.text, "web_url": c.repo.issuePage(c.number())})
	}))
	g.on("POST /issues/{number}/notes", addReply)
	g.on("POST /merge_requests/{number}/notes", addReply)
}

// setReviewers drops those who cannot see the project, in silence.
func setReviewers(c call, ids []int) {
	c.pull.reviewers = nil
	for _, id := range ids {
		if login, ok := c.repo.member(func(login string) bool { return idOf(login) == id }); ok {
			c.pull.reviewers = append(c.pull.reviewers, login)
		}
	}
}

func azureVote(v vote) object {
	return object{"id": guidOf(v.login), "uniqueName": v.login, "vote": map[bool]int{true: 10, false: -5}[v.approves]}
}

func (a *azure) routeTeam() {
	a.route("GET /"+owner+"/_apis/connectiondata", nil, func(c call) {
		c.ok(object{"authenticatedUser": object{"id": guidOf(c.login()), "properties": object{"Account": object{"$type": "System.String", "$value": c.login()}}}})
	})
	a.route("GET /"+owner+"/_apis/permissions/2e9eb7ed-3c0a-47d4-87c1-0ffdd275fd87/4", nil, func(c call) {
		c.repo = find(a.repos, func(r *fakeRepo) bool { return c.query("tokens") == "repoV2/"+guidOf(azureProject)+"/"+r.guid() })
		c.ok(object{"count": 1, "value": []bool{c.repo != nil && c.mayWrite()}})
	})
	const pull = " /git/repositories/{repo}/pullrequests/{pull}"
	a.on("POST"+pull+"/labels", func(c call) {
		var label struct{ Name string }
		c.read(&label)
		c.pull.labels = append(c.pull.labels, label.Name)
		c.ok(object{"name": label.Name})
	})
	a.on("PUT"+pull+"/reviewers/{id}", func(c call) {
		login, ok := c.repo.member(func(login string) bool { return guidOf(login) == c.PathValue("id") })
		if !ok {
			c.reply(http.StatusBadRequest, object{"message": "The reviewer does not have permission to view this pull request."})
			return
		}
		c.pull.reviewers = append(c.pull.reviewers, login)
		c.ok(object{"id": guidOf(login)})
	})
	a.on("POST"+pull+"/threads", func(c call) {
		var thread struct{ Comments []struct{ Content string } }
		c.read(&thread)
		for _, comment := range thread.Comments {
			c.pull.replies = append(c.pull.replies, comment.Content)
		}
		c.ok(object{"id": len(c.pull.replies)})
	})
	// Work items belong to the project. The fake keeps them with its first repository.
	onItem := func(serve func(call, *issue)) func(call) {
		return func(c call) {
			c.repo = a.repos[0]
			withIssue(azureMissing, serve)(c)
		}
	}
	a.on("GET /wit/workitems/{number}", onItem(func(c call, i *issue) {
		description := "<div>" + strings.ReplaceAll(html.EscapeString(i.text), "\n", "<br>") + "</div>"
		c.ok(object{"id": c.number(), "fields": object{"System.TeamProject": azureProject, "System.Title": i.title, "System.Description": description}})
	}))
	a.on("POST /wit/workitems/{number}/comments", onItem(func(c call, i *issue) {
		var comment struct{ Text string }
		c.read(&comment)
		i.replies = append(i.replies, comment.Text)
		c.ok(object{"id": len(i.replies)})
	}))
}
